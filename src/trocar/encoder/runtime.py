"""Running exported networks, and what this computer offers to run them on."""

import logging
import shutil
from collections.abc import Callable
from functools import cache
from typing import Any

from numpy.typing import NDArray

_log = logging.getLogger(__name__)


@cache
def has_gpu() -> bool:
    """Whether PyTorch can use an NVIDIA GPU. With no driver installed, it is not imported.

    Only work that would gain from one asks, so this is where an idle GPU is reported, once.
    """
    if shutil.which("nvidia-smi") is None:
        return False
    import torch

    if torch.version.cuda is None:  # as in the Windows build that pip installs by default
        _log.warning(
            "This computer has an NVIDIA driver, but its PyTorch has no CUDA, so the work is done "
            "on the CPU. To use the GPU, uninstall torch and torchvision, then install them "
            "for CUDA as at https://pytorch.org/get-started/locally/"
        )
    return torch.cuda.is_available()


def load_onnx(graph: bytes) -> Callable[..., list[NDArray[Any]]]:
    """An exported network as a function of its inputs, in order.

    A call uses one core, and threads may share the function. Its result therefore does not depend
    on how many cores there are, and idle cores are left to the decoder.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows ignores ORT_DISABLE_TELEMETRY
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    names = [argument.name for argument in session.get_inputs()]

    def run(*inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(session.run(None, dict(zip(names, inputs, strict=True))))

    return run
