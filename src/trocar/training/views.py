"""Augmented frames as the encoder's tail meets them, with their labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from trocar.encoder import to_pixels
from trocar.timeline import UNLABELLED
from trocar.training.augment import augment
from trocar.training.operation import Operation
from trocar.training.split_encoder import Cut
from trocar.training.targets import tool_names, tool_presence

_MOST_BYTES = 2**30
_CPU_BATCH, _GPU_BATCH = 8, 64


@dataclass(frozen=True)
class Views:
    activations: Tensor
    phases: Tensor  # (view, phase), one-hot
    tools: Tensor  # (view, tool), NaN where nobody said


def draw_views(
    operations: Sequence[Operation],
    cut: Cut,
    *,
    labels: Sequence[str],
    count: int,
    seed: int,
    progress: Callable[[int, int], None],
) -> Views:
    """Fewer than `count`, if a large encoder's would not fit in a gigabyte."""
    device = cut.network.mean.device
    one = cut.stem(cut.blank)
    count = min(count, _MOST_BYTES // (2 * one.numel()))
    classes = [
        operation.phases.sample(operation.times_s, labels=labels) for operation in operations
    ]
    # A phase of an operation is drawn by the square root of its length.
    odds = np.concatenate(
        [np.bincount(own + 1)[own + 1] ** -0.5 * (own != UNLABELLED) for own in classes]
    )
    # Evenly along the odds, so that no frame is drawn twice while its neighbours are missed.
    drawn = odds.cumsum().searchsorted((np.arange(count) + 0.5) / count * odds.sum())
    firsts = np.cumsum([0, *map(len, classes)])
    owners = firsts.searchsorted(drawn, side="right") - 1
    places = list(zip(owners.tolist(), (drawn - firsts[owners]).tolist(), strict=True))

    generator = torch.Generator().manual_seed(seed)
    # In the stem's own layout, which is the quickest; bfloat16 has the range of any encoder.
    activations = torch.empty_permuted(
        (count, *one.shape[1:]), one.dim_order(), dtype=torch.bfloat16, device=device
    )
    batch = _GPU_BATCH if device.type == "cuda" else _CPU_BATCH
    for first in range(0, count, batch):
        progress(first, count)
        frames = [operations[owner].frames[frame] for owner, frame in places[first : first + batch]]
        pixels = torch.from_numpy(to_pixels(frames)).to(device)
        activations[first : first + batch] = cut.stem(augment(pixels, generator))
    tools = tool_names(operations)
    presence = np.concatenate([tool_presence(operation, tools) for operation in operations])
    phases = torch.eye(len(labels))[np.concatenate(classes)[drawn]]
    return Views(activations, phases.to(device), torch.from_numpy(presence[drawn]).to(device))
