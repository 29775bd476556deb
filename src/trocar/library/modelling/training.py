"""The `train` verb: train models on the library's labels, and apply them to every case."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from trocar.clock import format_time
from trocar.encoder import Encoder
from trocar.encoder.runtime import has_gpu
from trocar.errors import Message, UsageError
from trocar.library.arguments import one_or_many
from trocar.library.deriving import explaining_full_disk
from trocar.library.modelling.courses import Course, courses_of
from trocar.library.modelling.fitting import Fitting
from trocar.library.modelling.managing import ModelSummary, models, switch_to
from trocar.library.modelling.operations import operations
from trocar.library.modelling.time_left import APPLYING, WholeProgress, usual_times_s
from trocar.library.presence import detectors
from trocar.progress import Progress, silent
from trocar.store import Case, Store, training_sets, withdrawals
from trocar.store.active_models import PROCEDURE_TASK
from trocar.store.labels import presence_sets, truth_of_all
from trocar.tasks.registry import TASKS
from trocar.tasks.trainer import Trainer
from trocar.training import Model, Operation, Run
from trocar.training.limits import ENOUGH_FRAMES, require_within_limits

_UNLABELLED_CASES = 40  # enough to learn what footage looks like, however large the library
_WORTH_A_WARNING_S = 120


@dataclass(frozen=True, slots=True)
class Trained:
    """A newly active model, and the one that it replaced."""

    model: ModelSummary
    previous: ModelSummary | None


def train(
    store: Store,
    task: str | None = None,
    *,
    procedure: str | None = None,
    recipe: str = "default",
    exclude: Iterable[str] = (),
    settings: Mapping[str, str] | None = None,
    seed: int = 0,
    quick: bool = False,
    cluster: str | None = None,
    progress: Progress = silent,
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Trained]:
    """Train the model for "phases", "search" or "presence", or all, and switch the library to it.

    With no task named, the tags are learnt again too.
    Each procedure gets a phase model of its own; with `procedure`, only that one is trained.
    Nothing is learnt from the cases in `exclude`. A `quick` refit keeps the encoder as it is.
    After a kill, the same call carries on. A Dask `cluster` applies the result.
    """
    if task is not None and task not in TASKS:
        raise UsageError(f"cannot train {task!r}; choose {' or '.join(TASKS)}")
    if procedure is not None:
        if task not in (None, PROCEDURE_TASK):
            raise UsageError(f"the model for {task} serves every procedure, so takes none")
        task = PROCEDURE_TASK
    if task is None and (settings or sum(recipe in one.recipes for one in TASKS.values()) == 1):
        raise UsageError(f"that recipe or setting belongs to one model: name {' or '.join(TASKS)}")
    if quick and recipe != "default":
        raise UsageError(f"a quick refit is of the default recipe, not of {recipe!r}")
    with store.models_lock(), explaining_full_disk(store.folder):
        excluded = [store.cases[name] for name in one_or_many(exclude)]
        if quick:
            _require_refittable(store, excluded)
        examples = _examples(store, excluded=excluded, seed=seed)
        names = [task] if task else _trainable(examples, recipe, on_note)
        trainers = {name: Trainer(TASKS[name], recipe, settings) for name in names}
        courses = courses_of(store, examples, only=procedure, on_note=on_note)
        labelled = [example for example in examples if example.phases]
        if recipe == "default":
            require_within_limits(labelled)  # now, before PyTorch and an encoder are loaded
        leads = names != [PROCEDURE_TASK] or any(course.is_leading for course in courses)
        if labelled and leads and not quick and (warning := _encoding_warning(store)):
            on_note(warning)

        usual_s = usual_times_s(
            names,
            labelled=sum(len(example.times_s) for example in labelled),
            frames=sum(map(_frame_count, store.cases)),
            procedures=len(courses),
            quick=quick,
        )
        progress = whole = WholeProgress(store, usual_s, progress, kind=f"{recipe} {names} {quick}")
        run = Run(store.training_folder, store.encoders.stock, store.rate_hz, seed, progress)
        fitting = Fitting(store, run, examples, courses, quick=quick)
        for name, trainer in trainers.items():
            whole.begin(name)
            fitting.fit(name, trainer, tune_final=True)
        # The other tasks move to the new encoder too, so that each frame is encoded only once.
        encoder = fitting.shared_encoder
        if recipe == "default" and encoder and encoder.id != run.stock.id:
            for model in _left_behind(store, encoder, retrained=names, courses=courses):
                if TASKS[model.task].can_learn(examples) or model.task == PROCEDURE_TASK:
                    fitting.follow(model, encoder)

        before = {model.id: model for model in models(store) if model.active}
        saved = fitting.save()
        # A quick refit also keeps what its encoder learnt from cases that have lost their labels.
        keys = {example.key for example in examples}
        keys.update(*(tuning.final.seen for tuning in store.encoders.tunings()))
        shown = (case for case in store.cases if case.fingerprint in keys)
        training_sets.note(store, [model.id for model in saved], shown)
        whole.begin(APPLYING)
        switch_to(store, saved, cluster=cluster, progress=progress)
        for model in saved:
            store.models.set_replaced(model.id, fitting.replaced[model.id])
        run.clear(keep=[tuned.encoder for tuning in store.encoders.tunings() for tuned in tuning])
        if task is None or any(model.task == "search" for model in saved):
            detectors.learn_all(store, exclude={case.id for case in excluded}, progress=progress)
        whole.finish()
        after = {model.id: model for model in models(store)}
    return [Trained(after[new.id], before.get(fitting.replaced[new.id])) for new in saved]


def _require_refittable(store: Store, excluded: list[Case]) -> None:
    tuned = [each for tuning in store.encoders.tunings() for each in tuning]
    for case in excluded:
        if any(case.fingerprint in each.seen for each in tuned):
            raise UsageError(
                f"the encoder has learnt from {case.name}; only full training undoes that"
            )
    for key in frozenset[str]().union(*(each.seen for each in tuned)):
        if (withdrawal := withdrawals.of_file(store, key)) and withdrawal.reason == "consent":
            raise UsageError(
                f"a quick refit would keep what was learnt from {withdrawal.alias}, whose consent "
                "was withdrawn",
                code="needs_full_training",
            )
    # With no record of the tuning, a refit would silently fall back to the stock encoder.
    for entry in () if tuned else store.models.entries():
        if entry.active and entry.origin == "trained":
            model = store.models.load(entry.id)
            if model.recipe == "default" and model.encoder.id != store.encoders.stock.id:
                raise UsageError(
                    "after a restore or a change of encoder, these models lack what a quick refit "
                    "needs",
                    code="needs_full_training",
                )


def _examples(store: Store, *, excluded: list[Case], seed: int) -> list[Operation]:
    """Every labelled case that is not excluded, and a sample of the unlabelled ones."""
    left_out = {case.id for case in excluded}
    cases = [case for case in store.cases if case.id not in left_out]
    if not cases:
        raise UsageError("there is no case to learn from", code="no_cases")
    tracks = {key: set(own) for key, own in truth_of_all(store).items()}
    for case_id, sets in presence_sets(store).items():  # which may say only what is absent
        tracks.setdefault(case_id, set()).update(one.track for one in sets if one.judged)
    labelled = {
        case_id
        for case_id, own in tracks.items()
        if any(task.learns_from(track) for task in TASKS.values() for track in own)
    }
    unlabelled = [case for case in cases if case.id not in labelled]
    drawn = random.Random(seed).sample(unlabelled, min(len(unlabelled), _UNLABELLED_CASES))
    before = accumulate(map(_frame_count, drawn), initial=0)
    kept = {case.id for case, frames in zip(drawn, before, strict=False) if frames < ENOUGH_FRAMES}
    return operations(store, [case for case in cases if case.id in labelled or case.id in kept])


def _frame_count(case: Case) -> float:
    return case.duration_s * min(case.rate_hz, case.frame_rate)


def _trainable(examples: list[Operation], recipe: str, on_note: Callable[[str], None]) -> list[str]:
    """The tasks that have the labels they need, and the recipe unless none has it."""
    names = [name for name, task in TASKS.items() if task.can_learn(examples)]
    names = [name for name in names if recipe in TASKS[name].recipes] or names
    if not any(example.phases for example in examples):
        verb = "is" if len(names) == 1 else "are"
        on_note(f"No case has phase labels yet, so only {' and '.join(names)} {verb} trained.")
    return names


def _left_behind(
    store: Store, encoder: Encoder, *, retrained: list[str], courses: Sequence[Course]
) -> Iterator[Model]:
    """The other tasks' own default or stock models that read another encoder."""
    leading = {course.model.id for course in courses if course.is_leading and course.model}
    for entry in store.models.entries():
        follows = entry.task != PROCEDURE_TASK or entry.id in leading
        if entry.active and follows and entry.task not in retrained and entry.origin != "imported":
            model = store.models.load(entry.id)
            if model.encoder.id != encoder.id and model.recipe in ("default", "stock"):
                yield model


def _encoding_warning(store: Store) -> str | None:
    cases = list(store.cases)
    frames = sum(map(_frame_count, cases))
    if frames < 10_000:
        return None
    encoder = store.encoders.stock
    sample = store.files(cases[0]).frames[:1] * (1024 if has_gpu() else 64)
    list(encoder.stream(sample, expected=round(frames)))  # loads it where it will run
    began = time.perf_counter()
    encoder.encode(sample)
    needed_s = (time.perf_counter() - began) * frames / len(sample)
    if needed_s < _WORTH_A_WARNING_S:
        return None
    return Message(
        f"After tuning, encoding the library again will take about {format_time(needed_s)}. "
        "The present models serve until then.",
        code="slow_encoding",
    )
