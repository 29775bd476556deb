"""Scoring a recipe on the library's own labels. The library's models stay as they are."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from trocar.errors import UsageError
from trocar.files import scratch_folder
from trocar.labels.words import natural_key
from trocar.library.aliases import alias_of
from trocar.library.arguments import PathLike
from trocar.library.deriving import explaining_full_disk
from trocar.library.modelling.courses import named_progress
from trocar.library.modelling.folds import GivenSplit, require_tested_once, seeds_from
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
from trocar.training.splits import Fold, cross_validation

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
    split: PathLike | None = None,
    protocol: str = "strict",
    seed: int = 0,
    seeds: int | Sequence[int] = 1,
    progress: Progress = silent,
    on_note: Callable[[str], None] = lambda note: None,
) -> "PhaseEvaluation":
    """Leave out each labelled case in turn, or each value of the field that `by` names.

    More of those than `folds` share folds. Names or globs in `test` (and `train`) fix one
    split instead, and so does a `split` file, which may hold several folds. Every fold trains from
    the start, once for each of the `seeds`: a list, or a count from `seed` on. One training gives
    both the offline and the online scores. The library's models stay as they are.
    Of several labelled procedures, name one, unless the tested cases do so.
    """
    from trocar.metrics import score_phases
    from trocar.tasks.phases.evaluation import Evaluation, predict

    trainer, predictions = Trainer(PHASES, recipe, settings), []
    seeds = seeds_from(seed, seeds)
    with _labelled_operations(store) as labelled:
        given = GivenSplit(store, labelled, by=by, test=test, train=train, file=split)
        labelled = given.of_one_procedure(procedure)
        # A misspelt protocol is refused now, rather than after the training.
        score_phases(labelled[0].phases, labelled[0].phases, protocol=protocol)
        chosen = given.folds(labelled, on_note) or cross_validation(
            labelled, by=_field(by), folds=folds
        )
        require_tested_once(chosen)
        aliases = {case.name: alias_of(case) for case in store.cases}
        for seed, fold in product(seeds, chosen):
            its = _of_seed(named_progress(progress, f"Without {fold.name}"), seed, seeds)
            with _trained(store, trainer, fold, seed=seed, progress=its) as model:
                for done, operation in enumerate(fold.test):
                    its("Testing", done, len(fold.test))
                    predictions.append(predict(model, operation, fold=fold.name, seed=seed))
    predictions.sort(key=lambda one: natural_key(one.case))
    aliases = {one.case: aliases[one.case] for one in predictions}
    return Evaluation(recipe, predictions, protocol, aliases)


def evaluate_search(
    store: Store,
    *,
    recipe: str = "default",
    settings: Mapping[str, str] | None = None,
    by: str = "operation",
    splits: int = 3,
    test: Sequence[str] = (),
    train: Sequence[str] = (),
    split: PathLike | None = None,
    window_s: float | None = None,
    seed: int = 0,
    seeds: int | Sequence[int] = 1,
    progress: Progress = silent,
    on_note: Callable[[str], None] = lambda note: None,
) -> "SearchEvaluation":
    """Train on half of the labelled cases and search among the rest, several times over.

    The halves are drawn `by` "operation", "clip" or a field. Names or globs in `test` (and
    `train`), or a `split` file, fix the splits instead. Each is trained once for each of the
    `seeds`: a list, or a count from `seed` on. Spans are cut into windows of `window_s`, and 0
    keeps them whole; the default is 20 s, or whole spans when split by clip.
    """
    from trocar.metrics import phase_order
    from trocar.tasks.search.evaluation import Evaluation
    from trocar.tasks.search.scoring import WINDOW_S, Described, Scores, describe_stretches
    from trocar.tasks.search.splits import split_by_clip, split_by_group
    from trocar.tasks.search.task import describer

    if not 1 <= splits <= MOST_SPLITS:
        raise UsageError(f"splits is from 1 to {MOST_SPLITS}, not {splits}")
    if window_s is None:
        window_s = 0 if by == "clip" else WINDOW_S
    period_s = 1 / store.rate_hz
    if not (window_s == 0 or window_s >= period_s):
        raise UsageError(f"a window is 0 (whole spans) or {period_s:g} s up, not {window_s:g} s")
    trainer, seeds = Trainer(SEARCH, recipe, settings), seeds_from(seed, seeds)
    first: dict[str, Described] = {}

    def score(name: str, model: Model, fold: Fold, progress: Callable[[int, int], None]) -> Scores:
        described = describe_stretches(
            describer(model), model, fold.test, window_s=window_s or None, progress=progress
        )
        first.setdefault(name, described)
        return described.scores(same_operation=by == "clip")

    with _labelled_operations(store) as labelled:
        given = GivenSplit(store, labelled, by=by, test=test, train=train, file=split)
        folds = given.folds(labelled, on_note) or (
            split_by_clip(labelled, repeats=splits, seed=seed)
            if by == "clip"
            else split_by_group(labelled, by=_field(by), repeats=splits, seed=seed)
        )
        # Stock comes first: a split with nothing to score is then refused before any training.
        untrained = stock_model(store.encoders.stock, store.rate_hz)
        scoring = partial(progress, "Scoring stock features")
        stock = [score("stock", untrained, fold, scoring) for fold in folds]
        by_seed: dict[int, list[Scores]] = {seed: [] for seed in seeds}
        for seed, (number, fold) in product(seeds, enumerate(folds, 1)):
            its = _of_seed(named_progress(progress, f"Split {number} of {len(folds)}"), seed, seeds)
            with _trained(store, trainer, fold, seed=seed, progress=its) as model:
                by_seed[seed].append(score("trained", model, fold, partial(its, "Testing")))
    tested = [[operation.name for operation in fold.test] for fold in folds]
    labels = phase_order(operation.phases for operation in labelled)
    return Evaluation(recipe, tested, by_seed, stock, labels, first)


def _of_seed(progress: Progress, seed: int, seeds: Sequence[int]) -> Progress:
    return named_progress(progress, f"Seed {seed}") if len(seeds) > 1 else progress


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
    stock = store.encoders.stock
    store.training_folder.mkdir(exist_ok=True)
    with scratch_folder(store.training_folder) as folder:
        run = Run(folder, stock, store.rate_hz, seed=seed, progress=progress)
        yield (model := trainer.fit(fold.train, run))
    published = [encoder for encoder in (stock, model.encoder) if encoder.folder.is_dir()]
    tidy(store, also_encoders=published)
