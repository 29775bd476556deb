"""Joining cuts into one file, with an account of what was hidden."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from trocar.errors import UsageError
from trocar.library.clips.sheet import ContactSheet
from trocar.outputs import check_output, writing_output
from trocar.progress import Progress
from trocar.store import Case
from trocar.timeline import Span
from trocar.video.canvas import Canvas
from trocar.video.cutting import Cut, Shot
from trocar.video.cutting_mp4 import Timed, write_file

_MOST_PIXELS = 4096 * 2176  # what H.264 players are sure to take
# A picture as short as this is kept whole at the ends of a cut, so that the rate stays even.
_BRIEF_S = 0.1 + 1e-3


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
    cut_of: Callable[[Case, Span], Cut],
    progress: Progress,
) -> Clip:
    """Each cut is made when its turn comes, so a long reel does not hold every recording open."""
    cases = list({case.id: case for case, _ in moments}.values())
    largest = max(cases, key=lambda case: case.width * case.height)
    canvas = Canvas.fitting(largest.width, largest.height, most_pixels=_MOST_PIXELS)
    total_s = sum(span.duration_s for _, span in moments)
    sheet, hidden, clock_s = ContactSheet(canvas, duration_s=total_s), list[Blackout](), 0.0
    masked: list[tuple[str, float]] = []

    def pictures() -> Iterator[Timed]:
        nonlocal clock_s
        for case, span in moments:
            cut, was_hidden = cut_of(case, span), False
            masked.append((case.name, _masked_share(cut)))
            with closing(cut.shots(canvas)) as shots:
                for shot in (_trimmed(shot, cut) for shot in shots):
                    progress("Exporting", min(clock_s, total_s), total_s)
                    start_s, clock_s = clock_s, clock_s + shot.end_s - shot.start_s
                    if shot.is_hidden:
                        begun = Blackout(round(start_s, 6), start_s, case.name, shot.start_s)
                        latest = hidden.pop() if was_hidden else begun
                        hidden.append(replace(latest, end_s=round(clock_s, 6)))
                    was_hidden = shot.is_hidden
                    sheet.see(shot._replace(start_s=start_s, end_s=clock_s))
                    yield start_s, clock_s, shot.planes

    rate = max(case.frame_rate for case in cases)
    with writing_output(file) as draft:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_file(draft, pictures(), canvas=canvas, rate=rate)
        sheet.save(sheet_of(file))
    notes = list(dict.fromkeys(line for case in cases for line in case.damage))
    if masked_share := max(share for _, share in masked):
        notes += [
            f"the view of {name} fills the frame, so any text burnt into it is still there"
            for name in dict.fromkeys(name for name, share in masked if not share)
        ]
    return Clip(file, sheet_of(file), round(clock_s, 6), tuple(hidden), masked_share, tuple(notes))


def _trimmed(shot: Shot, cut: Cut) -> Shot:
    if shot.end_s - shot.start_s <= _BRIEF_S:
        return shot
    return shot._replace(start_s=max(shot.start_s, cut.start_s), end_s=min(shot.end_s, cut.end_s))


def _masked_share(cut: Cut) -> float:
    area, middle_s = cut.area, (cut.start_s + cut.end_s) / 2
    view_share = cut.censor.view_at(middle_s).mask(100, 100).mean() if cut.censor else 1
    return round(float(1 - (area.right - area.left) * (area.bottom - area.top) * view_share), 3)
