"""Indexing many cases: a few at a time, entered in the catalogue in the order given."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from trocar.clock import format_time
from trocar.errors import InputError, Message
from trocar.library import recognising
from trocar.library.aliases import alias_of
from trocar.library.audit.events import record
from trocar.library.deriving import (
    Indexed,
    apply_models,
    apply_waiting,
    explaining_full_disk,
    index_recording,
)
from trocar.library.intake.grouping import CaseRequest, Grouping
from trocar.library.intake.joining import PartSpotter, take_over
from trocar.library.intake.outdated import is_outdated
from trocar.library.intake.planning import Outcome, Plan, plan_case
from trocar.library.intake.relinking import (
    ChangedFile,
    changed_and_moved,
    changed_in_place,
    save_hashes,
)
from trocar.library.intake.withdrawn import Refused, known_by_bytes, known_by_pictures, refuse
from trocar.library.privacy import out_of_body
from trocar.library.privacy.hiding import privacy_of
from trocar.library.workers import POLL_S, Workers, WorkItem, open_workers
from trocar.progress import Progress, silent
from trocar.store import Case, Store, training_sets
from trocar.store.active_models import for_every_case
from trocar.store.index import save_shards
from trocar.store.store import try_to_take

MOST_CASES = 100_000  # a search holds a file open for every 128, and systems allow about 1,000
_BYTES_A_FRAME = 50_000  # of video, that take as long to index


def index_requests(
    store: Store,
    requests: Sequence[CaseRequest],
    *,
    cluster: str | None,
    progress: Progress,
    on_outcome: Callable[[Outcome], None] | None,
) -> list[Outcome]:
    """Index the requested cases. One that cannot be read fails alone."""
    outcomes = []
    store.erase_leftovers()
    try:
        with explaining_full_disk(store.folder), open_workers(store, cluster) as workers:
            for outcome in _Batch(store, requests, workers=workers, progress=progress):
                outcomes.append(outcome)
                if on_outcome:
                    on_outcome(outcome)
        if any(outcome.status in ("added", "joined") for outcome in outcomes):
            apply_waiting(store, progress=progress)
    finally:
        store.erase_leftovers()
        save_shards(store)
    return outcomes


def catch_up(store: Store, *, cluster: str | None = None, progress: Progress = silent) -> None:
    """Take in the recordings that have grown, or been saved anew, and read outdated ones again."""
    changed = []
    for source in store.cases.every_source():
        if not source.is_untouched() and source.path.is_file():
            with suppress(InputError):
                changed.append(store.cases.identify(source.path))
    paths = dict.fromkeys(one.new.path for one in changed_in_place(store, changed))
    if requests := Grouping().find(list(paths)):
        index_requests(store, requests, cluster=cluster, progress=progress, on_outcome=None)
    read_again(store, store.cases, cluster=cluster, progress=progress)


def read_again(
    store: Store, cases: Iterable[Case], *, cluster: str | None = None, progress: Progress = silent
) -> list[Outcome]:
    """Index those cases again that are outdated, and whose recordings are at hand."""
    older, requests = [case for case in cases if not case.readings], []
    for done, case in enumerate(older):
        progress("Comparing older cases with their recordings", done, len(older))
        if is_outdated(store, case):
            paths = tuple(source.path for source in store.cases.sources(case))
            requests.append(CaseRequest(paths, case.name, "backup"))
    if not requests or not store.models.can_index():
        return []
    return index_requests(store, requests, cluster=cluster, progress=progress, on_outcome=None)


class _Batch:
    def __init__(
        self, store: Store, requests: Sequence[CaseRequest], *, workers: Workers, progress: Progress
    ) -> None:
        self._store = store
        self._workers = workers
        self._progress = progress
        self._waiting = deque(requests)
        self._plans: deque[Plan] = deque()  # of the running items, in their order
        self._found: list[ChangedFile] = []  # files that turned out to be lost recordings
        self._spotter = PartSpotter(store)
        self._sizes = {one: sum(map(_size, one.paths)) for one in requests}
        self._bytes_total, self._bytes_done = sum(self._sizes.values()), 0

    def __iter__(self) -> Iterator[Outcome]:
        while self._waiting or self._workers.running:
            yield from self._start_more()
            done = self._bytes_done + self._workers.size_begun
            self._progress("Indexing", done, max(self._bytes_total, 1))
            if item := self._workers.finished():
                yield from self._finish(item, self._plans.popleft())
            elif self._waiting and not self._workers.running:
                time.sleep(POLL_S)  # another process is indexing all that is left

    def _start_more(self) -> Iterator[Outcome]:
        for _ in range(len(self._waiting)):
            if self._workers.are_busy:
                return
            request = self._waiting.popleft()
            try:
                outcome = self._start(request)
            except InputError as error:
                outcome = _failed(request, error)
            if outcome:
                self._bytes_total -= self._sizes[request]  # it cost no time
                yield outcome

    def _start(self, request: CaseRequest) -> Outcome | None:
        store = self._store
        if isinstance(plan := plan_case(store, request, self._found), Outcome):
            if plan.status == "renamed" and plan.case:
                record(store, "edit", "renamed the case", cases=[store.cases[plan.case]])
            return plan
        if refused := known_by_bytes(store, plan.sources):
            return _withdrawn(store, request, refused)
        if not plan.replaced and len(store.cases) + len(self._plans) >= MOST_CASES:
            raise InputError(f"{request.name}: a library holds at most {MOST_CASES:,} cases")
        with ExitStack() as held:
            if try_to_take(lock := store.case_lock(plan.fingerprint)):
                held.callback(lock.release)
            if not lock.is_locked or not plan.still_holds(store):
                self._waiting.append(request)  # somebody else has it in hand: look again later
                return None
            store.erase_files(plan.fingerprint)
            self._plans.append(plan)
            self._workers.start(
                WorkItem(plan.sources, self._sizes[request], held.pop_all()),
                partial(
                    index_recording,
                    rate_hz=store.rate_hz,
                    fps=plan.fps,
                    fingerprint=plan.fingerprint,
                ),
                models=store.models.active().every,
            )
        return None

    def _finish(self, item: WorkItem, plan: Plan) -> Iterator[Outcome]:
        with item.held:
            try:
                outcome = self._enter(plan, item.result.result())
            except InputError as error:
                outcome = _failed(plan.request, error)
        if outcome is None:
            self._waiting.append(plan.request)
        else:
            self._bytes_done += self._sizes[plan.request]
            yield outcome

    def _enter(self, plan: Plan, indexed: Indexed) -> Outcome | None:
        """Make the case exist; None if the plan has turned out wrong, and must be made again."""
        store, footage = self._store, indexed.footage
        files = store.files(footage)
        files.erase_drafts()  # of a worker that died
        lengths_s = indexed.part_durations_s
        known = {one.new for one in self._found}
        new = {
            part: length_s
            for part, length_s in zip(plan.sources, lengths_s, strict=True)
            if part not in known
        }
        if found := list(changed_and_moved(store, new)):
            self._found += found
            return None
        if refused := known_by_pictures(store, footage, plan.sources, lengths_s):
            return _withdrawn(store, plan.request, refused)
        notes = [*plan.notes, *indexed.notes, *footage.damage]
        while True:
            with store.catalogue.writing():
                if footage.rate_hz != store.rate_hz or not plan.still_holds(store):
                    return None
                models = store.models.active().every
                if all(files.results_file(model).exists() for model in for_every_case(models)):
                    # It is named last, since a case that it replaces may have the name.
                    case = store.cases.insert(footage.fingerprint, footage, plan.sources)
                    save_hashes(store, case, lengths_s)
                    case, told = take_over(store, plan, into=case, durations_s=lengths_s)
                    notes += told
                    training_sets.follow_growth(store, plan.grown)
                    name = store.cases.free_name(*_names_for(plan))
                    case = store.cases.rename(case, name)
                    out_of_body.survey(store, case)
                    recognising.record(store, [case], models)
                    break
            apply_models(store, footage, for_every_case(models))  # a new model took over meanwhile
        record(store, "add", "indexed it anew" if plan.replaced else "added the case", cases=[case])
        if gone := [one.case for one in plan.replaced if alias_of(one.case) != alias_of(case)]:
            record(store, "edit", f"made it part of {alias_of(case)}", cases=gone)
        path = plan.request.paths[0]
        notes += self._notes_on(plan, case)
        if name != plan.name:
            notes.append(f"the name {plan.name} is taken, so {path} is {case.name}")
        return Outcome(path, "joined" if plan.replaced else "added", case.name, tuple(notes))

    def _notes_on(self, plan: Plan, case: Case) -> Iterator[str]:
        if (
            len(plan.sources) > 1
            and not plan.reads_again
            and (plan.request.is_ordered or plan.replaced)
        ):
            names = ", ".join(source.path.name for source in plan.sources)
            yield Message(f"the parts of {case.name} are, in order: {names}", code="parts_joined")
        if plan.reads_again:
            yield f"{case.name} is now read as a player shows it; labels stay on their pictures"
        elif [one.case.name for one in plan.replaced] == [case.name]:
            yield f"{case.name} is now {format_time(case.duration_s)} long, and keeps its labels"
        elif plan.replaced:
            names = ", ".join(one.case.name for one in plan.replaced)
            yield f"{case.name} now holds what was in {names}, with any labels and notes"
        elif plan.request.named_by == "file":
            yield from self._spotter.notes_on(plan.sources[0], case)
        if privacy_of(self._store, case).is_withheld:
            yield (
                Message(
                    f"{case.name} hardly shows the inside of a patient, so it is not exported or "
                    "shown to viewers; it may be bench or microscope footage",
                    code="withheld",
                )
            )


def _failed(request: CaseRequest, error: InputError) -> Outcome:
    notes = [str(error)]
    if len(request.paths) > 1:
        notes.append(f"so none of the {len(request.paths)} parts of {request.name} was added")
    return Outcome(request.paths[0], "failed", notes=tuple(notes))


def _withdrawn(store: Store, request: CaseRequest, refused: Refused) -> Outcome:
    notes = refuse(store, refused)
    if len(request.paths) > len(refused):
        notes.append(f"so none of the {len(request.paths)} parts of {request.name} was added")
    has_expired = all(one.reason == "retention" for one in refused.values())
    return Outcome(request.paths[0], "expired" if has_expired else "withdrawn", notes=tuple(notes))


def _names_for(plan: Plan) -> Iterator[str]:
    yield (name := plan.name)
    if plan.request.named_by in ("file", "folder"):
        path = plan.sources[0].path
        folders = [one.name for one in (path, *path.parents)]
        own = folders.index(name) if plan.request.named_by == "folder" and name in folders else 0
        yield f"{folders[own + 1]}-{name}"


def _size(path: Path) -> int:
    with suppress(OSError):
        if path.is_dir():
            return sum(1 for _ in path.iterdir()) * _BYTES_A_FRAME
        return path.stat().st_size
    return 0
