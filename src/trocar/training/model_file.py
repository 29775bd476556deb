"""Model files, for handing a model on: a zip of JSON, safetensors and ONNX."""

import hashlib
import json
import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from trocar import archives
from trocar.encoder import Encoder
from trocar.encoder.saved import PREPROCESSING, WEIGHTS_FILE
from trocar.errors import InputError, require_known_format
from trocar.outputs import check_output, is_zip_with, writing_output
from trocar.training.model import Metadata, Model, ProcedureName

FORMAT_VERSION = 1
LARGEST_BYTES = 2 << 30

_MANIFEST = "manifest.json"
_ENCODER_WEIGHTS = f"encoder/{WEIGHTS_FILE}"
_PART_NAME = re.compile(r"[\w-]+\.(onnx|safetensors)")


@dataclass(frozen=True)
class _Manifest:
    """The schema of a model file's manifest.json."""

    task: str
    recipe: str
    encoder: str
    architecture: str
    preprocessing: int
    rate_hz: float
    about: dict[str, Any]
    files: dict[str, str]  # the SHA-256 of each, by name


def write_model(model: Model, file: Path) -> None:
    check_output(file, kind="model file", is_earlier=is_zip_with(_MANIFEST, _ENCODER_WEIGHTS))
    with writing_output(file) as draft, draft.open("wb") as opened:
        pack_model(model, opened)


def pack_model(model: Model, file: IO[bytes]) -> None:
    manifest = model.manifest | {
        "format": FORMAT_VERSION,
        "architecture": model.encoder.architecture,
        "preprocessing": PREPROCESSING,
    }
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
        archive.write(model.encoder.folder / WEIGHTS_FILE, _ENCODER_WEIGHTS)
        for name, data in model.files.items():
            archive.writestr(name, data)


def read_model(
    file: Path, *, scratch: Path, tasks: Collection[str], known: Mapping[str, Encoder]
) -> Model:
    """The model in a file. Unless its encoder's id is `known`, that is exported into `scratch`."""
    from pydantic import TypeAdapter, ValidationError
    from safetensors import SafetensorError

    try:
        with archives.open_zip(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_BYTES:
                raise ValueError(f"it unpacks to more than {LARGEST_BYTES >> 30} GB")
            stored = archives.read_json(archive, _MANIFEST)
            require_known_format(file, "model file", stored["format"], newest=FORMAT_VERSION)
            manifest = TypeAdapter(_Manifest).validate_python(stored)
            TypeAdapter(Metadata).validate_python(manifest.about)
            TypeAdapter(ProcedureName).validate_python(manifest.about.get("procedure", {}))
            if manifest.preprocessing != PREPROCESSING:
                raise ValueError("another version of Trocar wrote it")
            if manifest.task not in tasks:
                raise ValueError(f"it is for the unknown task {manifest.task!r}")
            files = {name: _read_file(archive, name, sha) for name, sha in manifest.files.items()}
            encoder = known.get(manifest.encoder) or _rebuilt_encoder(
                manifest.architecture,
                archives.read_entry(archive, _ENCODER_WEIGHTS),
                scratch / "encoder",
            )
        if encoder.id != manifest.encoder:
            raise ValueError("its encoder is not the one that it names")
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{file}: not a usable Trocar model: {(*fault['loc'], 'about')[0]}: {fault['msg']}"
        ) from error
    except (*archives.DAMAGE, SafetensorError, AttributeError) as error:
        raise InputError(f"{file}: not a usable Trocar model: {error}") from error
    return Model(manifest.task, manifest.recipe, encoder, manifest.rate_hz, manifest.about, files)


def _rebuilt_encoder(architecture: str, weights: bytes, folder: Path) -> Encoder:
    """An encoder exported again from its weights, so that no imported graph reads a frame."""
    from safetensors.torch import load

    from trocar.encoder.export import save_encoder
    from trocar.encoder.network import Network, weight_count

    state = load(weights)
    if weight_count(architecture) > sum(tensor.numel() for tensor in state.values()):
        raise ValueError(f"it has too few weights for {architecture}")  # which may take gigabytes
    network = Network(architecture)
    network.load_state_dict(state)
    return save_encoder(network, folder)


def _read_file(archive: zipfile.ZipFile, name: str, sha256: str) -> bytes:
    if not _PART_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is neither ONNX nor safetensors")
    data = archives.read_entry(archive, name)
    if hashlib.sha256(data).hexdigest() != sha256:
        raise ValueError(f"{name} is damaged")
    if name.endswith(".onnx") and _has_external_data(data):
        raise ValueError(f"{name} refers to other files")
    return data


def _has_external_data(graph: bytes) -> bool:
    """ONNX lets a tensor name a file to read its values from."""
    import onnx
    from google.protobuf.message import DecodeError, Message

    def messages(message: Any) -> Iterator[Any]:
        yield message
        for field, value in message.ListFields():
            if field.message_type:
                for child in [value] if isinstance(value, Message) else value:
                    yield from messages(child)

    try:
        parts = messages(onnx.ModelProto.FromString(graph))
    except DecodeError as error:
        raise ValueError("one of its networks is not ONNX") from error
    return any(isinstance(part, onnx.TensorProto) and part.external_data for part in parts)
