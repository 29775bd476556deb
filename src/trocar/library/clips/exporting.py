"""Writing excerpts into one MP4 file, with an account of what was hidden."""

import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from trocar.errors import UsageError
from trocar.library.clips.captions import captioned
from trocar.library.clips.sheet import ContactSheet
from trocar.outputs import check_output, writing_output
from trocar.privacy.frames import mask_of, within_area
from trocar.progress import Progress
from trocar.store import Case
from trocar.timeline import Span
from trocar.video import PictureArea
from trocar.video.canvas import Canvas
from trocar.video.cutting import Censor, Excerpt, Shot
from trocar.video.cutting_mp4 import Timed, write_file

_MOST_PIXELS = 4096 * 2176  # what H.264 players are sure to take
# A picture as short as this is kept whole at the ends of an excerpt, so the rate stays even.
_BRIEF_S = 0.1 + 1e-3
_GRID = 200  # the side of the grid on which masks are measured


@dataclass(frozen=True, slots=True)
class Blackout:
    """A stretch of a clip that is black, and where it came from."""

    start_s: float
    end_s: float
    case: str
    case_start_s: float


@dataclass(frozen=True, slots=True)
class Clip:
    file: Path
    sheet: Path
    """A contact sheet of the file's pictures, to check before it is given out."""
    duration_s: float
    hidden: tuple[Blackout, ...]
    masked_share: float
    """How much of the frame is blackened around the view; in a reel, the most of any moment."""
    notes: tuple[str, ...]
    boxed_share: float = 0.0
    """The most of any picture that boxes blacken within the view."""

    @property
    def masking(self) -> list[str]:
        """What was blackened in the pictures that are shown, in sentences."""
        return [
            f"Masked {self.masked_share:.0%} of the frame, around the view."
            if self.masked_share
            else "Masked nothing around the view: it fills the frame.",
            f"Blackened boxes within the view, over up to {self.boxed_share:.1%} of the frame."
            if self.boxed_share
            else "Found no text within the view, so blackened nothing there.",
        ]


def choose_file(output: Path) -> Path:
    if output.is_dir() or not (output.suffix or output.exists()):
        return output / f"clip-{secrets.token_hex(4)}.mp4"
    if output.suffix.lower() != ".mp4":
        raise UsageError(f"{output}: give a name that ends in .mp4, or a folder")
    if not output.parent.is_dir():
        raise UsageError(f"{output}: there is no folder {output.parent}")
    check_output(output, kind="export", is_earlier=lambda file: sheet_of(file).exists())
    return output


def sheet_of(file: Path) -> Path:
    return file.with_suffix(".sheet.png")


def export(
    moments: Sequence[tuple[Case, Span]],
    file: Path,
    *,
    excerpt_of: Callable[[Case, Span], Excerpt],
    caption_at: Callable[[Case, Span, float], str | None] | None = None,
    progress: Progress,
) -> Clip:
    """Each excerpt is made in its turn, so that a long reel does not hold every recording open.

    `caption_at` gives the caption for a time in one of the moments.
    """
    cases = list({case.id: case for case, _ in moments}.values())
    largest = max(cases, key=lambda case: case.width * case.height)
    canvas = Canvas.fitting(largest.width, largest.height, most_pixels=_MOST_PIXELS)
    total_s = sum(span.duration_s for _, span in moments)
    sheet, hidden, clock_s = ContactSheet(canvas, duration_s=total_s), list[Blackout](), 0.0
    masked: list[tuple[str, _Masked]] = []
    unwritten: set[str] = set()

    def pictures() -> Iterator[Timed]:
        nonlocal clock_s
        for case, span in moments:
            excerpt, was_hidden = excerpt_of(case, span), False
            assert excerpt.censor  # no export goes without one
            masked.append((case.name, mask := _Masked(excerpt.area)))
            with closing(excerpt.shots(canvas)) as shots:
                for shot in (_trimmed(shot, excerpt) for shot in shots):
                    progress("Exporting", min(clock_s, total_s), total_s)
                    start_s, clock_s = clock_s, clock_s + shot.end_s - shot.start_s
                    if shot.is_hidden:
                        begun = Blackout(round(start_s, 6), start_s, case.name, shot.start_s)
                        latest = hidden.pop() if was_hidden else begun
                        hidden.append(replace(latest, end_s=round(clock_s, 6)))
                    was_hidden = shot.is_hidden
                    mask.see(shot, excerpt.censor)
                    if caption_at and (text := caption_at(case, span, shot.start_s)):
                        if (planes := captioned(shot.planes, text, canvas)) is None:
                            unwritten.add(text)
                        else:
                            shot = shot._replace(planes=planes)
                    sheet.see(shot._replace(start_s=start_s, end_s=clock_s))
                    yield start_s, clock_s, shot.planes

    rate = max(case.frame_rate for case in cases)
    with writing_output(file) as draft:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_file(draft, pictures(), canvas=canvas, rate=rate)
        sheet.save(sheet_of(file))
    notes = list(dict.fromkeys(line for case in cases for line in case.damage))
    notes += [
        f"no font on this computer can write the caption {one!r}" for one in sorted(unwritten)
    ]
    if masked_share := max(mask.around for _, mask in masked):
        notes += [
            f"the view of {name} fills the frame, so only boxes are masked in it"
            for name in dict.fromkeys(name for name, mask in masked if not mask.around)
        ]
    boxed_share = max(mask.boxed for _, mask in masked)
    shown = round(clock_s, 6), tuple(hidden), masked_share, tuple(notes), boxed_share
    return Clip(file, sheet_of(file), *shown)


def _trimmed(shot: Shot, excerpt: Excerpt) -> Shot:
    if shot.end_s - shot.start_s <= _BRIEF_S:
        return shot
    start_s, end_s = max(shot.start_s, excerpt.start_s), min(shot.end_s, excerpt.end_s)
    return shot._replace(start_s=start_s, end_s=end_s)


class _Masked:
    """The shares of the frame that were blackened in an excerpt's pictures."""

    def __init__(self, area: PictureArea) -> None:
        self._area = area
        self._latest: object = None
        self._least_around, self.boxed = 1.0, 0.0

    @property
    def around(self) -> float:
        """Around the view: the least of any picture, so that it holds for all."""
        return round(self._least_around, 3)

    def see(self, shot: Shot, censor: Censor) -> None:
        area, view = self._area, censor.view_at(shot.start_s)
        boxes = () if shot.is_hidden else censor.boxes_during(shot.start_s, shot.end_s)
        if (view, boxes) == self._latest:
            return
        self._latest, in_view = (view, boxes), view.mask(_GRID, _GRID)
        in_boxes = mask_of([within_area(box.edges, area) for box in boxes], _GRID, _GRID)
        area_share = (area.right - area.left) * (area.bottom - area.top)
        self._least_around = min(self._least_around, 1 - area_share * float(in_view.mean()))
        boxed = math.ceil(1000 * area_share * (in_view & in_boxes).mean()) / 1000
        self.boxed = max(self.boxed, boxed)
