"""Planning one case: is it new, known, moved, longer than before, or a join of known ones?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

from trocar.errors import InputError, Message, reworded
from trocar.library.intake.grouping import MOST_PARTS, CaseRequest
from trocar.library.intake.outdated import is_outdated
from trocar.library.intake.relinking import ChangedFile, changed_in_place, hashes_of, relink
from trocar.library.recordings import missing_recording
from trocar.store import Case, Source, Store
from trocar.store.cases import printable
from trocar.store.sources import fingerprint_of_parts
from trocar.video.discovery import name_of, natural_order
from trocar.video.numbering import numbered

Status = Literal[
    "added",
    "joined",
    "renamed",
    "unchanged",
    "duplicate",
    "relinked",
    "skipped",
    "failed",
    "withdrawn",
    "expired",
]


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of `add` for one recording. `notes` are for its owner to read."""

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
    """A case that has to be indexed, and the cases that it will replace."""

    request: CaseRequest
    sources: tuple[Source, ...]
    name: str
    fps: float | None
    replaced: list[Replaced]
    notes: list[str]
    grown: dict[str, str]
    """By the fingerprint that a recording had, the one that it has now that it is longer."""
    reads_again: bool = False
    """Whether it replaces an outdated case of the very same files."""

    @property
    def fingerprint(self) -> str:
        """It names the new case's folder, which must not be that of the case in use."""
        parts = [source.fingerprint for source in self.sources]
        return fingerprint_of_parts([*parts, "read again"] if self.reads_again else parts)

    def still_holds(self, store: Store) -> bool:
        """False if another `add` or `remove` has meanwhile changed whose these files are."""
        expected = {one.case.id for one in self.replaced}
        holders = (store.cases.holding(source.fingerprint) for source in self.sources)
        return all(map(store.cases.with_id, expected)) and all(
            holder.id in expected for holder in holders if holder
        )


def plan_case(
    store: Store, request: CaseRequest, found: Sequence[ChangedFile] = ()
) -> Outcome | Plan:
    """A plan, or an outcome if there is nothing to index. `found` are moved, changed files."""
    if len(request.paths) > MOST_PARTS:
        raise InputError(f"{request.name}: a case has at most {MOST_PARTS:,} parts")
    sources: dict[str, Source] = {}
    notes, grown = list(request.notes), dict[str, Source]()
    identified = list(map(store.cases.identify, request.paths))
    changed = {one.new: one for one in [*found, *changed_in_place(store, identified)]}
    for source in identified:
        if (one := changed.get(source)) and one.is_as_long:
            source = one.as_rewritten()
        elif one:
            grown[one.old.fingerprint] = source
        if (first := sources.setdefault(source.fingerprint, source)) is not source:
            text = f"{source.path} is a copy of {first.path.name}, and is left out"
            notes.append(Message(text, code="copy_left_out"))
    holding = filter(None, map(store.cases.holding, [*sources, *grown]))
    holders = list({case.id: case for case in holding}.values())
    # Read last: a case that another `add` enters meanwhile must not seem to gain a new part.
    new = [source for source in sources.values() if not store.cases.holding(source.fingerprint)]
    _check_name_is_free(store, request, holders)
    if not new and len(holders) == 1 and not _is_reordered(store, request, sources, holders[0]):
        outcome = _update_known(store, request, list(sources.values()), holders[0])
        return _reading_again(store, request, holders[0], notes=outcome.notes) or outcome

    current = sources | grown
    for holder in holders:
        others = [part for part in store.cases.sources(holder) if part.fingerprint not in current]
        _check_may_join(request, holder, others)
        current |= {part.fingerprint: part for part in others}
    orders = [[current[part.fingerprint] for part in store.cases.sources(one)] for one in holders]
    parts = _in_order(request, list(dict.fromkeys(current.values())), orders)
    are_folders = {part.path.is_dir() for part in parts}
    if len(are_folders) > 1:
        raise InputError(f"{request.name}: a case is made of videos or of frame folders, not both")
    fps = (
        (request.fps or (holders[0].frame_rate if holders else None)) if any(are_folders) else None
    )
    if any(are_folders) and fps is None:
        note = Message(f"{parts[0].path} holds numbered stills", code="stills_skipped")
        return Outcome(request.paths[0], "skipped", notes=(note,))
    replaced = []
    for holder, own in zip(holders, orders, strict=True):
        _check_rate(replace(request, fps=fps), holder)
        own_s = [one["duration_s"] for one in store.cases.perceptual_hashes(holder)]
        replaced.append(Replaced(holder, list(map(parts.index, own)), own_s))
    replaced.sort(key=lambda one: one.positions)
    name = _name(store, request, [one.case for one in replaced])
    longer = {before: source.fingerprint for before, source in grown.items()}
    return Plan(request, tuple(parts), name, fps, replaced, notes + _missing_numbers(parts), longer)


def has_files_name(store: Store, case: Case) -> bool:
    """Whether nobody chose the case's name."""
    first, *others = store.cases.sources(case)
    own, folder = printable(name_of(first.path)), printable(first.path.parent.name)
    return not others and (case.name == own or case.name.startswith(f"{folder}-{own}"))


def _reading_again(
    store: Store, request: CaseRequest, known: Case, *, notes: Sequence[str]
) -> Plan | None:
    if (case := store.cases.with_id(known.id)) is None or not is_outdated(store, case):
        return None
    parts = tuple(store.cases.sources(case))
    own_s = [one.duration_s for one in hashes_of(store, case)]
    replaced = [Replaced(case, list(range(len(parts))), own_s)]
    return Plan(request, parts, case.name, None, replaced, list(notes), {}, reads_again=True)


def _check_name_is_free(store: Store, request: CaseRequest, holders: Sequence[Case]) -> None:
    """A name alone never says that files belong to a case: they may be another patient's."""
    case = store.cases.named(request.name) if request.named_by == "owner" else None
    if case and case not in holders:
        raise InputError(
            f"there is a case {case.name} already; choose another name, "
            "or to lengthen it name all its parts along with the new ones"
        )


def _check_may_join(request: CaseRequest, holder: Case, unnamed: Sequence[Source]) -> None:
    """A case's other parts come along only with one of its own files that has grown."""
    if missing := missing_recording(unnamed):
        raise InputError(reworded(missing, f"{holder.name}: {missing}"))
    if unnamed and request.named_by != "file":
        raise InputError(_only_some(request, holder))


def _is_reordered(
    store: Store, request: CaseRequest, named: Mapping[str, Source], case: Case
) -> bool:
    own = [part.fingerprint for part in store.cases.sources(case)]
    return request.is_ordered and len(own) == len(named) and own != list(named)


def _check_rate(request: CaseRequest, case: Case) -> None:
    """Frames at another rate would leave the case's labels at the wrong times."""
    if request.fps and request.paths[0].is_dir() and request.fps != case.frame_rate:
        raise InputError(
            f"{case.name} is in the library at {case.frame_rate:g} frames a second",
            code="added_at_other_fps",
            fps=f"{request.fps:g}",
        )


def _only_some(request: CaseRequest, holder: Case) -> str:
    return Message(
        f"{request.name}: it has only some of the parts of {holder.name}", code="some_parts_only"
    )


def _in_order(
    request: CaseRequest, parts: list[Source], orders: Sequence[list[Source]]
) -> list[Source]:
    """As they were named; else by name, unless somebody has put a case's parts otherwise."""
    if len(parts) == 1 or request.is_ordered or request.named_by == "backup":
        return parts

    def by_name(some: list[Source]) -> list[Source]:
        return sorted(some, key=lambda part: natural_order(part.path))

    chosen = [part for order in orders if order != by_name(order) for part in order]
    return list(dict.fromkeys([*chosen, *by_name(parts)]))


def _name(store: Store, request: CaseRequest, replaced: Sequence[Case]) -> str:
    if request.named_by == "file" and replaced:
        return replaced[0].name
    if request.named_by == "folder":
        chosen = (case.name for case in replaced if not has_files_name(store, case))
        return next(chosen, request.name)
    return request.name


def _missing_numbers(parts: Sequence[Source]) -> list[str]:
    notes: list[str] = []
    for before, after in pairwise(part.path for part in parts):
        first, second = numbered(before.name), numbered(after.name)
        # A larger step is more likely a time of day than a count.
        step = second.number - first.number if first and second else 0
        if 1 < step < 10 and first and second and first.series == second.series:
            notes.append(
                Message(
                    f"a part may be missing between {before.name} and {after.name}; "
                    "if it turns up, add them all again",
                    code="part_missing",
                )
            )
    return notes


def _update_known(
    store: Store, request: CaseRequest, sources: Sequence[Source], case: Case
) -> Outcome:
    path, known = request.paths[0], {part.fingerprint: part for part in store.cases.sources(case)}
    _check_rate(request, case)
    is_renamed = request.named_by == "owner" and printable(request.name) != case.name
    if is_renamed and len(sources) < len(known):
        raise InputError(_only_some(request, case))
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
    if request.named_by != "file" and (missing := missing_recording(store.cases.sources(case))):
        notes.append(reworded(missing, f"{case.name}: {missing}"))
    if is_renamed:
        notes.append(f"{case.name} is now called {request.name}")
        status, case = "renamed", store.cases.rename(case, request.name)
    return Outcome(path, status, case.name, tuple(notes))
