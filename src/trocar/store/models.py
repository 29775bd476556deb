"""The library's models, on disk and in the catalogue."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from trocar.encoder import Encoder
from trocar.errors import LibraryError
from trocar.files import atomically, erase
from trocar.labels.names import name_key
from trocar.store.active_models import PROCEDURE_TASK, ActiveModels
from trocar.store.catalogue import Catalogue
from trocar.store.encoders import Encoders, state_of
from trocar.store.procedures import Procedures, Taught, free_name
from trocar.training import Model
from trocar.training.model import Metadata

MANIFEST = "manifest.json"

Origin = Literal["stock", "trained", "imported"]


@dataclass(frozen=True, slots=True)
class ModelEntry:
    """A model's row in the catalogue."""

    number: int
    id: str
    task: str
    origin: Origin
    saved_at: str
    active: bool
    procedure: str | None = field(default=None, kw_only=True)  # a phase model's, when it was saved
    renamed: dict[str, str] = field(default_factory=dict, kw_only=True, hash=False)  # see `Model`
    replaced: str | None = field(default=None, kw_only=True)  # the id in use when it was trained


class Models:
    """Saves, loads and activates models, and checks their files against their ids."""

    def __init__(self, catalogue: Catalogue, encoders: Encoders, library_folder: Path) -> None:
        self._catalogue, self._encoders = catalogue, encoders
        self._models_folder = library_folder / "models"
        # A model is named after its content, so is read again only if its files change.
        self._models: dict[str, tuple[object, Model | None]] = {}
        self._procedures: tuple[object, Procedures] | None = None

    def entries(self) -> list[ModelEntry]:
        columns = "number, id, task, origin, saved_at, active, procedure, renamed, replaced"
        rows = self._catalogue.query(f"SELECT {columns} FROM models ORDER BY number")
        return [
            replace(
                ModelEntry(**row), active=bool(row["active"]), renamed=json.loads(row["renamed"])
            )
            for row in rows
        ]

    def phase_models(self) -> list[Model]:
        """The undamaged ones, in use or not."""
        ids = (entry.id for entry in self.entries() if entry.task == PROCEDURE_TASK)
        return list(filter(None, map(self.sound, ids)))

    def rename_phases(self, phases: Collection[str], *, to: str) -> None:
        """Have every phase model give these phases another name."""
        for model in self.phase_models():
            names = zip(model.read(Metadata).labels, model.metadata.labels, strict=True)
            now = {taught: to if name in phases else name for taught, name in names}
            self.set_renamed(model.id, {key: name for key, name in now.items() if key != name})

    def set_renamed(self, model_id: str, renamed: Mapping[str, str]) -> None:
        query = "UPDATE models SET renamed = ? WHERE id = ?"
        self._catalogue.execute(query, [json.dumps(renamed), model_id])

    def set_replaced(self, model_id: str, replaced: str | None) -> None:
        query = "UPDATE models SET replaced = :old WHERE id = :new AND id IS NOT :old"
        self._catalogue.execute(query, {"new": model_id, "old": replaced or None})

    def active(self) -> ActiveModels:
        """The models in use. There is always one for search, or this raises.

        Any other model that is damaged is left out, so that the library works on without it.
        """
        return self.with_new([])

    def with_new(self, new: Sequence[Model]) -> ActiveModels:
        """The models that would be in use, were these saved ones activated."""
        entries = {entry.id: entry for entry in reversed(self.entries())}
        replaced = {model.task for model in new} - {PROCEDURE_TASK}
        old = [one for one in entries.values() if one.active and one.task not in replaced]
        ids = dict.fromkeys([one.id for one in new] + [one.id for one in old])
        sound = {key: self._sound(key, entries[key].renamed) for key in ids}
        search_id = next(key for key in ids if entries[key].task == "search")
        search = sound[search_id] or self.load(search_id)  # which raises
        models = [
            model
            for model in filter(None, sound.values())
            if model.encoder is search.encoder or self._encoders.runs(model.encoder)
        ]
        taught = [_taught(one, entries[one.id]) for one in models if one.task == PROCEDURE_TASK]
        if new:
            serving = {one.model_id for one in self._procedures_with(taught).all}
            taught = [one for one in taught if one.model_id in serving]
            models = [one for one in models if one.task != PROCEDURE_TASK or one.id in serving]
        return ActiveModels(models, self._catalogue, partial(self._procedures_with, taught))

    def _procedures_with(self, taught: Sequence[Taught]) -> Procedures:
        key = self._catalogue.changed_since(None)[0], list(taught)
        if (kept := self._procedures) is None or kept[0] != key:
            kept = key, Procedures.read(self._catalogue, taught)
            if not self._catalogue.is_writing:
                self._procedures = kept
        return kept[1]

    def usable(self) -> list[Model]:
        """The active models that can be run as they are."""
        models = (self.sound(entry.id) for entry in self.entries() if entry.active)
        return [model for model in models if model and self._encoders.runs(model.encoder)]

    def can_index(self) -> bool:
        """Whether new recordings can be encoded, and looked at for out-of-body views."""
        is_served = any(model.task == "search" for model in self.usable())
        return is_served and self._encoders.are_own_whole()

    def load(self, model_id: str) -> Model:
        if (model := self.sound(model_id)) is None:
            raise LibraryError(
                f"the model in {self._models_folder / model_id} is damaged. Train or import one "
                "in its place",
                code="model_damaged",
                model=model_id,
            )
        return model

    def sound(self, model_id: str) -> Model | None:
        """The model, unless its files are missing or damaged."""
        rows = self._catalogue.query("SELECT renamed FROM models WHERE id = ?", [model_id])
        return self._sound(model_id, json.loads(rows[0][0]) if rows else {})

    def _sound(self, model_id: str, renamed: dict[str, str]) -> Model | None:
        folder = self._models_folder / model_id
        state = state_of(folder), renamed
        if (known := self._models.get(model_id)) and known[0] == state:
            return known[1]
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            files = {name: (folder / name).read_bytes() for name in manifest["files"]}
            encoder = self._encoders.load(manifest["encoder"])
            model = Model(**manifest | {"encoder": encoder, "files": files, "renamed": renamed})
            is_sound = model.id == model_id
        except (LibraryError, OSError, ValueError, KeyError, TypeError):
            return None
        self._models[model_id] = state, model if is_sound else None
        return model if is_sound else None

    def encoders(self) -> dict[str, Encoder]:
        """The undamaged encoders that a model or the next training needs, by id."""
        models = filter(None, (self.sound(entry.id) for entry in self.entries()))
        needed = [*(model.encoder for model in models), *self._encoders.kept_for_training()]
        return {encoder.id: encoder for encoder in needed}

    def save(self, model: Model, *, origin: Origin, procedure: str | None = None) -> Model:
        """Keep a model and its encoder, not yet active. A phase model knows its own `procedure`."""
        if model.task == PROCEDURE_TASK and procedure is None:
            procedure = self._name_for(model)
        self._encoders.save(model.encoder)
        self._models_folder.mkdir(exist_ok=True)
        folder = self._models_folder / model.id
        if not self.sound(model.id):
            erase(folder)
        with atomically(folder) as draft:
            draft.mkdir()
            (draft / MANIFEST).write_bytes(json.dumps(model.manifest).encode())
            for name, data in model.files.items():
                (draft / name).write_bytes(data)
        with self._catalogue.writing() as db:
            db.execute(
                "INSERT INTO models (id, task, origin, procedure)"
                " SELECT :id, :task, :origin, :procedure"
                " WHERE NOT EXISTS (SELECT 1 FROM models WHERE id = :id)",
                {"id": model.id, "task": model.task, "origin": origin, "procedure": procedure},
            )
        return self.load(model.id)

    def _name_for(self, model: Model) -> str:
        """Another library's "Procedure 1" is not this one's."""
        if "procedure" not in model.about:
            return ""
        if model.procedure.is_named:
            return model.procedure.name
        taken = [entry.procedure or "" for entry in self.entries()]
        with suppress(LibraryError):
            taken += [one.name for one in self.active().procedures.all]
        return free_name(taken)

    def activate(self, models: Sequence[Model]) -> None:
        """Put saved models in use, in place of those of the same task and procedure."""
        with self._catalogue.writing() as db:
            entries, in_use = self.entries(), {model.id for model in self.with_new(models).every}
            new = [entry for entry in entries if entry.id in {model.id for model in models}]
            usable = {model.id for model in self.usable()}
            for entry in entries:  # a damaged one stays until another takes its place
                if entry.active and entry.id not in usable:
                    places = (one.procedure for one in new if one.task == entry.task)
                    if not any(not entry.procedure or entry.procedure == one for one in places):
                        in_use.add(entry.id)
            db.executemany(
                "UPDATE models SET active = ? WHERE id = ?",
                [(entry.id in in_use, entry.id) for entry in entries],
            )

    def delete(self, entry: ModelEntry) -> None:
        with self._catalogue.writing() as db:
            db.execute("DELETE FROM models WHERE id = ?", [entry.id])

    def erase_unused(self) -> None:
        """Erase the folders of deleted models, and the encoders that nothing needs."""
        used = {self._models_folder / entry.id for entry in self.entries()}
        for folder in set(self._models_folder.iterdir()) - used:
            erase(folder)
        self._encoders.erase_all_but(self.encoders())


def _taught(model: Model, entry: ModelEntry) -> Taught:
    return Taught(
        model.id,
        entry.procedure or "",
        frozenset(map(name_key, model.metadata.labels)),
        is_named=model.procedure.is_named if "procedure" in model.about else bool(entry.procedure),
        is_of_one_procedure="procedure" in model.about,
    )
