"""A backup as a file: one zip of `backup.json`, exported models and uploaded recordings."""

import json
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from trocar import archives
from trocar.encoder import Encoder
from trocar.encoder.saved import WEIGHTS_FILE
from trocar.errors import InputError, LibraryError, require_known_format
from trocar.files import move
from trocar.library.backups.contents import FORMAT_VERSION, Contents, contents_of, decoded, encoded
from trocar.library.backups.safeguards import write_log
from trocar.outputs import check_output, is_zip_with, writing_output
from trocar.permissions import create_private
from trocar.progress import Progress
from trocar.store import Store
from trocar.store.scratch import note_draft, scratch
from trocar.store.served_files import file_name
from trocar.tasks.registry import TASKS
from trocar.tasks.search import stock_model
from trocar.training import Model
from trocar.training.model_file import pack_model, read_model

_CONTENTS = "backup.json"
_CHUNK_BYTES = 1 << 20


def write_backup(
    store: Store, file: Path, *, with_uploads: bool, progress: Progress
) -> tuple[Contents, list[str]]:
    """Returns what was saved, and a line for each thing that was left out."""
    check_output(file, kind="backup", is_earlier=is_zip_with(_CONTENTS))
    contents, left_out = contents_of(store), list[str]()
    with scratch(store.folder) as folder, writing_output(file) as draft:
        note_draft(folder, draft)
        create_private(draft)
        with zipfile.ZipFile(draft, "w") as archive:
            contents = _with_models(store, archive, contents, left_out)
            uploads = _uploads_of(store, contents)
            if uploads and not with_uploads:
                at = store.cases.uploads.folder
                left_out.append(f"{len(uploads)} uploaded recordings, as asked; they are in {at}")
            elif uploads:
                saved = list(_write_uploads(archive, uploads, left_out, progress))
                contents = replace(contents, uploads=saved)
            left_out += write_log(store, archive)
            text = json.dumps({"format": FORMAT_VERSION, "contents": contents}, default=encoded)
            archives.write_json(archive, _CONTENTS, text)
    return contents, left_out


def _with_models(
    store: Store, archive: zipfile.ZipFile, contents: Contents, left_out: list[str]
) -> Contents:
    def write(model: Model | None) -> bool:
        if model is None or WEIGHTS_FILE in model.encoder.damaged_files():
            return False
        with archive.open(f"models/{model.id}", "w", force_zip64=True) as entry:
            pack_model(model, entry)
        return True

    try:
        stock = stock_model(store.encoders.stock, contents.rate_hz)
    except LibraryError:
        stock = None
    if stock and write(stock):
        contents = replace(contents, stock_model=stock.id)
    else:
        left_out.append("the library's encoder, which is damaged; restoring will need another")
    with suppress(LibraryError):  # without it, the stock encoder takes its place
        first = stock_model(store.encoders.first, contents.rate_hz)
        if first.id != contents.stock_model and write(first):
            contents = replace(contents, first_model=first.id)
    models = []
    for entry in contents.models:
        is_written = entry.id in (contents.stock_model, contents.first_model)
        if is_written or write(store.models.sound(entry.id)):
            models.append(entry)
        else:
            left_out.append(f"model {entry.number}, for {entry.task}, which is damaged")
    return replace(contents, models=models)


def _uploads_of(store: Store, contents: Contents) -> dict[str, Path]:
    paths = {key: Path(path) for case in contents.cases for key, path in case.parts.items()}
    return {key: path for key, path in paths.items() if store.cases.uploads.own(path)}


def _write_uploads(
    archive: zipfile.ZipFile, uploads: dict[str, Path], left_out: list[str], progress: Progress
) -> Iterator[str]:
    for done, (fingerprint, path) in enumerate(uploads.items()):
        progress("Saving uploads", done, len(uploads))
        try:
            upload = path.open("rb")
        except OSError as error:
            left_out.append(f"the upload {path}: {error.strerror}")
            continue
        with upload, archive.open(f"uploads/{fingerprint}", "w", force_zip64=True) as entry:
            shutil.copyfileobj(upload, entry, _CHUNK_BYTES)
        yield fingerprint


def read_contents(file: Path) -> Contents:
    with _opened(file) as archive:
        saved = archives.read_json(archive, _CONTENTS)
        require_known_format(file, "backup", saved["format"], newest=FORMAT_VERSION)
        return decoded(saved["contents"], format=saved["format"])


def verify_model(file: Path, model_id: str) -> None:
    with _opened(file) as archive, archive.open(f"models/{model_id}") as entry:
        while entry.read(_CHUNK_BYTES):
            pass


@contextmanager
def saved_model(
    file: Path, model_id: str, *, library_folder: Path, known: Iterable[Encoder] = ()
) -> Iterator[Model]:
    """A model of the backup. Unless `known`, its encoder is exported, and goes with the block."""
    with scratch(library_folder) as folder:
        exported = _unpack(file, f"models/{model_id}", folder / "model")
        try:
            model = read_model(
                exported, scratch=folder, tasks=TASKS, known={one.id: one for one in known}
            )
        except InputError as error:
            raise InputError(str(error).replace(str(exported), str(file))) from error
        yield model


def restore_upload(store: Store, file: Path, fingerprint: str, *, saved_path: str) -> Path:
    """Unpack a recording among the library's uploads, under the name that it had."""
    was = PureWindowsPath(saved_path)  # which knows the separators of every system
    with scratch(store.folder) as folder:
        unpacked = _unpack(file, f"uploads/{fingerprint}", folder / "upload")
        return move(unpacked, store.cases.uploads.reserve(file_name(was.name), day=was.parent.name))


def _unpack(file: Path, name: str, target: Path) -> Path:
    """Its checksum is verified on the way."""
    with _opened(file) as archive, archive.open(name) as entry, target.open("wb") as copy:
        shutil.copyfileobj(entry, copy, _CHUNK_BYTES)
    return target


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    try:
        with archives.open_zip(file) as archive:
            yield archive
    except archives.DAMAGE as error:
        raise InputError(f"{file}: not a usable Trocar backup: {error}") from error
