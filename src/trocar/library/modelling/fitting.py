"""Fitting the models of one training: one for each procedure, and one for each other task."""

from collections.abc import Sequence
from dataclasses import replace

from trocar.encoder import Encoder
from trocar.errors import UsageError
from trocar.library.modelling.courses import Course, named_progress, taught
from trocar.store import Store
from trocar.store.active_models import PROCEDURE_TASK
from trocar.tasks.registry import TASKS
from trocar.tasks.search import stock_model
from trocar.tasks.trainer import Trainer
from trocar.training import Model, Operation, Run, TunedEncoder, TunedEncoders


class Fitting:
    """The models of one call to `train`, and the tunings that they were built on."""

    def __init__(
        self,
        store: Store,
        run: Run,
        examples: Sequence[Operation],
        courses: Sequence[Course],
        *,
        quick: bool,
    ) -> None:
        self._store, self._run, self._quick = store, run, quick
        self._examples, self._courses = examples, courses
        self._stock = TunedEncoders(TunedEncoder(run.stock))
        self._earlier = {tuning.final.encoder.id: tuning for tuning in store.encoders.tunings()}
        self._shared = store.encoders.shared_tuning
        self._others: list[TunedEncoders] = []
        self._new: list[Model] = []
        self.replaced: dict[str, str] = {}  # by a new model's id, that of the one before it
        self.shared_encoder: Encoder | None = None  # of the first model that search should follow

    def fit(self, task: str, trainer: Trainer, *, tune_final: bool) -> None:
        if task != PROCEDURE_TASK:
            leading = next((one.operations for one in self._courses if one.is_leading), [])
            self._shared = self._tuned(trainer, leading, self._shared, self._run, final=tune_final)
            self._add(self._trained(trainer, self._examples, self._shared, self._run))
            return
        for course in self._courses:
            if not (tune_final or course.is_leading):
                continue
            run = self._run
            if len(self._courses) > 1:
                run = replace(run, progress=named_progress(run.progress, course.procedure.name))
            own = self._earlier.get(course.model.encoder.id) if course.model else None
            earlier = self._shared if course.is_leading else own
            if self._quick and earlier is None and self._is_tuned(course.model):
                raise UsageError(
                    f"the model for {course.procedure.name} lacks what a quick refit needs",
                    code="needs_full_training",
                )
            tuning = self._tuned(trainer, course.operations, earlier, run, final=tune_final)
            model = self._trained(trainer, course.operations, tuning, run)
            self._add(taught(self._store, model, course), course)
            if course.is_leading:
                self._shared = tuning
            else:
                self._others.append(tuning)

    def follow(self, model: Model, encoder: Encoder) -> None:
        """Make a model again, on the shared encoder."""
        if model.recipe == "stock":
            self._add(stock_model(encoder, self._run.rate_hz))
        else:
            self.fit(model.task, Trainer.like(TASKS[model.task], model), tune_final=False)

    def save(self) -> list[Model]:
        models = self._store.models
        saved = [
            models.save(
                model,
                origin="stock" if model.recipe == "stock" else "trained",
                procedure=model.procedure.name or None,
            )
            for model in self._new
        ]
        in_use = {model.encoder.id for model in models.with_new(saved).every}
        tunings = self._earlier | {tuning.final.encoder.id: tuning for tuning in self._others}
        if self._shared is self._stock:
            self._shared = None
        tunings.pop(self._shared.final.encoder.id if self._shared else "", None)
        others = [tunings[key] for key in tunings if key in in_use]
        self._store.encoders.keep_tunings(self._shared, others)
        return saved

    def _is_tuned(self, model: Model | None) -> bool:
        """Whether a refit on the stock encoder would lose what this library's training had won."""
        own = {entry.id for entry in self._store.models.entries() if entry.origin == "trained"}
        if model is None or model.id not in own:
            return False
        return model.recipe == "default" and model.encoder.id != self._run.stock.id

    def _tuned(
        self,
        trainer: Trainer,
        operations: Sequence[Operation],
        earlier: TunedEncoders | None,
        run: Run,
        *,
        final: bool,
    ) -> TunedEncoders:
        earlier = earlier or self._stock
        return earlier if self._quick else trainer.tune(operations, earlier, run, final=final)

    def _trained(
        self, trainer: Trainer, operations: Sequence[Operation], tuning: TunedEncoders, run: Run
    ) -> Model:
        return (trainer.refit if self._quick else trainer.train)(operations, tuning, run)

    def _add(self, model: Model, course: Course | None = None) -> None:
        self._new.append(model)
        if course is None or course.is_leading:
            self.shared_encoder = self.shared_encoder or model.encoder
        serving = (e for e in self._store.models.entries() if e.active and e.task == model.task)
        old = course.model if course else next(serving, None)
        self.replaced[model.id] = old.id if old else ""
