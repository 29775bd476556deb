"""Scoring a recipe on the library's own labels. The library's models stay as they are."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from trocar.errors import UsageError
from trocar.files import scratch_folder
from trocar.library.arguments import name_pattern, one_or_many
from trocar.library.deriving import explaining_full_disk
from trocar.library.modelling.courses import courses_of, named_progress
from trocar.library.modelling.operations import operations
from trocar.library.modelling.switching import tidy
from trocar.progress import Progress, silent
from trocar.store import Store
from trocar.store.labels import truth_of_all
from trocar.tasks.phases import PHASES
from trocar.tasks.search import SEARCH, stock_model
from trocar.tasks.trainer import Trainer
from trocar.timeline import PHASE_TRACK
from trocar.training import Model, Operation, Run
from trocar.training.splits import Fold, cross_validation, fixed_split

if TYPE_CHECKING:
    from trocar.tasks.phases.evaluation import Evaluation as PhaseEvaluation
    from trocar.tasks.search.evaluation import Evaluation as SearchEvaluation

MOST_SPLITS = 100


def evaluate_phases(
    store: Store,
    *,
    procedure: str | None = None,
    recipe: str = "default",
    settings: Mapping[str, str] | None = None,
    by: str = "operation",
    folds: int = 10,
    test: Sequence[str] = (),
    train: Sequence[str] = (),
    protocol: str = "strict",
    seed: int = 0,
    progress: Progress = silent,
) -> "PhaseEvaluation":
    """Leave out each labelled case in turn, or each value of the field that `by` names.

    More of those than `folds` share folds. Names or globs in `test` (and `train`) fix one
    split instead. Every fold trains from the start; the library's models stay as they are.
    Of several labelled procedures, name one, unless `test` does so by its cases.
    """
    from trocar.metrics import score_phases
    from trocar.tasks.phases.evaluation import Evaluation, predict

    trainer, predictions = Trainer(PHASES, recipe, settings), []
    with _labelled_operations(store) as labelled:
        labelled = _of_one_procedure(store, labelled, procedure, test=test)
        # A misspelt protocol is refused now, rather than after the training.
        score_phases(labelled[0].phases, labelled[0].phases, protocol=protocol)
        fixed = _fixed(labelled, by=by, test=test, train=train)
        for fold in fixed or cross_validation(labelled, by=_field(by), folds=folds):
            its = named_progress(progress, f"Without {fold.name}")
            with _trained(store, trainer, fold, seed=seed, progress=its) as model:
                for done, operation in enumerate(fold.test):
                    its("Testing", done, len(fold.test))
                    predictions.append(predict(model, operation, fold=fold.name))
    return Evaluation(recipe, sorted(predictions, key=lambda one: one.case), protocol)


def evaluate_search(
    store: Store,
    *,
    recipe: str = "default",
    settings: Mapping[str, str] | None = None,
    by: str = "operation",
    splits: int = 3,
    test: Sequence[str] = (),
    train: Sequence[str] = (),
    window_s: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> "SearchEvaluation":
    """Train on half of the labelled cases and search among the rest, several times over.

    The halves are drawn `by` "operation", "clip" or a field. Names or globs in `test` (and
    `train`) fix one split instead. Spans are cut into windows of `window_s`, and 0 keeps them
    whole; the default is 20 s, or whole spans when split by clip.
    """
    from trocar.tasks.search.evaluation import Evaluation, score_model
    from trocar.tasks.search.scoring import WINDOW_S
    from trocar.tasks.search.splits import split_by_clip, split_by_group

    if not 1 <= splits <= MOST_SPLITS:
        raise UsageError(f"splits is from 1 to {MOST_SPLITS}, not {splits}")
    if window_s is None:
        window_s = 0 if by == "clip" else WINDOW_S
    period_s = 1 / store.rate_hz
    if not (window_s == 0 or window_s >= period_s):
        raise UsageError(f"a window is 0 (whole spans) or {period_s:g} s up, not {window_s:g} s")
    trainer = Trainer(SEARCH, recipe, settings)
    score = partial(score_model, window_s=window_s or None, same_operation=by == "clip")
    with _labelled_operations(store) as labelled:
        folds = _fixed(labelled, by=by, test=test, train=train) or (
            split_by_clip(labelled, repeats=splits, seed=seed)
            if by == "clip"
            else split_by_group(labelled, by=_field(by), repeats=splits, seed=seed)
        )
        # Stock comes first: a split with nothing to score is then refused before any training.
        untrained = stock_model(store.models.stock_encoder, store.rate_hz)
        scoring = partial(progress, "Scoring stock features")
        stock = [score(untrained, fold.test, progress=scoring) for fold in folds]
        scores = []
        for number, fold in enumerate(folds, 1):
            its = named_progress(progress, f"Split {number} of {len(folds)}")
            with _trained(store, trainer, fold, seed=seed, progress=its) as model:
                scores.append(score(model, fold.test, progress=partial(its, "Testing")))
    return Evaluation(recipe, [[op.name for op in fold.test] for fold in folds], scores, stock)


def _of_one_procedure(
    store: Store, labelled: list[Operation], procedure: str | None, *, test: Sequence[str]
) -> list[Operation]:
    courses = courses_of(store, labelled, only=procedure)
    if len(courses) > 1 and test:
        pattern = name_pattern(one_or_many(test))
        courses = [
            c for c in courses if any(pattern.match(op.name) for op in c.operations)
        ] or courses
    if len(courses) > 1:
        listed = ", ".join(course.procedure.name for course in courses)
        raise UsageError(f"name one of the procedures: {listed}", code="which_procedure")
    if not courses[0].operations:
        raise UsageError(f"no case of {procedure} has phase labels", code="needs_labels")
    return list(courses[0].operations)


def _fixed(
    labelled: Sequence[Operation], *, by: str, test: Sequence[str], train: Sequence[str]
) -> list[Fold]:
    """The split that the user named, if any."""
    if (train and not test) or (test and by != "operation"):
        raise UsageError("a fixed split names the cases to test, and is not drawn by anything")
    if not test:
        return []
    return [fixed_split(labelled, test=one_or_many(test), train=one_or_many(train))]


def _field(by: str) -> str | None:
    return None if by == "operation" else by.lower()


@contextmanager
def _labelled_operations(store: Store) -> Iterator[list[Operation]]:
    """The labelled operations. Features computed for them meanwhile are erased afterwards."""
    with store.models_lock(), explaining_full_disk(store.folder):
        known = truth_of_all(store, track=PHASE_TRACK)
        if not known:
            raise UsageError("no case has phase labels", code="needs_labels")
        try:
            yield operations(store, [case for case in store.cases if case.id in known])
        finally:
            tidy(store)


@contextmanager
def _trained(
    store: Store, trainer: Trainer, fold: Fold, *, seed: int, progress: Progress
) -> Iterator[Model]:
    """A fold's model. Its tuned encoders' features are erased afterwards, to spare the disk."""
    stock = store.models.stock_encoder
    store.training_folder.mkdir(exist_ok=True)
    with scratch_folder(store.training_folder) as folder:
        run = Run(folder, stock, store.rate_hz, seed=seed, progress=progress)
        yield (model := trainer.fit(fold.train, run))
    published = [encoder for encoder in (stock, model.encoder) if encoder.folder.is_dir()]
    tidy(store, also_encoders=published)
