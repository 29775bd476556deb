"""Keeping withdrawn recordings out: marking one, and knowing it again by its bytes or pictures."""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from trocar import video
from trocar.errors import InputError, LibraryError, Message
from trocar.library.aliases import alias_of
from trocar.library.audit.events import record_aliases, timestamp
from trocar.library.intake.relinking import hashes_of
from trocar.store import Case, Footage, Source, Store, withdrawals
from trocar.store.withdrawals import Mark, Withdrawal
from trocar.video.reading import starts_of

if TYPE_CHECKING:
    from trocar.video.motion_hash import MotionHash
    from trocar.video.part import Part

_OFFERED = "offered a withdrawn recording, which was left out"

Refused = dict[Source, Withdrawal]
"""The files that hold a withdrawn recording."""


def mark_of(store: Store, case: Case) -> Mark:
    """The mark that withdrawing a case leaves. If its frames are damaged, only of its bytes."""
    sources = store.cases.sources(case)
    keys = [key for one in sources for key in (one.fingerprint, one.rewritten) if key]
    hashes: list[str] = []
    with suppress(LibraryError, OSError):
        durations_s = [one.duration_s for one in hashes_of(store, case)] or [case.duration_s]
        hashes = [b64encode(one.to_bytes()).decode() for one in _parts(store, case, durations_s)]
    return Mark(Withdrawal(alias_of(case), timestamp(datetime.now(UTC))), keys, hashes)


def known_by_bytes(store: Store, sources: Sequence[Source]) -> Refused:
    found = {source: withdrawals.of_file(store, source.fingerprint) for source in sources}
    return {source: withdrawal for source, withdrawal in found.items() if withdrawal}


def known_by_pictures(
    store: Store,
    footage: Footage,
    sources: Sequence[Source],
    durations_s: Sequence[float],
    *,
    marks: Sequence[Mark] | None = None,
) -> Refused:
    """Those parts of sampled footage that share a stretch with a withdrawn recording."""
    if not (marks := withdrawals.marks(store) if marks is None else marks):
        return {}
    from trocar.video.motion_hash import MotionHash

    @cache
    def opened(position: int) -> "Part":
        path, reading = sources[position].path, footage.reading_of(position)
        return video.Recording(path, fps=footage.frame_rate, readings=[reading]).parts[0]

    found: Refused = {}
    for position, own in enumerate(_parts(store, footage, durations_s)):
        for mark in marks:
            known = (MotionHash.from_bytes(b64decode(text)) for text in mark.motion_hashes)
            if any(one.is_in(own, partial(opened, position)) for one in known):
                found[sources[position]] = mark.withdrawal
                break
    return found


def copies_in_library(store: Store, case: Case, mark: Mark) -> list[Case]:
    """The other cases that show the same footage, among those with a part of about its length."""
    lengths_s = [one.duration_s for one in hashes_of(store, case)]
    alike = (one for length_s in lengths_s for one in store.cases.lasting(length_s, within_s=0.5))
    others = {one.id: one for source in alike if (one := store.cases.holding(source.fingerprint))}
    copies = []
    for other in (other for other in others.values() if other.id != case.id):
        with suppress(InputError, LibraryError):  # its recording is away, or its frames damaged
            sources = store.cases.sources(other)
            durations_s = [one.duration_s for one in hashes_of(store, other)]
            if durations_s and known_by_pictures(store, other, sources, durations_s, marks=[mark]):
                copies.append(other)
    return copies


def refuse(store: Store, refused: Refused) -> list[str]:
    """Remember these files, erase any that were uploaded, and return what to tell."""
    notes: list[str] = []
    for source, withdrawal in refused.items():
        withdrawals.add_files(store, withdrawal, [source.fingerprint])
        text = f"{source.path} is left out: {why_refused(withdrawal)}"
        if store.cases.uploads.own(source.path) and not store.cases.seen_at(source.path):
            store.cases.uploads.erase(source.path)
            text += ". The uploaded copy is erased"
        notes.append(Message(text, code="withdrawn", alias=withdrawal.alias))
    aliases = [withdrawal.alias for withdrawal in refused.values()]
    record_aliases(store, "add", _OFFERED, aliases)
    return notes


def refuse_if_withdrawn(store: Store, upload: Path) -> None:
    """Raise for an exact copy, before it is kept. Any other form is found when it is added."""
    if store.exists and (found := withdrawals.of_file(store, Source.read(upload).fingerprint)):
        record_aliases(store, "add", _OFFERED, [found.alias])
        text = f"{upload.name} is left out: {why_refused(found)}"
        raise InputError(text, code="withdrawn", alias=found.alias)


def why_refused(withdrawal: Withdrawal) -> str:
    day = datetime.fromisoformat(withdrawal.withdrawn_at).astimezone().date()
    return f"it holds footage of {withdrawal.alias}, for which consent was withdrawn on {day}"


def _parts(store: Store, footage: Footage, durations_s: Sequence[float]) -> "Iterator[MotionHash]":
    """A hash for each part, since parts may come back alone, or in another order."""
    from trocar.video.motion_hash import MotionHash

    frames, area = store.files(footage).frames, video.PictureArea(**footage.picture_area)
    leads_s = [footage.reading_of(position).lead_s for position in range(len(durations_s))]
    for start_s, length_s in zip(starts_of(durations_s, leads_s), durations_s, strict=True):
        end_s = start_s + length_s
        yield MotionHash.of(frames, frames.times_s, area=area, start_s=start_s, end_s=end_s)
