"""Training a phase model, by any recipe."""

from collections.abc import Mapping, Sequence

from trocar.errors import UsageError
from trocar.learning import Model, Operation, Workshop
from trocar.learning.rate_notes import rate_notes
from trocar.learning.targets import labels_with_frames
from trocar.phases.recipe import trainer


def train(
    operations: Sequence[Operation],
    workshop: Workshop,
    *,
    recipe: str = "default",
    settings: Mapping[str, str] | None = None,
) -> Model:
    """A model learnt from the operations that have phase labels."""
    fit = trainer(recipe).fit
    shown = {operation: labels_with_frames(operation) for operation in operations}
    labelled = [operation for operation in operations if shown[operation]]
    labels = list(dict.fromkeys(label for operation in labelled for label in shown[operation]))
    if len(labels) < 2:
        found = f"only {labels[0]!r}" if labels else "none"
        raise UsageError(
            f"training needs frames of two phases or more, and the labels give {found}: "
            "add some with `trocar labels import`"
        )
    fitted = fit(labelled, workshop, labels=labels, settings=settings or {})
    about = {"labels": labels, "estimate": None, **fitted.about}
    about["notes"] = [*rate_notes(labelled, workshop.rate_hz), *about.get("notes", [])]
    return Model("phases", recipe, fitted.encoder, workshop.rate_hz, about, fitted.files)
