"""Fine-tuning the encoder that the default recipes share, on phase and tool labels.

Only the encoder's tail is tuned. The frozen stem runs once for each augmented frame.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from trocar.cores import core_count
from trocar.encoder.network import Network, best_device, weight_count
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.limits import MANY_OPERATIONS, frame_count
from trocar.training.operation import Operation
from trocar.training.quick_passes import single_threaded_workers
from trocar.training.run import Run
from trocar.training.split_encoder import SplitEncoder
from trocar.training.splits import cross_validation
from trocar.training.targets import TOOL_TRACK, labelled_by_key, labels_with_frames
from trocar.training.tuned import TunedEncoder
from trocar.training.tuning_frames import AugmentedFrames, sample_frames

_BATCH = 32
_MOST_WORKERS = 8  # each holds the activations of the frames that it is preparing
_MOST_PARTS = 4  # of a batch, each on a core of its own
_USES_OF_AN_AUGMENTED_FRAME = 3
_USES_OF_A_FRAME = 8  # at most, so that a few short clips are a short job
_HELD_OUT_SHARE = 1 / 3  # of the final encoder's steps
_SMALL_ENCODER = 5_000_000  # weights
_LEARNING_RATE = 0.03  # as a share of the size of the weights, to suit any encoder


@dataclass(frozen=True)
class _Hyperparameters:
    steps: int
    tail_share: float  # of the encoder's weights
    learning_rate: float
    kept: float  # the share of the change to the weights; a few patients teach them too much
    mixup: float = 0.4  # the largest share of another frame that is blended into each


def tune_final(
    operations: Sequence[Operation], run: Run, *, steps: int | None = None
) -> TunedEncoder:
    """The encoder tuned on every labelled operation. With 0 `steps`, it stays as published."""
    labelled = labelled_by_key(operations)
    return _tuned("Tuning", labelled, run, _plan(labelled, run, steps))


def tune_held_out(
    operations: Sequence[Operation], run: Run, *, steps: int | None = None
) -> tuple[TunedEncoder, ...]:
    """Encoders for validation, each tuned for a third of the steps and without some operations.

    A few operations are split in two, with an encoder for each half. Of many, a third is held out.
    """
    if len(labelled := labelled_by_key(operations)) < 2:
        return ()
    many = len(labelled) >= MANY_OPERATIONS
    folds = cross_validation(labelled, folds=3)[:1] if many else cross_validation(labelled, folds=2)
    whole = _plan(labelled, run, steps)
    brief = replace(whole, steps=math.ceil(whole.steps * _HELD_OUT_SHARE))
    return tuple(
        _tuned(f"Tuning for trial {n}", fold.train, run, brief) for n, fold in enumerate(folds, 1)
    )


def _tuned(
    stage: str, operations: Sequence[Operation], run: Run, plan: _Hyperparameters
) -> TunedEncoder:
    if not plan.steps or len(_classes_shown(operations)) < 2:
        return TunedEncoder(run.stock)
    checkpoint = run.checkpoint(asdict(plan), operations)
    encoder = run.cached_encoder(
        checkpoint, lambda: _tune(stage, operations, run, plan, checkpoint)
    )
    return TunedEncoder(encoder, frozenset(operation.key for operation in operations))


def _plan(operations: Sequence[Operation], run: Run, steps: int | None) -> _Hyperparameters:
    """Steps grow with the number of labelled spans, since a few spans are soon overfitted.

    A larger encoder has more to forget, so it learns more slowly. On a CPU it also gets fewer
    steps, which keeps the wait about the same.
    """
    many = len(operations) >= MANY_OPERATIONS
    most_steps, tail_share, kept = (1200, 0.9, 1.0) if many else (600, 0.7, 0.8)
    spans = sum(len(op.phases.joined()) + len(op.tracks.get(TOOL_TRACK, ())) for op in operations)
    smallness = _SMALL_ENCODER / max(weight_count(run.stock.architecture), _SMALL_ENCODER)
    wanted = min(most_steps, 420 + spans) * (smallness if best_device().type == "cpu" else 1)
    usual = math.ceil(min(wanted, frame_count(operations) * _USES_OF_A_FRAME / _BATCH))
    return _Hyperparameters(
        usual if steps is None else steps, tail_share, _LEARNING_RATE * smallness, kept
    )


def _classes_shown(operations: Sequence[Operation]) -> list[str]:
    return sorted({label for operation in operations for label in labels_with_frames(operation)})


def _tune(
    stage: str, operations: Sequence[Operation], run: Run, plan: _Hyperparameters, checkpoint: Path
) -> Network:
    torch.manual_seed(run.seed)
    with single_threaded_workers(min(core_count(), _MOST_WORKERS)) as workers:
        # It stays in evaluation mode: BatchNorm statistics from a few patients do not generalise.
        network = Network.of(run.stock).to(best_device()).requires_grad_(False)
        split = SplitEncoder(network, tail_share=plan.tail_share)
        published = [weight.clone() for weight in split.tail_weights]
        frames = sample_frames(
            operations,
            split,
            labels=_classes_shown(operations),
            count=math.ceil(plan.steps * _BATCH / _USES_OF_AN_AUGMENTED_FRAME),
            seed=run.seed,
            workers=workers,
            progress=partial(run.progress, f"{stage}: preparing frames"),
        )
        _fit(f"{stage}: the encoder", split, frames, plan, run, checkpoint, workers)
        for weight, before in zip(split.tail_weights, published, strict=True):
            weight.detach().lerp_(before, 1 - plan.kept)
    return network


def _fit(
    stage: str,
    split: SplitEncoder,
    frames: AugmentedFrames,
    plan: _Hyperparameters,
    run: Run,
    checkpoint: Path,
    workers: Executor,
) -> None:
    """Train the tail with a linear head, which is then dropped."""
    head = nn.Linear(split.network.channels, frames.phases.shape[1] + frames.tools.shape[1])
    head.to(best_device())
    weights = [weight.requires_grad_(True) for weight in _worth_tuning(split)]
    size = float(torch.cat([w.detach().flatten() for w in weights if w.ndim > 1]).std())
    groups = [{"params": each} for each in (weights, list(head.parameters()))]
    peaks = (plan.learning_rate * size, 1e-3)
    optimiser = torch.optim.AdamW(groups, fused=True)
    # Each step is an epoch of its own, so that `set_rates` runs at every step.
    count = len(frames.phases)
    schedule = Schedule(stage, plan.steps, count, _BATCH, -(-count // _BATCH))

    def set_rates(step: int) -> None:
        through = (step + 0.5) / plan.steps
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * min(through / 0.1, (1 - through) / 0.9)

    def loss(batch: NDArray[np.int64], random: np.random.Generator) -> Tensor:
        blends = (batch, np.roll(batch, 1), random.uniform(0, plan.mixup, len(batch)))
        count = min(core_count(), _MOST_PARTS, len(batch)) if head.weight.is_cpu else 1
        parts = zip(*(np.array_split(each, count) for each in blends), strict=True)
        losses = [partial(_loss, split, head, frames, *part) for part in parts]
        return _in_parallel(losses, [*weights, *head.parameters()], workers)

    learner = nn.ModuleList([split.network, head])
    run_epochs(
        learner, loss, optimiser, schedule, run, checkpoint=checkpoint, before_epoch=set_rates
    )


def _worth_tuning(split: SplitEncoder) -> list[nn.Parameter]:
    """The tail's weights, but for depthwise kernels and squeeze-and-excitation gates.

    Those would take most of the time, and add no accuracy.
    """
    gates = {weight for name, weight in split.network.named_parameters() if ".se." in name}
    return [w for w in split.tail_weights if w.shape[1:2] != (1,) and w not in gates]


def _in_parallel(
    losses: Sequence[Callable[[], Tensor]], weights: Sequence[Tensor], workers: Executor
) -> Tensor:
    """The sum of some losses. The workers set its gradients too, so `backward` has no work."""

    def with_gradients(loss: Callable[[], Tensor]) -> tuple[Tensor | None, ...]:
        value = loss()
        return value.detach(), *torch.autograd.grad(value, weights, allow_unused=True)

    values, *gradients = zip(*workers.map(with_gradients, losses), strict=True)
    for weight, parts in zip(weights, gradients, strict=True):
        if parts[0] is not None:  # the fused optimiser needs it laid out as the weight is
            weight.grad = sum(parts[1:], parts[0]).contiguous()
    return torch.stack(values).sum().requires_grad_()


def _loss(
    split: SplitEncoder,
    head: nn.Linear,
    frames: AugmentedFrames,
    rows: NDArray[np.int64],
    others: NDArray[np.int64],
    shares: NDArray[np.float64],
) -> Tensor:
    """The summed cross-entropy of phases and tools, with a share of another frame mixed in."""
    share = torch.from_numpy(shares).float().to(frames.phases.device)

    def mixed(values: Tensor) -> Tensor:
        weight = share.view(-1, *[1] * (values.ndim - 1))
        return values[rows].float().lerp(values[others].float(), weight)

    cells = split.quick(split.tail, mixed(frames.activations)).float().flatten(1, 2)
    # An instrument fills few cells. It is diluted in their mean, but shows in their spread.
    mean = cells.mean(1, keepdim=True)
    scores = head(mean[:, 0] / 2 + ((cells - mean).square().mean(1) + 1e-4).sqrt())
    phases, tools = mixed(frames.phases), mixed(frames.tools)
    of_phases, of_tools = scores.split([phases.shape[1], tools.shape[1]], 1)
    return functional.cross_entropy(
        of_phases, phases, label_smoothing=0.1, reduction="sum"
    ) + functional.binary_cross_entropy_with_logits(
        of_tools, tools.nan_to_num(), weight=tools.isfinite().float(), reduction="sum"
    )
