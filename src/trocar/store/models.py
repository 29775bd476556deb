"""The library's models and the encoders that they rest on."""

import json
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from trocar.encoder import Encoder
from trocar.errors import LibraryError
from trocar.files import atomically, erase
from trocar.learning import Model, Task, Tuned
from trocar.store.catalogue import Catalogue

MANIFEST = "manifest.json"

Origin = Literal["stock", "trained", "imported"]


@dataclass(frozen=True, slots=True)
class ModelEntry:
    number: int
    id: str
    task: Task
    origin: Origin
    saved_at: str
    active: bool


class Models:
    def __init__(self, catalogue: Catalogue, library_folder: Path) -> None:
        self._catalogue = catalogue
        self._models_folder = library_folder / "models"
        self._encoders_folder = library_folder / "encoders"
        # Both are named after their content, so what was read once stays true.
        self._models: dict[str, Model] = {}
        self._encoders: dict[str, Encoder] = {}

    def entries(self) -> list[ModelEntry]:
        query = "SELECT number, id, task, origin, saved_at, active FROM models ORDER BY number"
        rows = self._catalogue.query(query)
        return [replace(ModelEntry(*row), active=bool(row["active"])) for row in rows]

    def active(self) -> dict[Task, Model]:
        """The model that serves each task. There is always one for search."""
        return {entry.task: self.load(entry.id) for entry in self.entries() if entry.active}

    def load(self, model_id: str) -> Model:
        if (model := self.sound(model_id)) is None:
            raise LibraryError(
                f"the model in {self._models_folder / model_id} is damaged. Train or import one "
                f"in its place, then `trocar models remove {model_id}`"
            )
        return model

    def sound(self, model_id: str) -> Model | None:
        """The model, unless its files are missing or damaged."""
        if model_id not in self._models:
            folder = self._models_folder / model_id
            try:
                manifest = json.loads((folder / MANIFEST).read_bytes())
                files = {name: (folder / name).read_bytes() for name in manifest["files"]}
                encoder = self.encoder(manifest["encoder"])
                model = Model(**manifest | {"encoder": encoder, "files": files})
            except (FileNotFoundError, ValueError, KeyError, TypeError):
                return None
            if model.id != model_id:
                return None
            self._models[model_id] = model
        return self._models[model_id]

    def encoders(self) -> dict[str, Encoder]:
        """By id, those that a model or the next training rests on."""
        models = filter(None, (self.sound(entry.id) for entry in self.entries()))
        users: list[Model | Tuned] = [*models, *self.tuned_encoders.values()]
        return {one.id: one for one in [self.stock_encoder, *(user.encoder for user in users)]}

    def save(self, model: Model, *, origin: Origin) -> Model:
        """Keep a model and its encoder, not yet active."""
        self._save_encoder(model.encoder)
        self._models_folder.mkdir(exist_ok=True)
        folder = self._models_folder / model.id
        if not self.sound(model.id):
            erase(folder)
        with atomically(folder) as draft:
            draft.mkdir()
            for name, data in {
                **model.files,
                MANIFEST: json.dumps(model.manifest).encode(),
            }.items():
                (draft / name).write_bytes(data)
        with self._catalogue.writing() as db:
            db.execute(
                "INSERT INTO models (id, task, origin) SELECT :id, :task, :origin"
                " WHERE NOT EXISTS (SELECT 1 FROM models WHERE id = :id)",
                {"id": model.id, "task": model.task, "origin": origin},
            )
        return self.load(model.id)

    def activate(self, models: Iterable[Model]) -> None:
        with self._catalogue.writing() as db:
            for model in models:
                db.execute("UPDATE models SET active = 0 WHERE task = ?", [model.task])
                db.execute("UPDATE models SET active = 1 WHERE id = ?", [model.id])

    def delete(self, entry: ModelEntry) -> None:
        with self._catalogue.writing() as db:
            db.execute("DELETE FROM models WHERE id = ?", [entry.id])

    def encoder(self, encoder_id: str) -> Encoder:
        if encoder_id not in self._encoders:
            self._encoders[encoder_id] = Encoder(self._encoders_folder / encoder_id)
        return self._encoders[encoder_id]

    def _save_encoder(self, encoder: Encoder) -> None:
        """Copy an encoder in, so that the library needs nothing outside its folder."""
        folder = self._encoders_folder / encoder.id
        if not folder.is_dir():
            self._encoders_folder.mkdir(exist_ok=True)
            with atomically(folder) as draft:
                shutil.copytree(encoder.folder, draft)

    @property
    def stock_encoder(self) -> Encoder:
        return self.encoder(self._catalogue.setting("stock_encoder"))

    @property
    def tuned_encoders(self) -> dict[str, Tuned]:
        """What the last full training tuned, by role. A quick refit starts from these."""
        return {
            role: Tuned(self.encoder(encoder_id), frozenset(seen))
            for role, (encoder_id, seen) in self._catalogue.setting("tuned_encoders", {}).items()
        }

    def keep_tuned_encoders(self, by_role: Mapping[str, Tuned]) -> None:
        for tuned in by_role.values():
            self._save_encoder(tuned.encoder)
        kept = {role: (tuned.encoder.id, sorted(tuned.seen)) for role, tuned in by_role.items()}
        self._catalogue.set_setting("tuned_encoders", kept)

    def erase_unused(self) -> None:
        """The folders of deleted models, and the encoders that nothing rests on."""
        used = {self._models_folder / entry.id for entry in self.entries()}
        used.update(encoder.folder for encoder in self.encoders().values())
        for folder in {*self._models_folder.iterdir(), *self._encoders_folder.iterdir()} - used:
            erase(folder)
