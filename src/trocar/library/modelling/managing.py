"""Listing, switching, exporting and importing models, and changing the library's rate."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from trocar.errors import InputError, LibraryError, Message, UsageError
from trocar.files import scratch_folder
from trocar.library.arguments import PathLike, checked_rate
from trocar.library.audit.events import record
from trocar.library.deriving import explaining_full_disk, try_out
from trocar.library.intake.batch import catch_up
from trocar.library.modelling.stand_ins import note_stand_ins, write_stand_ins
from trocar.library.modelling.switching import switch
from trocar.library.privacy.hiding import learn_outside
from trocar.library.recordings import missing_recording
from trocar.library.workers import open_workers
from trocar.progress import Progress, silent
from trocar.store import Store, training_sets
from trocar.store.models import ModelEntry
from trocar.store.scratch import scratch
from trocar.tasks.registry import TASKS
from trocar.tasks.search import stock_model
from trocar.training import Model
from trocar.training.model_file import read_model, write_model


@dataclass(frozen=True, slots=True)
class ModelSummary(ModelEntry):
    recipe: str  # or "damaged", when its files cannot be read
    encoder: str = ""
    rate_hz: float = 0.0
    labels: list[str] = field(default_factory=list)
    estimate: Mapping[str, Any] | None = None  # in percent, from operations that training held out
    notes: list[str] = field(default_factory=list)


def models(store: Store) -> list[ModelSummary]:
    """Every model that the library has had, oldest first."""
    return [_summary(store, entry) for entry in store.models.entries()]


def use_model(
    store: Store, model: str | int, *, cluster: str | None = None, progress: Progress = silent
) -> ModelSummary:
    """Switch to a model, named by its number or id, once every case has its results."""
    with store.models_lock():
        chosen = store.models.load(model_entry(store, model).id)
        switch_to(store, [chosen], cluster=cluster, progress=progress)
    return _summary(store, model_entry(store, chosen.id))


def export_model(store: Store, model: str | int, file: PathLike) -> None:
    """Write a model to hand on: one named by number or id, or the active one of a task."""
    if not (folder := Path(file).parent).is_dir():
        raise UsageError(f"there is no folder {folder} to write the model in")
    model_id = model_entry(store, model).id
    write_model(store.models.load(model_id), Path(file))
    record(store, "export", "exported a model", cases=training_sets.cases_of(store, model_id))


def import_model(
    store: Store, file: PathLike, *, cluster: str | None = None, progress: Progress = silent
) -> ModelSummary:
    """Take in an exported model, and switch to it."""
    if not Path(file).is_file():
        raise InputError(f"{file}: there is no such file")
    with scratch(store.folder) if store.exists else scratch_folder() as folder:
        known = store.models.encoders() if store.exists else {}
        model = read_model(Path(file), scratch=folder, tasks=TASKS, known=known)
        try:
            try_out(model)
        except Exception as error:  # whatever a stranger's networks do wrong
            raise InputError(f"{file}: the model does not run: {error}") from error
        if not store.exists:
            raise UsageError(
                f"there is no library at {store.folder}",
                code="no_library_for_model",
                rate_hz=f"{model.rate_hz:g}",
            )
        with store.models_lock(), explaining_full_disk(store.folder):
            saved = store.models.save(model, origin="imported")
            switch_to(store, [saved], cluster=cluster, progress=progress)
    return _summary(store, model_entry(store, saved.id))


def remove_model(store: Store, model: str | int) -> None:
    """Erase a model that is not in use, named by its number or id."""
    with store.models_lock():
        entry = model_entry(store, model)
        if entry.active:
            raise UsageError(f"model {entry.number} is in use; switch to another first")
        store.models.delete(entry)
        store.models.erase_unused()


def resample(
    store: Store, rate_hz: float, *, cluster: str | None = None, progress: Progress = silent
) -> list[str]:
    """Index every recording again at another rate. Labels, fields and models are kept.

    Returns the cases whose recordings are away. They keep their frames until `check` finds
    the recordings back.
    """
    rate_hz = checked_rate(rate_hz)
    with store.models_lock(), explaining_full_disk(store.folder):
        if rate_hz == store.rate_hz:
            return []
        catch_up(store, cluster=cluster, progress=progress)
        away = []
        for case in store.cases:
            if is_away := bool(missing_recording(store.cases.sources(case))):
                write_stand_ins(store, case, rate_hz=rate_hz)
                away.append(case.name)
            note_stand_ins(store, replace(case, rate_hz=rate_hz), is_away)
        new = []
        if (search := store.models.active()["search"]).recipe == "stock":
            at_new_rate = stock_model(search.encoder, rate_hz)
            new.append(store.models.save(at_new_rate, origin="stock"))
        switch_to(store, new, rate_hz=rate_hz, cluster=cluster, progress=progress)
        learn_outside(store, progress=progress)
    return away


def switch_to(
    store: Store,
    new: Sequence[Model],
    *,
    rate_hz: float | None = None,
    cluster: str | None,
    progress: Progress,
) -> None:
    with explaining_full_disk(store.folder), open_workers(store, cluster) as workers:
        switch(store, new, rate_hz=rate_hz or store.rate_hz, workers=workers, progress=progress)


def model_entry(store: Store, name: str | int) -> ModelEntry:
    entries = store.models.entries()
    found = [entry for entry in entries if str(name) in (str(entry.number), entry.id)]
    found = found or [entry for entry in entries if entry.active and name == entry.task]
    if len(found) > 1:
        listed = ", ".join(f"{one.number} ({_summary(store, one).procedure})" for one in found)
        raise UsageError(f"each procedure has its own model for {name}; choose from {listed}")
    if not found:
        raise UsageError(f"there is no model {name!r}", code="no_such_model")
    return found[0]


def _summary(store: Store, entry: ModelEntry) -> ModelSummary:
    if (model := store.models.sound(entry.id)) is None:
        return ModelSummary(**asdict(entry), recipe="damaged")
    if entry.active and entry.procedure is not None:
        with suppress(LibraryError):  # the model for search is damaged
            served = (
                one for one in store.models.active().procedures.all if one.model_id == entry.id
            )
            entry = replace(entry, procedure=next((one.name for one in served), entry.procedure))
    notes = list(model.metadata.notes)
    if entry.origin != "stock" and model.rate_hz != store.rate_hz:
        notes.append(
            Message(
                f"It was trained at {model.rate_hz:g} Hz, and the library is at {store.rate_hz:g} "
                "Hz.",
                code="model_rate_differs",
            )
        )
    return ModelSummary(
        **asdict(entry),
        recipe=model.recipe,
        encoder=model.encoder.architecture,
        rate_hz=model.rate_hz,
        labels=list(dict.fromkeys(model.metadata.labels)),
        estimate=model.metadata.estimate,
        notes=notes,
    )
