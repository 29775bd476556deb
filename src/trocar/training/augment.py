"""Data augmentation for encoder tuning."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from trocar.encoder import to_pixels
from trocar.timeline import UNLABELLED
from trocar.training.arrays import Doubles, Integers
from trocar.training.operation import Operation
from trocar.training.split_encoder import SplitEncoder
from trocar.training.targets import judged_tools, typical_span_s

_MOST_BYTES = 2**30
_CPU_BATCH, _GPU_BATCH = 16, 64
_LONGEST_GESTURE_S = 30.0  # of the typical span
_TICKED_SHARE = 0.2  # at least, for the frames whose tools were judged
_MOST_TICKED_WEIGHT = 10.0  # as a multiple of their usual weight


@dataclass(frozen=True)
class Augmentation:
    """How much frames are changed."""

    strength: float  # scales the range of every change
    mirrored: float  # the share of frames


# Mirrored anatomy is as good as another patient's. Most frames stay as they are, so that a phase
# on the left can still be told from its twin on the right.
_FOR_PHASES = Augmentation(strength=1, mirrored=1 / 3)
# Gestures are too short to be told by a patient's look, and depend on which hand is where.
_FOR_GESTURES = Augmentation(strength=0.6, mirrored=0)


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
    workers: Executor,
    progress: Callable[[int, int], None],
) -> AugmentedFrames:
    """`count` augmented frames, or fewer if their activations would not fit in a gigabyte."""
    device = encoder.network.mean.device
    one = encoder.stem(encoder.blank)
    count = min(count, _MOST_BYTES // (2 * one.numel()))
    classes = [
        operation.phases.sample(operation.times_s, labels=labels) for operation in operations
    ]
    tools = np.concatenate(judged_tools(operations))
    weights = _frame_weights(classes, is_ticked=np.asarray(np.isfinite(tools).any(1)))
    # Systematic sampling, so that no frame is drawn twice while its neighbours are missed.
    drawn = weights.cumsum().searchsorted((np.arange(count) + 0.5) / count * weights.sum())
    firsts = np.cumsum([0, *map(len, classes)])
    owners = firsts.searchsorted(drawn, side="right") - 1
    places = list(zip(owners.tolist(), (drawn - firsts[owners]).tolist(), strict=True))

    # The stem's own memory layout is the quickest. Unlike float16, bfloat16 cannot overflow.
    activations = torch.empty_permuted(
        (count, *one.shape[1:]), one.dim_order(), dtype=torch.bfloat16, device=device
    )
    batch = _GPU_BATCH if device.type == "cuda" else _CPU_BATCH
    amount = _FOR_PHASES if typical_span_s(operations) > _LONGEST_GESTURE_S else _FOR_GESTURES

    def prepare(first: int) -> int:
        frames = [operations[owner].frames[frame] for owner, frame in places[first : first + batch]]
        pixels = torch.from_numpy(to_pixels(frames)).to(device)
        views = augment(pixels, np.random.default_rng([seed, 2, first]), amount)
        activations[first : first + batch] = encoder.quick(encoder.stem, views)
        return first

    for first in workers.map(prepare, range(0, count, batch)):
        progress(first, count)
    phases = torch.eye(len(labels))[np.concatenate(classes)[drawn]]
    return AugmentedFrames(
        activations, phases.to(device), torch.from_numpy(tools[drawn]).to(device)
    )


def _frame_weights(classes: Sequence[Integers], *, is_ticked: NDArray[np.bool_]) -> Doubles:
    """Each phase of each operation counts by the square root of its length.

    If tools were judged on only a few frames, those count more.
    """
    weights = np.concatenate(
        [np.bincount(own + 1)[own + 1] ** -0.5 * (own != UNLABELLED) for own in classes]
    )
    if ticked := weights[is_ticked].sum():
        wanted = weights[~is_ticked].sum() * _TICKED_SHARE / (1 - _TICKED_SHARE)
        weights[is_ticked] *= np.clip(wanted / ticked, 1, _MOST_TICKED_WEIGHT)
    return weights


def augment(pixels: Tensor, random: np.random.Generator, amount: Augmentation) -> Tensor:
    """Random gamma, saturation, colour, rotation, mirroring, zoom and shift, from 0 to 255."""

    def jitter(limit: float, *shape: int) -> Tensor:
        uniform = amount.strength * random.uniform(-limit, limit, (len(pixels), *shape))
        return torch.from_numpy(uniform).float().to(pixels.device)

    angle = jitter(math.radians(45))
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    zoom = (jitter(0.38, 1, 1) + jitter(0.1, 1, 2) - 0.18 * amount.strength).exp()
    zoom[np.flatnonzero(random.random(len(pixels)) < amount.mirrored), :, 0] *= -1
    view = torch.cat([turn * zoom, jitter(0.28, 2, 1)], 2)
    images = pixels.permute(0, 3, 1, 2).float()
    grid = functional.affine_grid(view, list(images.shape), align_corners=False)
    images = functional.grid_sample(images, grid, align_corners=False)

    # In place, since fresh memory takes longer than the arithmetic.
    images.div_(255).clamp_(min=1e-4).log_().mul_(jitter(0.5, 1, 1, 1).exp()).exp_()
    images.lerp_(images.mean(1, keepdim=True), 1 - jitter(0.65, 1, 1, 1).exp())
    images.mul_(255 * (jitter(0.4, 1, 1, 1) + jitter(0.2, 3, 1, 1)).exp()).clamp_(0, 255)
    return images.permute(0, 2, 3, 1).contiguous()
