"""What the library already has of a wanted case, and what is left to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from trocar.errors import InputError
from trocar.library.deriving import missing_recording
from trocar.library.intake.grouping import MOST_PARTS, Wanted
from trocar.store import Case, Source, Store
from trocar.store.cases import printable
from trocar.store.sources import fingerprint_of_parts

Status = Literal[
    "added", "joined", "renamed", "unchanged", "duplicate", "relinked", "skipped", "failed"
]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What `add` did with one recording. `notes` are what its owner should be told."""

    path: Path
    """The first part, if there are several."""
    status: Status
    case: str | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Replaced:
    """A case that becomes part of a longer one."""

    case: Case
    positions: list[int]
    """Of its parts, among the longer one's."""
    grown: int | None
    """The position of a part that was still being written when the case was indexed."""


@dataclass(frozen=True, slots=True)
class Plan:
    """A case to index."""

    wanted: Wanted
    sources: tuple[Source, ...]
    name: str
    fps: float | None
    replaced: list[Replaced]
    notes: list[str]

    @property
    def fingerprint(self) -> str:
        return fingerprint_of_parts([source.fingerprint for source in self.sources])

    def still_holds(self, store: Store) -> bool:
        """False if another `add` or `remove` has meanwhile changed whose these files are."""
        expected = {one.case.id for one in self.replaced}
        holders = (store.cases.holding(source.fingerprint) for source in self.sources)
        return all(map(store.cases.with_id, expected)) and all(
            holder.id in expected for holder in holders if holder
        )


def place(store: Store, wanted: Wanted) -> Outcome | Plan:
    """An outcome, if there is nothing to index."""
    if len(wanted.paths) > MOST_PARTS:
        raise InputError(f"{wanted.name}: a case has at most {MOST_PARTS:,} parts")
    sources: dict[str, Source] = {}
    notes = []
    for source in map(store.cases.identify, wanted.paths):
        if (first := sources.setdefault(source.fingerprint, source)) is not source:
            notes.append(f"{source.path} is a copy of {first.path.name}, and is left out")
    new = [source for source in sources.values() if not store.cases.holding(source.fingerprint)]
    grown = {
        old.fingerprint: source
        for source in new
        for old in store.cases.seen_at(source.path)
        if old.has_grown()
    }
    holding = filter(None, map(store.cases.holding, [*sources, *grown]))
    holders = list({case.id: case for case in holding}.values())
    if namesake := _namesake(store, wanted, holders):
        holders.append(namesake)
    if not new and len(holders) == 1:
        return _recognise(store, wanted, list(sources.values()), holders[0])

    current = sources | grown
    for holder in holders:
        others = [part for part in store.cases.sources(holder) if part.fingerprint not in current]
        _check_may_join(wanted, holder, others)
        current |= {part.fingerprint: part for part in others}
    parts = _in_order(wanted, list(dict.fromkeys(current.values())))
    are_folders = {part.path.is_dir() for part in parts}
    if len(are_folders) > 1:
        raise InputError(f"{wanted.name}: a case is made of videos or of frame folders, not both")
    fps = (wanted.fps or (holders[0].frame_rate if holders else None)) if any(are_folders) else None
    if any(are_folders) and fps is None:
        note = f"{parts[0].path} holds numbered stills; to add them as a case, give --fps"
        return Outcome(wanted.paths[0], "skipped", notes=(note,))
    replaced = []
    for holder in holders:
        _check_rate(replace(wanted, fps=fps), holder)
        own = [part.fingerprint for part in store.cases.sources(holder)]
        late = next((parts.index(grown[key]) for key in own if key in grown), None)
        replaced.append(Replaced(holder, [parts.index(current[key]) for key in own], late))
    replaced.sort(key=lambda one: one.positions)
    name = _name(store, wanted, [one.case for one in replaced])
    return Plan(wanted, tuple(parts), name, fps, replaced, notes + _missing_numbers(parts))


def has_files_name(store: Store, case: Case) -> bool:
    """Whether nobody chose the case's name."""
    from trocar.video.discovery import name_of

    first, *others = store.cases.sources(case)
    own, folder = printable(name_of(first.path)), printable(first.path.parent.name)
    return not others and (case.name == own or case.name.startswith(f"{folder}-{own}"))


def _namesake(store: Store, wanted: Wanted, holders: Sequence[Case]) -> Case | None:
    """The case that has the owner's name, if these files carry it on."""
    case = store.cases.named(wanted.name) if wanted.named_by == "owner" else None
    if case is None or case in holders:
        return None
    folder = store.cases.sources(case)[-1].path.parent
    if any(path.parent != folder for path in wanted.paths):
        raise InputError(
            f"there is a case {case.name} already, from {folder}; choose another name, "
            "or to lengthen it name its parts along with the new ones"
        )
    return case


def _check_may_join(wanted: Wanted, holder: Case, unnamed: Sequence[Source]) -> None:
    """A case's other parts come along only if it is this very case that is being lengthened."""
    if missing := missing_recording(unnamed):
        raise InputError(f"{holder.name}: {missing}")
    is_meant = wanted.named_by == "file" or holder.name.lower() == printable(wanted.name).lower()
    if unnamed and not is_meant:
        raise InputError(_only_some(wanted, holder))


def _check_rate(wanted: Wanted, case: Case) -> None:
    """Frames at another rate would leave the case's labels at the wrong times."""
    if wanted.fps and wanted.paths[0].is_dir() and wanted.fps != case.frame_rate:
        raise InputError(
            f"{case.name} is in the library at {case.frame_rate:g} frames a second; "
            f"`trocar remove` it to add it at {wanted.fps:g}"
        )


def _only_some(wanted: Wanted, holder: Case) -> str:
    return (
        f"{wanted.name}: it has only some of the parts of {holder.name}; "
        "name them all, or `trocar remove` that case first"
    )


def _in_order(wanted: Wanted, parts: list[Source]) -> list[Source]:
    if len(parts) == 1 or wanted.named_by == "backup":
        return parts
    from trocar.video.discovery import natural_order

    return sorted(parts, key=lambda part: natural_order(part.path))


def _name(store: Store, wanted: Wanted, replaced: Sequence[Case]) -> str:
    if wanted.named_by == "file" and replaced:
        return replaced[0].name
    if wanted.named_by == "folder":
        chosen = (case.name for case in replaced if not has_files_name(store, case))
        return next(chosen, wanted.name)
    return wanted.name


def _missing_numbers(parts: Sequence[Source]) -> list[str]:
    from trocar.video.numbering import numbered

    notes = []
    for before, after in pairwise(part.path for part in parts):
        first, second = numbered(before.name), numbered(after.name)
        # A larger step is more likely a time of day than a count.
        step = second.number - first.number if first and second else 0
        if 1 < step < 10 and first and second and first.series == second.series:
            notes.append(
                f"a part may be missing between {before.name} and {after.name}; "
                "if it turns up, add them all again"
            )
    return notes


def _recognise(store: Store, wanted: Wanted, sources: Sequence[Source], case: Case) -> Outcome:
    path, known = wanted.paths[0], {part.fingerprint: part for part in store.cases.sources(case)}
    _check_rate(wanted, case)
    is_renamed = wanted.named_by == "owner" and printable(wanted.name) != case.name
    if is_renamed and len(sources) < len(known):
        raise InputError(_only_some(wanted, case))
    status: Status = "unchanged"
    notes = []
    for source in sources:
        old = known[source.fingerprint]
        if old.path != source.path and old.is_in_place():
            status = "duplicate" if status == "unchanged" else status
            notes.append(f"{source.path} is the recording of {case.name}, which is in the library")
        elif old != source:
            store.cases.relink(source)
            if old.path != source.path:
                status = "relinked"
                notes.append(f"{case.name} is now at {source.path}")
    if wanted.named_by != "file" and (missing := missing_recording(store.cases.sources(case))):
        notes.append(f"{case.name}: {missing}")
    if is_renamed:
        notes.append(f"{case.name} is now called {wanted.name}")
        status, case = "renamed", store.cases.rename(case, wanted.name)
    return Outcome(path, status, case.name, tuple(notes))
