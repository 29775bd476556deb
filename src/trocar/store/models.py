"""The library's models and their encoders, on disk and in the catalogue."""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from trocar.encoder import Encoder
from trocar.encoder.saved import GRAPH_FILE
from trocar.errors import LibraryError
from trocar.files import atomically, erase
from trocar.store.cases import Case
from trocar.store.catalogue import Catalogue
from trocar.training import Model, TunedEncoder, TunedEncoders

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


class ActiveModels(dict[str, Model]):
    """The active models at one moment, by task."""

    def model_for(self, case: Case, task: str) -> Model | None:
        """The model whose results a case has for a task. So far, every case has the same one."""
        return self.get(task)


class Models:
    """Saves, loads and activates models, and checks their files against their ids."""

    def __init__(self, catalogue: Catalogue, library_folder: Path) -> None:
        self._catalogue = catalogue
        self._models_folder = library_folder / "models"
        self._encoders_folder = library_folder / "encoders"
        # Both are named after their content, so are read again only if their files change.
        self._models: dict[str, tuple[object, Model | None]] = {}
        self._graphs: dict[str, tuple[object, bool]] = {}
        self._encoders: dict[str, Encoder] = {}

    def entries(self) -> list[ModelEntry]:
        query = "SELECT number, id, task, origin, saved_at, active FROM models ORDER BY number"
        rows = self._catalogue.query(query)
        return [replace(ModelEntry(*row), active=bool(row["active"])) for row in rows]

    def active(self) -> ActiveModels:
        """The model that serves each task. There is always one for search, or this raises.

        Any other task whose model is damaged has none, so that the library works on without it.
        """
        serving = {entry.task: entry.id for entry in self.entries() if entry.active}
        search = self.load(serving["search"])
        models = {task: self.sound(model_id) for task, model_id in serving.items()}
        return ActiveModels(
            (task, model)
            for task, model in models.items()
            if model and (model.encoder is search.encoder or self._runs(model.encoder))
        )

    def usable(self) -> list[Model]:
        """The active models that can be run as they are."""
        models = (self.sound(entry.id) for entry in self.entries() if entry.active)
        return [model for model in models if model and self._runs(model.encoder)]

    def can_index(self) -> bool:
        """Whether new recordings can be encoded, and looked at for out-of-body views."""
        is_served = any(model.task == "search" for model in self.usable())
        return is_served and self._is_whole(self._catalogue.setting("stock_encoder"))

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
        folder = self._models_folder / model_id
        state = _state_of(folder)
        if (known := self._models.get(model_id)) and known[0] == state:
            return known[1]
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            files = {name: (folder / name).read_bytes() for name in manifest["files"]}
            encoder = self.encoder(manifest["encoder"])
            model = Model(**manifest | {"encoder": encoder, "files": files})
            is_sound = model.id == model_id
        except (LibraryError, OSError, ValueError, KeyError, TypeError):
            return None
        self._models[model_id] = state, model if is_sound else None
        return model if is_sound else None

    def _runs(self, encoder: Encoder) -> bool:
        """Whether the graph that encodes frames is as it was saved."""
        state = _state_of(encoder.folder)
        if (known := self._graphs.get(encoder.id)) is None or known[0] != state:
            known = self._graphs[encoder.id] = state, GRAPH_FILE not in encoder.damaged_files()
        return known[1]

    def encoders(self) -> dict[str, Encoder]:
        """The undamaged encoders that a model or the next training needs, by id."""
        models = filter(None, (self.sound(entry.id) for entry in self.entries()))
        users: list[Model | TunedEncoder] = [*models, *(self.tuned_encoders or ())]
        found = {user.encoder.id: user.encoder for user in users}
        with suppress(LibraryError):
            found[self.stock_encoder.id] = self.stock_encoder
        return found

    def save(self, model: Model, *, origin: Origin) -> Model:
        """Keep a model and its encoder, not yet active."""
        self._save_encoder(model.encoder)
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
            folder = self._encoders_folder / encoder_id
            try:
                self._encoders[encoder_id] = Encoder(folder)
            except (OSError, ValueError, KeyError, TypeError) as error:
                raise LibraryError(
                    f"the encoder in {folder} is damaged", code="encoder_lost"
                ) from error
        return self._encoders[encoder_id]

    def _save_encoder(self, encoder: Encoder) -> None:
        """Copy an encoder in, so that the library needs nothing outside its folder."""
        folder = self._encoders_folder / encoder.id
        if folder.is_dir() and folder != encoder.folder and not self._is_whole(encoder.id):
            erase(folder)
        if not folder.is_dir():
            self._encoders_folder.mkdir(exist_ok=True)
            with atomically(folder) as draft:
                shutil.copytree(encoder.folder, draft)

    def _is_whole(self, encoder_id: str) -> bool:
        try:
            return not Encoder(self._encoders_folder / encoder_id).damaged_files()
        except (OSError, ValueError, KeyError, TypeError):
            return False

    @property
    def stock_encoder(self) -> Encoder:
        return self.encoder(self._catalogue.setting("stock_encoder"))

    @property
    def tuned_encoders(self) -> TunedEncoders | None:
        """The result of the last tuning, without any damaged encoder. Quick refits reuse it."""
        tuned = {}
        for key, (encoder_id, seen) in self._catalogue.setting("tuned_encoders", {}).items():
            with suppress(LibraryError):
                tuned[key] = TunedEncoder(self.encoder(encoder_id), frozenset(seen))
        final = tuned.pop("final", None)
        return TunedEncoders(final, tuple(tuned[key] for key in sorted(tuned))) if final else None

    def keep_tuned_encoders(self, encoders: Iterable[TunedEncoder]) -> None:
        """Save the result of tuning: the final encoder, then the held-out ones."""
        kept = {}
        for number, tuned in enumerate(encoders):
            self._save_encoder(tuned.encoder)
            kept[f"held-out {number}" if number else "final"] = tuned.encoder.id, sorted(tuned.seen)
        self._catalogue.set_setting("tuned_encoders", kept)

    def erase_unused(self) -> None:
        """Erase the folders of deleted models, and the encoders that nothing needs."""
        used = {self._models_folder / entry.id for entry in self.entries()}
        used.update(encoder.folder for encoder in self.encoders().values())
        used.add(self._encoders_folder / self._catalogue.setting("stock_encoder"))
        for folder in {*self._models_folder.iterdir(), *self._encoders_folder.iterdir()} - used:
            erase(folder)


def _state_of(folder: Path) -> object:
    """A value that changes whenever a file in the folder does."""
    try:
        with os.scandir(folder) as files:
            return {one.name: (one.stat().st_size, one.stat().st_mtime_ns) for one in files}
    except OSError:
        return None
