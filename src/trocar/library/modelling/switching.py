"""Switching a library to new models, or to a new rate, atomically."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from trocar.encoder import Encoder
from trocar.library import recognising
from trocar.library.deriving import complete
from trocar.library.workers import Workers, WorkItem
from trocar.progress import Progress
from trocar.store import Case, Store, outside
from trocar.store.active_models import for_every_case
from trocar.store.index import save_shards
from trocar.training import Model


def switch(
    store: Store,
    new: Sequence[Model],
    *,
    rate_hz: float,
    stock: Encoder | None = None,
    workers: Workers,
    progress: Progress,
) -> None:
    """Compute every case's results for these saved models, then activate them.

    The caller holds the models' lock. The old models stay active until the end, so a killed switch
    changes nothing, and the next one reuses its work. A new `stock` encoder takes over with them.
    """
    serving = [entry.id for entry in store.models.entries() if entry.active]
    retiring = [model for model in map(store.models.sound, serving) if model]
    models = store.models.with_new(new).every
    done: set[int] = set()
    while True:
        with store.catalogue.writing():
            # More than one round only when cases are added meanwhile.
            cases = [replace(case, rate_hz=rate_hz) for case in store.cases if case.id not in done]
            if not cases:
                store.models.activate(new)
                if stock:
                    store.encoders.set_own(stock=stock, first=store.encoders.first)
                if rate_hz != store.rate_hz:
                    outside.forget_surveys(store)
                store.catalogue.set_setting("rate_hz", rate_hz)
                break
        _complete_all(store, cases, lambda case: for_every_case(models), workers, progress)
        recognising.record(store, cases, models)
        # Only now is each case's procedure known, and so the one other encoder that it needs.
        coming = store.models.with_new(new)
        if waiting := [case for case in cases if case.id in coming.waiting]:
            _complete_all(store, waiting, coming.needed_by, workers, progress)
            recognising.record(store, waiting, models)
        done.update(case.id for case in cases)
    save_shards(store)
    # The old results stay until the next switch, for searches that are under way.
    tidy(store, also_models=retiring)


def tidy(
    store: Store, *, also_models: Sequence[Model] = (), also_encoders: Sequence[Encoder] = ()
) -> None:
    """Erase the derived files that nothing reads any more. Needs the models' lock."""
    active = store.models.active().every
    encoders = [*also_encoders, *(model.encoder for model in active)]
    encoders += [tuned.encoder for tuning in store.encoders.tunings() for tuned in tuning]
    for case in store.cases:
        with store.case_lock(case.fingerprint):
            store.files(case).keep_only(encoders=encoders, models=[*active, *also_models])
            store.erase_other_rates(case)
    store.models.erase_unused()


def _complete_all(
    store: Store,
    cases: Sequence[Case],
    models_for: Callable[[Case], list[Model]],
    workers: Workers,
    progress: Progress,
) -> None:
    stage = "Applying" if cases[0].rate_hz == store.rate_hz else "Resampling"
    waiting, done_s, total_s = deque(cases), 0.0, sum(case.duration_s for case in cases)
    while waiting or workers.running:
        while waiting and not workers.are_busy:
            case = waiting.popleft()
            with ExitStack() as held:
                held.enter_context(store.case_lock(case.fingerprint))
                if store.cases.with_id(case.id):
                    workers.start(
                        WorkItem(case, case.duration_s, held.pop_all()),
                        complete,
                        models=models_for(case),
                    )
        if job := workers.finished():
            with job.held:
                job.result.result()
            done_s += job.size
        progress(stage, done_s + workers.size_begun, total_s)
