"""A backup: one zip of `backup.json` and exported models."""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from trocar.encoder import Encoder
from trocar.errors import InputError, require_known_format
from trocar.learning import Model
from trocar.learning.model_file import LARGEST_BYTES, read_model, write_model
from trocar.library.cohorts.colours import colour_order
from trocar.library.privacy import ENDOSCOPIC
from trocar.outputs import check_output, is_zip_with, writing_output
from trocar.retrieval import stock_model
from trocar.store import Case, Store, collections, fields, labels, notes, outside
from trocar.store.labels import Revision
from trocar.store.migrations.m003_columns_for_meanings import endoscopic_of
from trocar.store.models import ModelEntry
from trocar.timeline import Timeline

FORMAT_VERSION = 2
_CONTENTS = "backup.json"
_OWNER_ONLY = 0o600


@dataclass(frozen=True, slots=True)
class SavedCase:
    name: str
    fingerprint: str
    frame_rate: float
    parts: Mapping[str, str]
    """By fingerprint and in order, where each was last seen."""
    fields: Mapping[str, str]
    history: list[Revision]
    is_endoscopic: bool | None
    """What a person said of the case itself."""


@dataclass(frozen=True, slots=True)
class Contents:
    rate_hz: float
    endoscopic: bool
    stock_model: str
    """The id of the untrained model, which carries the library's encoder."""
    models: list[ModelEntry]
    cases: list[SavedCase]
    notes: list[dict[str, Any]]
    collections: list[dict[str, Any]]
    colour_order: list[str] = field(default_factory=list)  # the first backups lack it

    @classmethod
    def decoded(cls, saved: dict[str, Any]) -> Self:
        for case in saved["cases"]:
            case["history"] = [Revision.decoded(revision) for revision in case["history"]]
            if "is_endoscopic" not in case:  # format 1 kept it in a field
                case["is_endoscopic"] = endoscopic_of(case["fields"].get("endoscopic", ""))
        saved["cases"] = [SavedCase(**case) for case in saved["cases"]]
        saved["models"] = [ModelEntry(**entry) for entry in saved["models"]]
        return cls(**saved)


def write_backup(store: Store, file: Path) -> Contents:
    check_output(file, kind="backup", is_earlier=is_zip_with(_CONTENTS))
    with tempfile.TemporaryDirectory() as scratch:
        # No writer gets in, so all is of one moment and no model goes while it is copied.
        with store.catalogue.writing():
            stock = stock_model(store.models.stock_encoder, store.rate_hz)
            contents = _contents_of(store, stock_id=stock.id)
            for model in [stock, *(store.models.load(entry.id) for entry in contents.models)]:
                write_model(model, Path(scratch, model.id))
        text = json.dumps({"format": FORMAT_VERSION, "contents": contents}, default=_encoded)
        with writing_output(file) as draft:
            draft.touch(mode=_OWNER_ONLY)
            with zipfile.ZipFile(draft, "w") as archive:
                archive.writestr(_CONTENTS, text, zipfile.ZIP_DEFLATED)
                for model_file in Path(scratch).iterdir():
                    archive.write(model_file, f"models/{model_file.name}")
    return contents


def read_contents(file: Path) -> Contents:
    """Also checks every byte, so that a damaged backup is refused before anything is changed."""
    with _opened(file) as archive:
        if any(entry.file_size > LARGEST_BYTES for entry in archive.infolist()):
            raise ValueError(f"a part of it unpacks to more than {LARGEST_BYTES >> 30} GB")
        if archive.testzip():
            raise ValueError("it is damaged")
        saved = json.loads(archive.read(_CONTENTS))
        require_known_format(file, "backup", saved["format"], newest=FORMAT_VERSION)
        return Contents.decoded(saved["contents"])


@contextmanager
def saved_model(file: Path, model_id: str, *, known: Iterable[Encoder] = ()) -> Iterator[Model]:
    """A model of the backup. Unless `known`, its encoder is exported, and goes with the block."""
    with tempfile.TemporaryDirectory() as scratch:
        exported = Path(scratch, "model")
        with _opened(file) as archive, exported.open("wb") as copy:
            shutil.copyfileobj(archive.open(f"models/{model_id}"), copy)
        yield read_model(exported, scratch=Path(scratch), known={one.id: one for one in known})


def _contents_of(store: Store, *, stock_id: str) -> Contents:
    def saved(case: Case) -> SavedCase:
        parts = {part.fingerprint: os.fspath(part.path) for part in store.cases.sources(case)}
        work = (
            fields.of_case(store, case),
            labels.history(store, case),
            outside.said_endoscopic(store, case),
        )
        return SavedCase(case.name, case.fingerprint, case.frame_rate, parts, *work)

    return Contents(
        rate_hz=store.rate_hz,
        endoscopic=store.catalogue.setting(ENDOSCOPIC, True),
        stock_model=stock_id,
        models=[entry for entry in store.models.entries() if entry.origin != "stock"],
        cases=list(map(saved, store.cases)),
        notes=notes.dump(store),
        collections=collections.dump(store),
        colour_order=colour_order(store),
    )


def _encoded(value: Any) -> object:
    if isinstance(value, Timeline):
        return [[s.start_s, s.end_s, s.label, s.confidence, s.source] for s in value]
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{file}: not a usable Trocar backup: {error}") from error
