"""Reading a weights file as people publish them: safetensors, or a PyTorch checkpoint."""

import argparse
import pickle
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from trocar.errors import InputError

State = dict[str, Tensor]

_DEEPEST = 8  # dictionaries within dictionaries
_LFS_POINTER = b"version https://git-lfs"


def read_tensors(file: Path) -> State:
    """Every tensor in a file, by its dotted path: `teacher.backbone.norm.weight`, say.

    No code in the file is run.
    """
    with file.open("rb") as opened:
        opening = opened.read(len(_LFS_POINTER))
    if opening == _LFS_POINTER:
        raise InputError(f"{file}: this is a Git LFS pointer; download the weights themselves")
    try:
        saved = load_file(file) if opening[8:9] == b"{" else _unpickled(file)
    except SafetensorError as error:
        raise InputError(f"{file}: a damaged or unfinished safetensors file ({error})") from error
    if not (tensors := dict(_flattened(saved))):
        raise InputError(f"{file}: it holds no dictionary of weights")
    return tensors


def _unpickled(file: Path) -> object:
    try:
        with torch.serialization.safe_globals(_plain_data()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return torch.load(file, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged file fails in many ways
        needed = re.search(r"GLOBAL (\S+)", str(error))
        if isinstance(error, pickle.UnpicklingError) and needed:
            raise InputError(
                f"{file}: reading it would run code ({needed[1]}). If you trust it, load it in "
                "PyTorch and save the network's state_dict() alone"
            ) from error
        raise InputError(
            f"{file}: not a safetensors file or a PyTorch state_dict, or a damaged one"
        ) from error


def _plain_data() -> list[Any]:
    """What training scripts save beside the weights: their options, and NumPy's numbers."""
    makers = np.float64(0).__reduce__()[0], np.empty(0).__reduce__()[0]
    before_numpy_2 = [(one, f"numpy.core.multiarray.{one.__name__}") for one in makers]  # type: ignore[union-attr]
    dtypes = [type(np.dtype(code)) for code in "?ilqefd"]
    return [argparse.Namespace, np.ndarray, np.dtype, *dtypes, *makers, *before_numpy_2]


def _flattened(saved: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Tensor]]:
    if isinstance(saved, Tensor) and path:
        yield ".".join(path), saved.detach()
    elif isinstance(saved, Mapping) and len(path) < _DEEPEST:
        for name, value in saved.items():
            yield from _flattened(value, (*path, str(name)))
