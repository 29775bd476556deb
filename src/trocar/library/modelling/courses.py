"""Dividing the labelled operations by procedure, each of which is taught on its own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from trocar.errors import LibraryError, Message, UsageError
from trocar.library import recognising
from trocar.progress import Progress
from trocar.store import Store
from trocar.store.procedures import Procedure, Procedures
from trocar.training import Model, Operation
from trocar.training.model import ProcedureName
from trocar.training.targets import labels_to_learn


@dataclass(frozen=True)
class Course:
    """What one procedure's phase model is taught from."""

    procedure: Procedure
    operations: Sequence[Operation]
    model: Model | None  # the one in use
    is_leading: bool = False  # whether search shares its encoder


def courses_of(
    store: Store,
    operations: Sequence[Operation],
    *,
    only: str | None = None,
    on_note: Callable[[str], None] = lambda note: None,
) -> list[Course]:
    """A course for each procedure with enough labels, or for `only` one. The leading one is first.

    If none has enough, the one course that is returned says so when it is trained.
    """
    procedures, search, models = Procedures.read(store.catalogue, []), None, {}
    with suppress(LibraryError):  # a damaged model for search can be trained anew
        active = store.models.active()
        procedures, search = active.procedures, active["search"]
        models = {model.id: model for model in active.every}
    ids = {key: case_id for case_id, key in store.cases.fingerprints().items()}
    every = [
        Course(one, own, models.get(one.model_id or ""))
        for one in procedures.all
        if (own := [op for op in operations if op.phases and ids.get(op.key) in one.case_ids])
    ]
    every.sort(key=lambda course: -sum(len(op.times_s) for op in course.operations))
    asked = procedures.named(only) if only is not None else None
    wanted = [course for course in every if asked in (None, course.procedure)]
    if not (chosen := list(filter(_is_teachable, wanted))):
        return wanted[:1] or [Course(asked or Procedure("", False), [], None)]
    for course in (course for course in wanted if course not in chosen):
        text = f"{course.procedure.name} is left out, since it has only one phase labelled."
        on_note(Message(text, code="needs_labels"))
    # The lead stays where it is, since moving it has the whole library encoded again.
    sharing = (
        course
        for course in every
        if course.model and search and course.model.encoder.id == search.encoder.id
    )
    leading = next(filter(_is_teachable, sharing), chosen[0])
    chosen.sort(key=lambda course: course is not leading)
    return [replace(course, is_leading=course is leading) for course in chosen]


def taught(store: Store, model: Model, course: Course) -> Model:
    """A phase model with its procedure's name, and the means to recognise that procedure."""
    name = ProcedureName(course.procedure.name, course.procedure.is_named)
    named = replace(model, about={**model.about, "procedure": asdict(name)})
    return recognising.with_recogniser(store, named, course.operations)


def named_progress(progress: Progress, name: str) -> Progress:
    return lambda stage, done, total: progress(f"{name}: {stage}", done, total)


def _is_teachable(course: Course) -> bool:
    try:
        labels_to_learn(course.operations)
    except UsageError:
        return False
    return True
