"""Scoring a phase recipe on the library's own labels."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from trocar.errors import UsageError
from trocar.learning.splits import cross_validation, fixed_split
from trocar.library.base import LibraryBase
from trocar.library.modelling.operations import operations, trial_workshop
from trocar.metrics import score_phases
from trocar.progress import Progress, silent
from trocar.store.labels import truth_of_all
from trocar.timeline import PHASE_TRACK

if TYPE_CHECKING:
    from trocar.phases.evaluation import Evaluation, Prediction

USUAL_FOLDS = 10


class EvaluatingPhases(LibraryBase):
    def evaluate_phases(
        self,
        *,
        recipe: str = "default",
        settings: Mapping[str, str] | None = None,
        by: str = "operation",
        folds: int = USUAL_FOLDS,
        test: Sequence[str] = (),
        train: Sequence[str] = (),
        protocol: str = "strict",
        seed: int = 0,
        progress: Progress = silent,
    ) -> "Evaluation":
        """Leave out each labelled case in turn, or each value of the field that `by` names.

        More of those than `folds` share folds. Names or globs in `test` (and `train`) fix one
        split instead. Every fold trains from the start; the library's models stay as they are.
        """
        from trocar.phases.evaluation import Evaluation, evaluate

        if (train and not test) or (test and by != "operation"):
            raise UsageError("a fixed split names the cases to test, and is not drawn by anything")
        known = truth_of_all(self.store, track=PHASE_TRACK)
        cases = operations(self.store, [case for case in self.store.cases if case.id in known])
        labelled = [case for case in cases if case.phases]
        if not labelled:
            raise UsageError("no case has phase labels; `trocar labels import` some")
        # A misspelt protocol is refused now, rather than after the training.
        score_phases(labelled[0].phases, labelled[0].phases, protocol=protocol)
        if test:
            splits = [fixed_split(labelled, test=test, train=train)]
        else:
            field = None if by == "operation" else by.lower()
            splits = cross_validation(labelled, by=field, folds=folds)
        predictions: list[Prediction] = []
        for fold in splits:
            # A workshop a fold, so that the disk holds only one fold's features at a time.
            with trial_workshop(self.store, seed=seed, progress=progress) as workshop:
                tested = evaluate([fold], workshop, recipe=recipe, settings=settings)
                predictions += tested.predictions
        return Evaluation(recipe, sorted(predictions, key=lambda one: one.case), protocol)
