"""PyTorch networks saved in forms that run without PyTorch and hold no code."""

import copy
import hashlib
import json
import warnings
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from trocar.encoder.encoder import Encoder
from trocar.encoder.network import INPUT_SIZE, Network
from trocar.encoder.saved import ABOUT_FILE, GRAPH_FILE, PREPROCESSING, WEIGHTS_FILE
from trocar.files import atomically


def to_onnx(
    network: nn.Module, *, inputs: Sequence[Tensor], free_axes: Mapping[int, Sequence[int]]
) -> bytes:
    """A network as `load_onnx` runs it. `free_axes` names, by input, the axes of any length."""
    graph = BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter: the newer one ties an LSTM to the example's length.
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            tuple(example.cpu() for example in inputs),
            graph,  # type: ignore[arg-type]
            input_names=[f"input{index}" for index in range(len(inputs))],
            dynamic_axes={f"input{index}": list(axes) for index, axes in free_axes.items()},
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()


def save_encoder(network: Network, folder: Path) -> Encoder:
    """Write a network into a new folder, whole or not at all."""
    state = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    example = torch.zeros(2, INPUT_SIZE, INPUT_SIZE, 3, dtype=torch.uint8)
    files = {
        WEIGHTS_FILE: safetensors.torch.save(state),
        GRAPH_FILE: to_onnx(network, inputs=[example], free_axes={0: [0]}),
    }
    identity = f"{network.architecture} {PREPROCESSING}".encode() + files[WEIGHTS_FILE]
    about = {
        "id": hashlib.sha256(identity).hexdigest()[:16],
        "architecture": network.architecture,
        "channels": network.channels,
        "preprocessing": PREPROCESSING,
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()},
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    with atomically(folder) as draft:
        draft.mkdir()
        for name, data in {**files, ABOUT_FILE: json.dumps(about).encode()}.items():
            (draft / name).write_bytes(data)
    return Encoder(folder)
