"""Training any task's model, in two steps: tune the encoder, then train the recipe on it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

from trocar.tasks.base import Task
from trocar.training import Model, Operation, Run, TunedEncoder, TunedEncoders
from trocar.training.limits import require_within_limits
from trocar.training.settings import parse_settings

_TUNING = ("tune", "tuning_steps")


class Trainer:
    """A recipe with its settings. A wrong name or setting is refused here, before any work."""

    def __init__(
        self, task: Task[Any], recipe: str = "default", settings: Mapping[str, object] | None = None
    ) -> None:
        self._recipe = task.recipe(recipe)
        self._settings = parse_settings(self._recipe.defaults, settings or {})

    @classmethod
    def like(cls, task: Task[Any], model: Model) -> Self:
        """A trainer with a model's recipe and settings, but for those that choose the encoder."""
        settings = model.about.get("settings", {}).items()
        kept = {key: value for key, value in settings if value is not None and key not in _TUNING}
        return cls(task, model.recipe, kept)

    def fit(self, operations: Sequence[Operation], run: Run) -> Model:
        """Both steps, starting from the stock encoder."""
        encoders = self.tune(operations, TunedEncoders(TunedEncoder(run.stock)), run)
        return self.train(operations, encoders, run)

    def tune(
        self,
        operations: Sequence[Operation],
        earlier: TunedEncoders,
        run: Run,
        *,
        final: bool = True,
    ) -> TunedEncoders:
        """`earlier`, with the encoders that the recipe needs tuned anew: `final` too, or not."""
        plan = self._recipe.tuning_plan(self._settings)
        if plan is None or not (labelled := [op for op in operations if op.phases]):
            return earlier
        require_within_limits(labelled)
        from trocar.training.tuning import tune_final, tune_held_out

        tuned = earlier
        if final:
            tuned = replace(tuned, final=tune_final(labelled, run, steps=plan.steps))
        if plan.held_out:
            tuned = replace(tuned, held_out=tune_held_out(labelled, run, steps=plan.steps))
        return tuned

    def train(self, operations: Sequence[Operation], encoders: TunedEncoders, run: Run) -> Model:
        return self._recipe.train(operations, self._settings, encoders, run)

    def refit(self, operations: Sequence[Operation], encoders: TunedEncoders, run: Run) -> Model:
        return self._recipe.refit(operations, self._settings, encoders, run)
