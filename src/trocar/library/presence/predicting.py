"""The predictors of presence that are in use: the trained model's parts, and the tags."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from trocar.library.presence.detectors import TagDetector, detector_of, marked_cases
from trocar.library.presence.reach import procedures_of, taught_on
from trocar.store import Case, Store
from trocar.store.active_models import ActiveModels
from trocar.store.procedures import Procedure
from trocar.tasks.presence import PRESENCE
from trocar.tasks.presence.metadata import parts_of, results_name
from trocar.tasks.presence.spans import to_spans
from trocar.timeline import Span
from trocar.training import Model
from trocar.training.judged import TAG_TRACK


class Prediction(NamedTuple):
    """Where a model finds one label in one case."""

    track: str
    label: str
    is_listed: bool  # whole tracks have judged it, so it is not predicted over them
    spans: Sequence[Span]


@dataclass(frozen=True)
class Predictor:
    id: str  # of all that its predictions follow from
    taught: Sequence[Procedure | None]
    predict: Callable[[Case], list[Prediction]] = field(compare=False)


def predictors(store: Store, models: ActiveModels) -> list[Predictor]:
    found = []
    if model := models.get(PRESENCE.name):
        for number, part in enumerate(parts_of(model)):
            taught = taught_on(models.procedures, part.procedure, part.phases)
            predict = partial(_from_model, store, model, number)
            found.append(Predictor(f"{model.id} {number}", [taught], predict))
    for name, case_ids in marked_cases(store).items():
        if tag := detector_of(store, name, models["search"]):
            marked_in = procedures_of(models.procedures, case_ids)
            predict = partial(_from_tag, store, tag, name)
            found.append(Predictor(f"{tag.id} {name}", marked_in, predict))
    return found


def _from_model(store: Store, model: Model, number: int, case: Case) -> list[Prediction]:
    heads = parts_of(model)[number].heads
    results = store.files(case).results(
        model, *(results_name(number, at) for at in range(len(heads)))
    )
    return [
        Prediction(head.track, head.label, head.is_listed, to_spans(rows, head.label))
        for head, rows in zip(heads, results.values(), strict=True)
    ]


def _from_tag(store: Store, tag: TagDetector, name: str, case: Case) -> list[Prediction]:
    return [Prediction(TAG_TRACK, name, False, to_spans(tag.spans(store, case), name))]
