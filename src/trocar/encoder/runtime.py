"""Running exported networks, and what this computer offers to run them on."""

import shutil
from collections.abc import Callable
from functools import cache
from typing import Any

from numpy.typing import NDArray


@cache
def has_gpu() -> bool:
    """Whether PyTorch can use an NVIDIA GPU. With no driver installed, it is not imported."""
    if shutil.which("nvidia-smi") is None:
        return False
    import torch

    return torch.cuda.is_available()


def load_onnx(graph: bytes) -> Callable[..., list[NDArray[Any]]]:
    """An exported network as a function of its inputs, in order.

    A call uses one core, and threads may share the function. Its result therefore does not depend
    on how many cores there are, and idle cores are left to the decoder.
    """
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [argument.name for argument in session.get_inputs()]

    def run(*inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(session.run(None, dict(zip(names, inputs, strict=True))))

    return run
