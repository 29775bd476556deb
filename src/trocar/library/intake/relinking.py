"""Relinking: finding by perceptual hash that a file with new bytes is a known recording."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from trocar import video
from trocar.errors import InputError, LibraryError
from trocar.store import Case, Source, Store
from trocar.video.reading import Reading, starts_of

if TYPE_CHECKING:
    from trocar.video.part import Part
    from trocar.video.perceptual_hash import PerceptualHash

_SAME_LENGTH_S = 0.1
_MOST_LOST_TRIED = 50  # an unplugged archive may hold thousands of clips of one length


@dataclass(frozen=True, slots=True)
class ChangedFile:
    """A file with new bytes that is a known recording, saved anew or grown longer."""

    old: Source
    new: Source
    is_as_long: bool

    def as_rewritten(self) -> Source:
        return replace(self.new, fingerprint=self.old.fingerprint, rewritten=self.new.fingerprint)


def changed_in_place(store: Store, sources: Iterable[Source]) -> Iterator[ChangedFile]:
    """The files that are a known recording, changed at the path where it was last seen."""
    for source in sources:
        if not store.cases.holding(source.fingerprint):
            yield from _identify(store, source, store.cases.seen_at(source.path)[::-1])


def changed_and_moved(store: Store, lengths_s: Mapping[Source, float]) -> Iterator[ChangedFile]:
    """The files that are a known recording of the same length, gone from its old path."""
    for source, length_s in lengths_s.items():
        if not store.cases.holding(source.fingerprint):
            alike = store.cases.lasting(length_s, within_s=_SAME_LENGTH_S)
            lost = [old for old in alike if old.path != source.path and not old.is_in_place()]
            lost.sort(key=lambda old: old.path.stem != source.path.stem)
            yield from _identify(store, source, lost[:_MOST_LOST_TRIED])


def _identify(store: Store, source: Source, olds: Sequence[Source]) -> Iterator[ChangedFile]:
    opened = cache(partial(open_part, source.path))
    for old in olds:
        for known, reading in _hash_of(store, old):
            if (part := opened(reading)) and known.fits(part):
                yield ChangedFile(old, source, known.is_as_long_as(part))
                return


def open_part(path: Path, reading: Reading) -> "Part | None":
    """A video file, read as a known recording was, unless it cannot be read."""
    try:
        return video.Recording(path, readings=[reading]).parts[0] if path.is_file() else None
    except InputError:
        return None


def relink(store: Store, case: Case, old: Source, new: Source) -> None:
    if old.rewritten != new.rewritten:
        store.files(case).erase_shortcut()  # it says where pictures lie in the old bytes
    store.cases.relink(new)


def _hash_of(store: Store, source: Source) -> "Iterator[tuple[PerceptualHash, Reading]]":
    """A recording's hash, if it has one, and the reading for which that holds."""
    if case := store.cases.holding(source.fingerprint):
        parts = zip(store.cases.sources(case), hashes_of(store, case), strict=False)
        for position, (part, known) in enumerate(parts):
            if part.fingerprint == source.fingerprint:
                yield known, case.reading_of(position)


def hashes_of(store: Store, case: Case) -> "list[PerceptualHash]":
    """One for each part. A case of an older library gets them now, if they can be made."""
    from trocar.video.perceptual_hash import PerceptualHash

    if not store.cases.perceptual_hashes(case):
        with suppress(InputError, LibraryError, OSError):
            save_hashes(store, case, _part_durations_s(store, case))
    return [PerceptualHash(**one) for one in store.cases.perceptual_hashes(case)]


def save_hashes(store: Store, case: Case, durations_s: Sequence[float]) -> None:
    from trocar.video.perceptual_hash import PerceptualHash

    frames, area = store.files(case).frames, case.picture_area
    leads_s = [case.reading_of(position).lead_s for position in range(len(durations_s))]
    made = (
        PerceptualHash.of(frames, frames.times_s, area=area, start_s=start_s, duration_s=duration_s)
        for start_s, duration_s in zip(starts_of(durations_s, leads_s), durations_s, strict=True)
    )
    store.cases.set_perceptual_hashes(case, list(map(asdict, made)))


def _part_durations_s(store: Store, case: Case) -> list[float]:
    """As they were when the case was indexed, which can be told if at most one has changed."""
    if len(sources := store.cases.sources(case)) == 1:
        return [case.duration_s - case.reading_of(0).lead_s]
    paths, readings = [one.path for one in sources], list(map(case.reading_of, range(len(sources))))
    recording = video.Recording(paths, fps=case.frame_rate, readings=readings)
    durations_s = recording.part_durations_s
    if abs(gained_s := recording.duration_s - case.duration_s) > _SAME_LENGTH_S:
        changed = [place for place, one in enumerate(sources) if not one.is_in_place()]
        if len(changed) != 1:
            raise InputError(f"several parts of {case.name} have changed")
        durations_s[changed[0]] -= gained_s
    return durations_s
