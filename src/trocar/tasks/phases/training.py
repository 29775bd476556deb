"""Training a phase model, by any recipe."""

from collections.abc import Mapping, Sequence

from trocar.tasks.phases.recipe import trainer
from trocar.training import Model, Operation, Workshop
from trocar.training.rate_notes import rate_notes
from trocar.training.targets import labels_to_learn, labels_with_frames


def train(
    operations: Sequence[Operation],
    workshop: Workshop,
    *,
    recipe: str = "default",
    settings: Mapping[str, str] | None = None,
) -> Model:
    """A model learnt from the operations that have phase labels."""
    fit = trainer(recipe).fit
    labelled = list(filter(labels_with_frames, operations))
    labels = labels_to_learn(labelled)
    fitted = fit(labelled, workshop, labels=labels, settings=settings or {})
    about = {"labels": labels, "estimate": None, **fitted.about}
    about["notes"] = [*rate_notes(labelled, workshop.rate_hz), *about.get("notes", [])]
    return Model("phases", recipe, fitted.encoder, workshop.rate_hz, about, fitted.files)
