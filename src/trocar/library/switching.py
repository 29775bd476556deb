"""Handing a library over to new models, or a new rate, in one step."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from trocar.learning import Model, Task
from trocar.library.deriving import complete
from trocar.progress import Progress
from trocar.store import Case, Store


def switch(
    store: Store, new: Mapping[Task, Model], *, rate_hz: float, stage: str, progress: Progress
) -> None:
    """Complete every case for these saved models, then let them serve. Needs the models' lock.

    The old ones serve until then. A killed switch has changed nothing, and its work is reused.
    """
    retiring = store.models.active()
    models = list({**retiring, **new}.values())
    done: set[int] = set()
    while True:
        with store.catalogue.writing():
            # More than one round only when cases are added meanwhile.
            cases = [replace(case, rate_hz=rate_hz) for case in store.cases if case.id not in done]
            if not cases:
                store.models.activate(models)
                store.catalogue.set_setting("rate_hz", rate_hz)
                break
        report = partial(_report, progress, stage, sum(case.duration_s for case in cases))
        done_s = 0.0
        for case in cases:
            report(done_s, case, 0.0)
            with store.case_lock(case.fingerprint):
                if store.cases.with_id(case.id):
                    complete(store, case, models, partial(report, done_s, case))
            done.add(case.id)
            done_s += case.duration_s
    # The old results stay until the next switch, for searches that are under way.
    tidy(store, also_keep=list(retiring.values()))


def tidy(store: Store, *, also_keep: list[Model]) -> None:
    """Erase the derived files that nothing reads any more. Needs the models' lock."""
    active = list(store.models.active().values())
    encoders = [model.encoder for model in active]
    encoders += [tuned.encoder for tuned in store.models.tuned_encoders.values()]  # for refits
    for case in store.cases:
        with store.case_lock(case.fingerprint):
            store.files(case).keep_only(encoders=encoders, models=active + also_keep)
            store.erase_other_rates(case)
    store.models.erase_unused()


def _report(
    progress: Progress, stage: str, total_s: float, done_s: float, case: Case, share: float
) -> None:
    progress(stage, done_s + share * case.duration_s, total_s)
