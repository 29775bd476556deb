"""Scoring a search recipe on the library's own labels."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from trocar.errors import UsageError
from trocar.learning.splits import fixed_split
from trocar.library.base import LibraryBase
from trocar.library.modelling.operations import operations, trial_workshop
from trocar.progress import Progress, silent
from trocar.store.labels import truth_of_all
from trocar.timeline import PHASE_TRACK

if TYPE_CHECKING:
    from trocar.retrieval.evaluation import Evaluation

MOST_SPLITS = 100


class EvaluatingSearch(LibraryBase):
    def evaluate_search(
        self,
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
    ) -> "Evaluation":
        """Train on half of the labelled cases and search among the rest, several times over.

        The halves are drawn `by` "operation", "clip" or a field. Names or globs in `test` (and
        `train`) fix one split instead. Spans are cut into windows of `window_s`, and 0 keeps them
        whole; the default is 20 s, or whole spans when split by clip.
        """
        from trocar.retrieval.evaluation import WINDOW_S, evaluate
        from trocar.retrieval.halves import halves_by_clip, halves_by_group

        if not 1 <= splits <= MOST_SPLITS:
            raise UsageError(f"splits is from 1 to {MOST_SPLITS}, not {splits}")
        if window_s is None:
            window_s = 0 if by == "clip" else WINDOW_S
        period_s = 1 / self.store.rate_hz
        if not (window_s == 0 or window_s >= period_s):
            raise UsageError(
                f"a window is 0 (whole spans) or {period_s:g} s up, not {window_s:g} s"
            )
        if (train and not test) or (test and by != "operation"):
            raise UsageError("a fixed split names the cases to test, and is not drawn by anything")

        with trial_workshop(self.store, seed=seed, progress=progress) as workshop:
            known = truth_of_all(self.store, track=PHASE_TRACK)
            labelled = operations(self.store, [c for c in self.store.cases if c.id in known])
            if not labelled:
                raise UsageError("no case has phase labels; `trocar labels import` some")
            if test:
                folds = [fixed_split(labelled, test=test, train=train)]
            elif by == "clip":
                folds = halves_by_clip(labelled, repeats=splits, seed=seed)
            else:
                field = None if by == "operation" else by.lower()
                folds = halves_by_group(labelled, by=field, repeats=splits, seed=seed)
            return evaluate(
                folds,
                workshop,
                recipe=recipe,
                settings=settings or {},
                window_s=window_s or None,
                same_operation=by == "clip",
            )
