"""The models in use at one moment, and which of them a case gets."""

from collections.abc import Callable, Sequence
from functools import cached_property

from trocar.store.cases import Case
from trocar.store.catalogue import Catalogue
from trocar.store.procedures import Procedures
from trocar.training import Model

PROCEDURE_TASK = "phases"  # each procedure has its own model for it; other tasks have one for all


class ActiveModels(dict[str, Model]):
    """By task, the active model; for phases, which have one a procedure, only the newest."""

    def __init__(
        self, models: Sequence[Model], catalogue: Catalogue, procedures: Callable[[], Procedures]
    ) -> None:
        super().__init__({model.task: model for model in reversed(models)})
        # Search comes first, since its encoder is the one that every frame goes through.
        self.every = sorted(models, key=lambda model: model.task != "search")
        self._catalogue, self._read_procedures = catalogue, procedures

    @cached_property
    def procedures(self) -> Procedures:
        return self._read_procedures()

    @cached_property
    def waiting(self) -> set[int]:
        """The ids of the cases that their procedure's model has yet to be applied to."""
        rows = self._catalogue.query(
            "SELECT case_id, model_id FROM case_models WHERE NOT has_results"
        )
        ids = {model.id for model in self.every}
        return {
            case_id
            for case_id, model_id in rows
            if model_id in ids and self.procedures.model_id_of(case_id) == model_id
        }

    def of_task(self, task: str) -> list[Model]:
        return [model for model in self.every if model.task == task]

    def with_id(self, model_id: str | None) -> Model | None:
        return next((model for model in self.every if model.id == model_id), None)

    def model_for(self, case: Case, task: str) -> Model | None:
        """The model whose results a case has for a task. An untaught procedure has no phases."""
        if task != PROCEDURE_TASK or task not in self:
            return self.get(task)
        return None if case.id in self.waiting else self.own_model(case)

    def own_model(self, case: Case) -> Model | None:
        """The phase model of a case's procedure, whether or not it has been applied yet."""
        return self.with_id(self.procedures.model_id_of(case.id))

    def needed_by(self, case: Case) -> list[Model]:
        """The models whose results a case should have."""
        own = self.own_model(case) if PROCEDURE_TASK in self else None
        return list(dict.fromkeys([*for_every_case(self.every), *filter(None, [own])]))


def for_every_case(models: Sequence[Model]) -> list[Model]:
    """All but the phase models that would have frames encoded for themselves alone."""
    shared = {model.encoder.id for model in models if model.task != PROCEDURE_TASK}
    return [model for model in models if model.encoder.id in shared]
