"""What the library already has of a wanted case, and what is left to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from trocar.errors import InputError
from trocar.library.deriving import missing_recording
from trocar.library.intake.grouping import MOST_PARTS, CaseRequest
from trocar.library.intake.relinking import Successor, relink, successors_in_place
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
    own_s: list[float]
    """Their lengths when the case was indexed, if those were recorded."""


@dataclass(frozen=True, slots=True)
class Plan:
    """A case to index."""

    wanted: CaseRequest
    sources: tuple[Source, ...]
    name: str
    fps: float | None
    replaced: list[Replaced]
    notes: list[str]
    grown: dict[str, str]
    """By the fingerprint that a recording had, the one that it has now that it is longer."""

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


def place(store: Store, wanted: CaseRequest, found: Sequence[Successor] = ()) -> Outcome | Plan:
    """An outcome, if there is nothing to index. `found` are files known to be old recordings."""
    if len(wanted.paths) > MOST_PARTS:
        raise InputError(f"{wanted.name}: a case has at most {MOST_PARTS:,} parts")
    sources: dict[str, Source] = {}
    notes, grown = list(wanted.notes), dict[str, Source]()
    identified = list(map(store.cases.identify, wanted.paths))
    successors = {one.new: one for one in [*found, *successors_in_place(store, identified)]}
    for source in identified:
        if (one := successors.get(source)) and one.is_as_long:
            source = one.as_rewritten()
        elif one:
            grown[one.old.fingerprint] = source
        if (first := sources.setdefault(source.fingerprint, source)) is not source:
            notes.append(f"{source.path} is a copy of {first.path.name}, and is left out")
    holding = filter(None, map(store.cases.holding, [*sources, *grown]))
    holders = list({case.id: case for case in holding}.values())
    # Read last: a case that another `add` enters meanwhile must not seem to gain a new part.
    new = [source for source in sources.values() if not store.cases.holding(source.fingerprint)]
    _check_name_is_free(store, wanted, holders)
    if not new and len(holders) == 1 and not _is_reordered(store, wanted, sources, holders[0]):
        return _recognise(store, wanted, list(sources.values()), holders[0])

    current = sources | grown
    for holder in holders:
        others = [part for part in store.cases.sources(holder) if part.fingerprint not in current]
        _check_may_join(wanted, holder, others)
        current |= {part.fingerprint: part for part in others}
    orders = [[current[part.fingerprint] for part in store.cases.sources(one)] for one in holders]
    parts = _in_order(wanted, list(dict.fromkeys(current.values())), orders)
    are_folders = {part.path.is_dir() for part in parts}
    if len(are_folders) > 1:
        raise InputError(f"{wanted.name}: a case is made of videos or of frame folders, not both")
    fps = (wanted.fps or (holders[0].frame_rate if holders else None)) if any(are_folders) else None
    if any(are_folders) and fps is None:
        note = f"{parts[0].path} holds numbered stills; to add them as a case, give --fps"
        return Outcome(wanted.paths[0], "skipped", notes=(note,))
    replaced = []
    for holder, own in zip(holders, orders, strict=True):
        _check_rate(replace(wanted, fps=fps), holder)
        known = store.cases.likenesses(holder)
        own_s = [one["duration_s"] for one in known] if all(known) else []
        replaced.append(Replaced(holder, list(map(parts.index, own)), own_s))
    replaced.sort(key=lambda one: one.positions)
    name = _name(store, wanted, [one.case for one in replaced])
    longer = {before: source.fingerprint for before, source in grown.items()}
    return Plan(wanted, tuple(parts), name, fps, replaced, notes + _missing_numbers(parts), longer)


def has_files_name(store: Store, case: Case) -> bool:
    """Whether nobody chose the case's name."""
    from trocar.video.discovery import name_of

    first, *others = store.cases.sources(case)
    own, folder = printable(name_of(first.path)), printable(first.path.parent.name)
    return not others and (case.name == own or case.name.startswith(f"{folder}-{own}"))


def _check_name_is_free(store: Store, wanted: CaseRequest, holders: Sequence[Case]) -> None:
    """A name alone never says that files belong to a case: they may be another patient's."""
    case = store.cases.named(wanted.name) if wanted.named_by == "owner" else None
    if case and case not in holders:
        raise InputError(
            f"there is a case {case.name} already; choose another name, "
            "or to lengthen it name all its parts along with the new ones"
        )


def _check_may_join(wanted: CaseRequest, holder: Case, unnamed: Sequence[Source]) -> None:
    """A case's other parts come along only with one of its own files that has grown."""
    if missing := missing_recording(unnamed):
        raise InputError(f"{holder.name}: {missing}")
    if unnamed and wanted.named_by != "file":
        raise InputError(_only_some(wanted, holder))


def _is_reordered(
    store: Store, wanted: CaseRequest, named: Mapping[str, Source], case: Case
) -> bool:
    own = [part.fingerprint for part in store.cases.sources(case)]
    return wanted.is_ordered and len(own) == len(named) and own != list(named)


def _check_rate(wanted: CaseRequest, case: Case) -> None:
    """Frames at another rate would leave the case's labels at the wrong times."""
    if wanted.fps and wanted.paths[0].is_dir() and wanted.fps != case.frame_rate:
        raise InputError(
            f"{case.name} is in the library at {case.frame_rate:g} frames a second; "
            f"`trocar remove` it to add it at {wanted.fps:g}"
        )


def _only_some(wanted: CaseRequest, holder: Case) -> str:
    return (
        f"{wanted.name}: it has only some of the parts of {holder.name}; "
        "name them all, or `trocar split` that case first"
    )


def _in_order(
    wanted: CaseRequest, parts: list[Source], orders: Sequence[list[Source]]
) -> list[Source]:
    """As they were named; else by name, unless somebody has put a case's parts otherwise."""
    if len(parts) == 1 or wanted.is_ordered or wanted.named_by == "backup":
        return parts
    from trocar.video.discovery import natural_order

    def by_name(some: list[Source]) -> list[Source]:
        return sorted(some, key=lambda part: natural_order(part.path))

    chosen = [part for order in orders if order != by_name(order) for part in order]
    return list(dict.fromkeys([*chosen, *by_name(parts)]))


def _name(store: Store, wanted: CaseRequest, replaced: Sequence[Case]) -> str:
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


def _recognise(store: Store, wanted: CaseRequest, sources: Sequence[Source], case: Case) -> Outcome:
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
            relink(store, case, old, source)
            if old.path != source.path:
                status = "relinked"
                notes.append(f"{case.name} is now at {source.path}")
            elif old.rewritten != source.rewritten:
                status = "relinked"
                notes.append(f"{source.path} was saved anew, and has the pictures of {case.name}")
    if wanted.named_by != "file" and (missing := missing_recording(store.cases.sources(case))):
        notes.append(f"{case.name}: {missing}")
    if is_renamed:
        notes.append(f"{case.name} is now called {wanted.name}")
        status, case = "renamed", store.cases.rename(case, wanted.name)
    return Outcome(path, status, case.name, tuple(notes))
