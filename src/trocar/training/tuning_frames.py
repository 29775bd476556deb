"""The training set of encoder tuning: frames drawn, augmented and run through the stem."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trocar.encoder import to_pixels
from trocar.timeline import UNLABELLED
from trocar.training.arrays import Doubles, Integers
from trocar.training.augment import FOR_GESTURES, FOR_PHASES, augment, pasted_on
from trocar.training.operation import Operation
from trocar.training.split_encoder import SplitEncoder
from trocar.training.targets import judged_tools, progress_in_span, typical_span_s
from trocar.video.frame import Pixels

_MOST_BYTES = 2**30
_CPU_BATCH, _GPU_BATCH = 16, 64
_LONGEST_GESTURE_S = 30.0  # of the typical span
_GESTURE_PARTS = 3  # a gesture unfolds the same way each time, so its parts are classes too
_NEAR_SPANS = 0.2  # so near a boundary, in typical spans, frames count about alike
_TICKED_SHARE = 0.2  # at least, for the frames whose tools were judged
_MOST_TICKED_WEIGHT = 10.0  # as a multiple of their usual weight


@dataclass(frozen=True)
class AugmentedFrames:
    """A fixed training set: the frozen stem's activations for augmented frames, with targets."""

    activations: Tensor
    phases: Tensor  # (frame, phase or part of a gesture), one-hot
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
    are_gestures = typical_span_s(operations) <= _LONGEST_GESTURE_S
    amount, parts = (FOR_GESTURES, _GESTURE_PARTS) if are_gestures else (FOR_PHASES, 1)

    def view(owner: int, frame: int, random: np.random.Generator) -> Pixels:
        [pixels] = to_pixels([operations[owner].frames[frame]])
        if random.random() < amount.pasted:
            others = operations[int(random.integers(len(operations)))].frames
            pixels = pasted_on(pixels, to_pixels([others[int(random.integers(len(others)))]])[0])
        return augment(pixels, random, amount)

    def prepare(first: int) -> int:
        random = np.random.default_rng([seed, 2, first])
        views = np.stack([view(*place, random) for place in places[first : first + batch]])
        activations[first : first + batch] = encoder.quick(
            encoder.stem, torch.from_numpy(views).to(device)
        )
        return first

    for first in workers.map(prepare, range(0, count, batch)):
        progress(first, count)
    targets = [own * parts + (progress_in_span(own) * parts).astype(int) for own in classes]
    phases = torch.eye(len(labels) * parts)[np.concatenate(targets)[drawn]]
    return AugmentedFrames(
        activations, phases.to(device), torch.from_numpy(tools[drawn]).to(device)
    )


def _frame_weights(classes: Sequence[Integers], *, is_ticked: NDArray[np.bool_]) -> Doubles:
    """Frames count more near a boundary, where the patient looks the same and the work does not.

    That also favours short phases. If tools were judged on only a few frames, those count more.
    """
    is_labelled = np.concatenate(classes) != UNLABELLED
    runs = [np.diff(np.flatnonzero(np.diff(own, prepend=-2, append=-2))) for own in classes]
    lengths = np.concatenate(runs)
    from_boundary = np.concatenate([np.minimum(np.r_[:each], np.r_[each:0:-1]) for each in lengths])
    near = _NEAR_SPANS * np.median(lengths[is_labelled[lengths.cumsum() - 1]])
    weights: Doubles = (from_boundary + near) ** -0.75 * is_labelled
    if ticked := weights[is_ticked].sum():
        wanted = weights[~is_ticked].sum() * _TICKED_SHARE / (1 - _TICKED_SHARE)
        weights[is_ticked] *= np.clip(wanted / ticked, 1, _MOST_TICKED_WEIGHT)
    return weights
