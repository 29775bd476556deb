"""Learning from the library's labels, and applying the result to every case."""

import random
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import get_args

from trocar.clock import format_time
from trocar.encoder.runtime import has_gpu
from trocar.errors import UsageError
from trocar.library.arguments import one_or_many
from trocar.library.deriving import explaining_full_disk
from trocar.library.modelling.managing import ModelSummary, models, switch_to
from trocar.library.modelling.operations import operations
from trocar.progress import Progress, silent
from trocar.store import Case, Store
from trocar.store.labels import truth_of_all
from trocar.tasks.search import stock_model
from trocar.timeline import PHASE_TRACK
from trocar.training import Model, Operation, Task, Workshop
from trocar.training.limits import ENOUGH_FRAMES, require_within_limits

_UNLABELLED_CASES = 40  # enough to learn what footage looks like, however large the library
_WORTH_A_WARNING_S = 120
_OF_THE_ENCODER = ("tune", "tuning_steps")


@dataclass(frozen=True, slots=True)
class Trained:
    """A model that has taken over, and the one that served its task before."""

    model: ModelSummary
    previous: ModelSummary | None


def train(
    store: Store,
    task: str | None = None,
    *,
    recipe: str = "default",
    exclude: Iterable[str] = (),
    settings: Mapping[str, str] | None = None,
    seed: int = 0,
    quick: bool = False,
    cluster: str | None = None,
    progress: Progress = silent,
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Trained]:
    """Train the model for "phases", for "search", or both, and switch the library to it.

    Nothing is learnt from the cases in `exclude`. A `quick` refit keeps the encoder as it is.
    After a kill, the same call carries on. A Dask `cluster` applies the result.
    """
    if task not in (None, *get_args(Task)):
        raise UsageError(f"cannot train {task!r}; choose phases or search")
    if task is None and (settings or recipe == "hybrid"):
        raise UsageError("that recipe or setting belongs to one model: name phases or search")
    if quick and recipe != "default":
        raise UsageError(f"a quick refit is of the default recipe, not of {recipe!r}")
    with store.models_lock(), explaining_full_disk(store.folder):
        excluded = [store.cases[name] for name in one_or_many(exclude)]
        if quick:
            _require_refittable(store, excluded)
        examples = _examples(store, excluded=excluded, seed=seed)
        tasks: list[Task] = [each for each in get_args(Task) if task in (None, each)]
        labelled = [example for example in examples if example.phases]
        if recipe == "default":
            require_within_limits(labelled)  # now, before PyTorch and an encoder are loaded
        if not labelled:
            if task is None:
                on_note("No case has phase labels yet, so only search is trained.")
                tasks = ["search"]
        elif not quick and (warning := _encoding_warning(store)):
            on_note(warning)
        workshop = Workshop(
            store.training_folder,
            store.models.stock_encoder,
            store.rate_hz,
            seed=seed,
            progress=progress,
            quick=quick,
            tuned=store.models.tuned_encoders,
        )
        new = {each: _fit(each, examples, workshop, recipe, settings or {}) for each in tasks}
        if recipe == "default":
            new |= _refit_followers(store, new, examples, workshop)
        previous = {model.task: model for model in models(store) if model.active}
        saved = {each: _save(store, model) for each, model in new.items()}
        store.models.keep_tuned_encoders(workshop.tuned)
        switch_to(store, saved, cluster=cluster, progress=progress)
        workshop.clear()
        active = {model.task: model for model in models(store) if model.active}
    return [Trained(active[each], previous.get(each)) for each in new]


def _require_refittable(store: Store, excluded: list[Case]) -> None:
    tuned = store.models.tuned_encoders.values()
    for case in excluded:
        if any(case.fingerprint in each.seen for each in tuned):
            raise UsageError(
                f"the encoder has learnt from {case.name}; only full training undoes that"
            )
    # Without knowing what an encoder has seen, a refit could only go back to the published one.
    for entry in () if tuned else store.models.entries():
        if entry.active and entry.origin == "trained":
            model = store.models.load(entry.id)
            if model.recipe == "default" and model.encoder.id != store.models.stock_encoder.id:
                raise UsageError(
                    "these models were restored from a backup, which does not hold what a quick "
                    "refit needs; train once without --quick"
                )


def _examples(store: Store, *, excluded: list[Case], seed: int) -> list[Operation]:
    left_out = {case.id for case in excluded}
    cases = [case for case in store.cases if case.id not in left_out]
    if not cases:
        raise UsageError("there is no case to learn from; `trocar add` some")
    labelled = truth_of_all(store, track=PHASE_TRACK)
    unlabelled = [case for case in cases if case.id not in labelled]
    drawn = random.Random(seed).sample(unlabelled, min(len(unlabelled), _UNLABELLED_CASES))
    before = accumulate(map(_frame_count, drawn), initial=0)
    kept = {case.id for case, frames in zip(drawn, before, strict=False) if frames < ENOUGH_FRAMES}
    return operations(store, [case for case in cases if case.id in labelled or case.id in kept])


def _frame_count(case: Case) -> float:
    return case.duration_s * min(case.rate_hz, case.frame_rate)


def _fit(
    task: Task,
    examples: list[Operation],
    workshop: Workshop,
    recipe: str,
    settings: Mapping[str, str],
) -> Model:
    from trocar.tasks.phases.training import train as train_phases
    from trocar.tasks.search.training import train as train_search

    train = train_phases if task == "phases" else train_search
    return train(examples, workshop, recipe=recipe, settings=settings)


def _refit_followers(
    store: Store, new: Mapping[Task, Model], examples: list[Operation], workshop: Workshop
) -> dict[Task, Model]:
    """The other task's model on the newly tuned encoder, so that a frame is encoded once.

    It keeps its other settings.
    """
    encoder = next(iter(new.values())).encoder
    followers: dict[Task, Model] = {}
    for entry in store.models.entries():
        if not entry.active or entry.task in new or entry.origin == "imported":
            continue
        model = store.models.load(entry.id)
        if model.encoder.id == encoder.id or encoder.id == workshop.stock.id:
            continue
        if entry.origin == "stock":
            followers[entry.task] = stock_model(encoder, workshop.rate_hz)
        elif model.recipe == "default":
            settings = {
                name: str(value)
                for name, value in model.about["settings"].items()
                if value is not None and name not in _OF_THE_ENCODER
            }
            following = replace(workshop, following=True)
            followers[entry.task] = _fit(entry.task, examples, following, "default", settings)
    return followers


def _save(store: Store, model: Model) -> Model:
    return store.models.save(model, origin="stock" if model.recipe == "stock" else "trained")


def _encoding_warning(store: Store) -> str | None:
    cases = list(store.cases)
    frames = sum(map(_frame_count, cases))
    if frames < 10_000:
        return None
    encoder = store.models.stock_encoder
    sample = store.files(cases[0]).frames[:1] * (1024 if has_gpu() else 64)
    list(encoder.stream(sample, expected=round(frames)))  # loads it where it will run
    began = time.perf_counter()
    encoder.encode(sample)
    needed_s = (time.perf_counter() - began) * frames / len(sample)
    if needed_s < _WORTH_A_WARNING_S:
        return None
    return (
        f"After tuning, encoding the library again will take about {format_time(needed_s)}. "
        "The present models serve until then; --quick keeps the encoder and skips this."
    )
