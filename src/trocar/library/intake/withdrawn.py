"""Keeping withdrawn recordings out: marking one, and knowing it again by its bytes or pictures."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator, Sequence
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
from trocar.store.withdrawals import Mark, Reason, Withdrawal
from trocar.video.reading import starts_of

if TYPE_CHECKING:
    from trocar.video.motion_hash import MotionHash
    from trocar.video.part import Part

Refused = dict[Source, Withdrawal]
"""The files that hold a withdrawn recording."""

_MOST_COMPARED, _GLANCED_FRAMES = 20, 16


def mark_of(store: Store, case: Case, reason: Reason) -> Mark:
    """The mark that withdrawing a case leaves. If its frames are damaged, only of its bytes.

    So too under the retention rule: an excerpt may rightly be kept for teaching, and every new
    recording would have to be compared with thousands of old ones.
    """
    sources = store.cases.sources(case)
    keys = [key for one in sources for key in (one.fingerprint, one.rewritten) if key]
    keys = list(dict.fromkeys([*keys, case.fingerprint]))  # by which an encoder knows a joined case
    hashes: list[str] = []
    if reason == "consent":
        with suppress(LibraryError, OSError):
            lengths_s = _durations_s(store, case) or [case.duration_s]
            hashes = [b64encode(one.to_bytes()).decode() for one in _parts(store, case, lengths_s)]
    return Mark(Withdrawal(alias_of(case), timestamp(datetime.now(UTC)), reason), keys, hashes)


def known_by_bytes(store: Store, sources: Sequence[Source]) -> Refused:
    found = {source: withdrawals.of_file(store, source.fingerprint) for source in sources}
    return {source: withdrawal for source, withdrawal in found.items() if withdrawal}


def known_by_pictures(
    store: Store,
    footage: Footage,
    sources: Sequence[Source],
    durations_s: Sequence[float],
    *,
    marks: Sequence[Mark] = (),
) -> Refused:
    """Those parts of sampled footage that share a stretch with a withdrawn recording."""
    if not (marks := marks or withdrawals.marks(store, with_hashes_only=True)):
        return {}

    @cache
    def opened(position: int) -> "Part":
        path, reading = sources[position].path, footage.reading_of(position)
        return video.Recording(path, fps=footage.frame_rate, readings=[reading]).parts[0]

    found: Refused = {}
    for position, own in enumerate(_parts(store, footage, durations_s)):
        for mark in marks:
            if any(one.is_in(own, partial(opened, position)) for one in _hashes_in(mark)):
                found[sources[position]] = mark.withdrawal
                break
    return found


def copies_in_library(store: Store, case: Case, mark: Mark) -> list[Case]:
    """The other cases that show the same footage, among those with a part of about its length."""
    copies = []
    for other in _likeliest_copies(store, case, mark):
        with suppress(InputError, LibraryError):  # its recording is away, or its frames damaged
            sources, durations_s = store.cases.sources(other), _durations_s(store, other)
            if durations_s and known_by_pictures(store, other, sources, durations_s, marks=[mark]):
                copies.append(other)
    return copies


def _likeliest_copies(store: Store, case: Case, mark: Mark) -> list[Case]:
    """By a glance at each, since a recorder may cut every operation into parts of one length."""
    known, lengths_s = _hashes_in(mark), set(_durations_s(store, case))
    alike = {one for length_s in lengths_s for one in store.cases.lasting(length_s, within_s=0.5)}
    others = {one.id: one for source in alike if (one := store.cases.holding(source.fingerprint))}
    others.pop(case.id, None)

    def likeness(other: Case) -> float:
        with suppress(LibraryError, OSError):
            glances = _parts(store, other, _durations_s(store, other), most=_GLANCED_FRAMES)
            return max((one.correlation_with(own) for own in glances for one in known), default=0)
        return 0

    return sorted(others.values(), key=lambda one: (-likeness(one), one.id))[:_MOST_COMPARED]


def refuse(store: Store, refused: Refused) -> list[str]:
    """Remember these files, erase any that were uploaded, and return what to tell."""
    notes: list[str] = []
    for source, withdrawal in refused.items():
        withdrawals.add_files(store, withdrawal, [source.fingerprint])
        text = f"{source.path} is left out: {why_refused(withdrawal)}"
        if store.cases.uploads.own(source.path) and not store.cases.seen_at(source.path):
            store.cases.uploads.erase(source.path)
            text += ". The uploaded copy is erased"
        notes.append(_coded(text, withdrawal))
    _record_offers(store, refused.values())
    return notes


def refuse_if_withdrawn(store: Store, upload: Path) -> None:
    """Raise for an exact copy, before it is kept. Any other form is found when it is added."""
    if store.exists and (found := withdrawals.of_file(store, Source.read(upload).fingerprint)):
        _record_offers(store, [found])
        raise InputError(_coded(f"{upload.name} is left out: {why_refused(found)}", found))


def why_refused(withdrawal: Withdrawal) -> str:
    day = datetime.fromisoformat(withdrawal.withdrawn_at).astimezone().date()
    if withdrawal.reason == "retention":
        return f"it holds footage of {withdrawal.alias}, which the retention rule erased on {day}"
    return f"it holds footage of {withdrawal.alias}, for which consent was withdrawn on {day}"


def _coded(text: str, withdrawal: Withdrawal) -> Message:
    if withdrawal.reason == "retention":
        return Message(text, code="expired", alias=withdrawal.alias)
    return Message(text, code="withdrawn", alias=withdrawal.alias)


def _record_offers(store: Store, offered: Iterable[Withdrawal]) -> None:
    """Expired recordings are not logged, since each look at an archive's folder finds them all."""
    if aliases := [one.alias for one in offered if one.reason == "consent"]:
        record_aliases(store, "add", "offered a withdrawn recording, which was left out", aliases)


def _durations_s(store: Store, case: Case) -> list[float]:
    return [one.duration_s for one in hashes_of(store, case)]


def _hashes_in(mark: Mark) -> "list[MotionHash]":
    from trocar.video.motion_hash import MotionHash

    return [MotionHash.from_bytes(b64decode(text)) for text in mark.motion_hashes]


def _parts(
    store: Store, footage: Footage, durations_s: Sequence[float], *, most: int | None = None
) -> "Iterator[MotionHash]":
    """A hash for each part, since parts may come back alone, or in another order."""
    from trocar.video.motion_hash import MotionHash

    frames, area = store.files(footage).frames, video.PictureArea(**footage.picture_area)
    leads_s = [footage.reading_of(position).lead_s for position in range(len(durations_s))]
    for start_s, length_s in zip(starts_of(durations_s, leads_s), durations_s, strict=True):
        end_s = start_s + length_s
        yield MotionHash.of(
            frames, frames.times_s, area=area, start_s=start_s, end_s=end_s, most=most
        )
