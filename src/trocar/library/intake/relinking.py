"""Telling by its pictures that a file with new bytes is a recording that the library has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING

from trocar.errors import InputError, LibraryError
from trocar.store import Case, Source, Store

if TYPE_CHECKING:
    from trocar.video.part import Part
    from trocar.video.perceptual_hash import PerceptualHash

_SAME_LENGTH_S = 0.1
_MOST_LOST_TRIED = 50  # an unplugged archive may hold thousands of clips of one length


@dataclass(frozen=True, slots=True)
class Successor:
    """A file that is an old recording, saved anew or grown longer."""

    old: Source
    new: Source
    is_as_long: bool

    def as_rewritten(self) -> Source:
        return replace(self.new, fingerprint=self.old.fingerprint, rewritten=self.new.fingerprint)


def successors_in_place(store: Store, sources: Iterable[Source]) -> Iterator[Successor]:
    """Those of the files that carry on a recording which was last seen at the same path."""
    for source in sources:
        if not store.cases.holding(source.fingerprint):
            yield from _successor(store, source, store.cases.seen_at(source.path)[::-1])


def moved_successors(store: Store, lengths_s: Mapping[Source, float]) -> Iterator[Successor]:
    """Those of the files that are a recording of their length which has gone from its place."""
    for source, length_s in lengths_s.items():
        if not store.cases.holding(source.fingerprint):
            alike = store.cases.lasting(length_s, within_s=_SAME_LENGTH_S)
            lost = [old for old in alike if old.path != source.path and not old.is_in_place()]
            lost.sort(key=lambda old: old.path.stem != source.path.stem)
            yield from _successor(store, source, lost[:_MOST_LOST_TRIED])


def _successor(store: Store, source: Source, olds: Sequence[Source]) -> Iterator[Successor]:
    if olds and (part := open_part(source.path)):
        for old in olds:
            likeness = likeness_of(store, old)
            if likeness and likeness.fits(part):
                yield Successor(old, source, likeness.is_as_long_as(part))
                return


def open_part(path: Path) -> "Part | None":
    """A video file, unless it cannot be read."""
    from trocar.video import Recording

    try:
        return Recording(path).parts[0] if path.is_file() else None
    except InputError:
        return None


def relink(store: Store, case: Case, old: Source, new: Source) -> None:
    if old.rewritten != new.rewritten:
        store.files(case).erase_shortcut()  # it says where pictures lie in the old bytes
    store.cases.relink(new)


def likeness_of(store: Store, source: Source) -> "PerceptualHash | None":
    if case := store.cases.holding(source.fingerprint):
        parts = (part.fingerprint for part in store.cases.sources(case))
        return dict(zip(parts, likenesses(store, case), strict=False)).get(source.fingerprint)
    return None


def likenesses(store: Store, case: Case) -> "list[PerceptualHash]":
    """One for each part. A case from before they were kept gets them now, or has none."""
    from trocar.video.perceptual_hash import PerceptualHash

    if not all(store.cases.likenesses(case)):
        with suppress(InputError, LibraryError, OSError):
            keep_likenesses(store, case, _part_durations_s(store, case))
    return [PerceptualHash(**one) for one in store.cases.likenesses(case) if one]


def keep_likenesses(store: Store, case: Case, durations_s: Sequence[float]) -> None:
    from trocar.video.perceptual_hash import PerceptualHash

    frames, area = store.files(case).frames, case.picture_area
    made = (
        PerceptualHash.of(frames, frames.times_s, area=area, start_s=start_s, duration_s=duration_s)
        for start_s, duration_s in zip(
            accumulate(durations_s, initial=0.0), durations_s, strict=False
        )
    )
    store.cases.set_likenesses(case, list(map(asdict, made)))


def _part_durations_s(store: Store, case: Case) -> list[float]:
    """As they were when the case was indexed, which can be told if at most one has changed."""
    from trocar.video import Recording

    if len(sources := store.cases.sources(case)) == 1:
        return [case.duration_s]
    durations_s = Recording([one.path for one in sources], fps=case.frame_rate).part_durations_s
    if abs(gained_s := sum(durations_s) - case.duration_s) > _SAME_LENGTH_S:
        changed = [place for place, one in enumerate(sources) if not one.is_in_place()]
        if len(changed) != 1:
            raise InputError(f"several parts of {case.name} have changed")
        durations_s[changed[0]] -= gained_s
    return durations_s
