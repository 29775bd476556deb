"""Data augmentation for encoder tuning."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trocar.encoder import to_pixels
from trocar.timeline import UNLABELLED
from trocar.training.operation import Operation
from trocar.training.split_encoder import SplitEncoder
from trocar.training.targets import tool_names, tool_presence

_MOST_BYTES = 2**30
_CPU_BATCH, _GPU_BATCH = 8, 64


@dataclass(frozen=True)
class AugmentedFrames:
    """A fixed training set: the frozen stem's activations for augmented frames, with targets."""

    activations: Tensor
    phases: Tensor  # (frame, phase), one-hot
    tools: Tensor  # (frame, tool), NaN where tools were not labelled


def sample_frames(
    operations: Sequence[Operation],
    encoder: SplitEncoder,
    *,
    labels: Sequence[str],
    count: int,
    seed: int,
    progress: Callable[[int, int], None],
) -> AugmentedFrames:
    """`count` augmented frames, or fewer if their activations would not fit in a gigabyte."""
    device = encoder.network.mean.device
    one = encoder.stem(encoder.blank)
    count = min(count, _MOST_BYTES // (2 * one.numel()))
    classes = [
        operation.phases.sample(operation.times_s, labels=labels) for operation in operations
    ]
    # Each phase of each operation is sampled in proportion to the square root of its length.
    weights = np.concatenate(
        [np.bincount(own + 1)[own + 1] ** -0.5 * (own != UNLABELLED) for own in classes]
    )
    # Systematic sampling, so that no frame is drawn twice while its neighbours are missed.
    drawn = weights.cumsum().searchsorted((np.arange(count) + 0.5) / count * weights.sum())
    firsts = np.cumsum([0, *map(len, classes)])
    owners = firsts.searchsorted(drawn, side="right") - 1
    places = list(zip(owners.tolist(), (drawn - firsts[owners]).tolist(), strict=True))

    generator = torch.Generator().manual_seed(seed)
    # The stem's own memory layout is the quickest. Unlike float16, bfloat16 cannot overflow.
    activations = torch.empty_permuted(
        (count, *one.shape[1:]), one.dim_order(), dtype=torch.bfloat16, device=device
    )
    batch = _GPU_BATCH if device.type == "cuda" else _CPU_BATCH
    for first in range(0, count, batch):
        progress(first, count)
        frames = [operations[owner].frames[frame] for owner, frame in places[first : first + batch]]
        pixels = torch.from_numpy(to_pixels(frames)).to(device)
        activations[first : first + batch] = encoder.stem(augment(pixels, generator))
    tools = tool_names(operations)
    presence = np.concatenate([tool_presence(operation, tools) for operation in operations])
    phases = torch.eye(len(labels))[np.concatenate(classes)[drawn]]
    return AugmentedFrames(
        activations, phases.to(device), torch.from_numpy(presence[drawn]).to(device)
    )


def augment(pixels: Tensor, generator: torch.Generator) -> Tensor:
    """Random gamma, saturation, colour, rotation, zoom and shift of each frame, from 0 to 255.

    Nothing is mirrored, since which hand holds an instrument tells phases apart.
    """

    def jitter(limit: float, *shape: int) -> Tensor:
        uniform = torch.rand(len(pixels), *shape, generator=generator)
        return ((2 * uniform - 1) * limit).to(pixels.device)

    images = pixels.permute(0, 3, 1, 2).float() / 255
    images = images ** jitter(0.3, 1, 1, 1).exp()
    grey = images.mean(1, keepdim=True)
    images = grey + (images - grey) * jitter(0.4, 1, 1, 1).exp()
    images = images * (jitter(0.25, 1, 1, 1) + jitter(0.12, 3, 1, 1)).exp()

    angle = jitter(math.radians(20))
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    zoom = (jitter(0.27, 1, 1) + jitter(0.1, 1, 2) - 0.13).exp()
    view = torch.cat([turn * zoom, jitter(0.2, 2, 1)], 2)
    grid = functional.affine_grid(view, list(images.shape), align_corners=False)
    images = functional.grid_sample(images.clamp(0, 1), grid, align_corners=False)
    return 255 * images.permute(0, 2, 3, 1).contiguous()
