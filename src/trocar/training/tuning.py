"""Fine-tuning the encoder that the default recipes share, on phase and tool labels.

Only the encoder's tail is tuned. The frozen stem runs once for each augmented frame.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from trocar.encoder.network import Network, best_device
from trocar.training.augment import AugmentedFrames, sample_frames
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.limits import MANY_OPERATIONS, frame_count
from trocar.training.operation import Operation
from trocar.training.run import Run
from trocar.training.split_encoder import SplitEncoder
from trocar.training.splits import cross_validation
from trocar.training.targets import TOOL_TRACK, labelled_by_key, labels_with_frames
from trocar.training.tuned import TunedEncoder

_BATCH = 32
_USES_OF_AN_AUGMENTED_FRAME = 3
_USES_OF_A_FRAME = 8  # at most, so that a few short clips are a short job


@dataclass(frozen=True)
class _Hyperparameters:
    steps: int
    tail_share: float  # of the encoder's weights
    learning_rate: float = 0.012  # as a share of the size of the weights, to suit any encoder
    mixup: float = 0.4  # the largest share of another frame that is blended into each


def tune_final(
    operations: Sequence[Operation], run: Run, *, steps: int | None = None
) -> TunedEncoder:
    """The encoder tuned on every labelled operation. With 0 `steps`, it stays as published."""
    labelled = labelled_by_key(operations)
    return _tuned("Tuning", labelled, run, _plan(labelled, steps))


def tune_held_out(
    operations: Sequence[Operation], run: Run, *, steps: int | None = None
) -> tuple[TunedEncoder, ...]:
    """Encoders for validation, each tuned for half the steps and without some operations.

    A few operations are split in two, with an encoder for each half. Of many, a third is held out.
    """
    if len(labelled := labelled_by_key(operations)) < 2:
        return ()
    many = len(labelled) >= MANY_OPERATIONS
    folds = cross_validation(labelled, folds=3)[:1] if many else cross_validation(labelled, folds=2)
    whole = _plan(labelled, steps)
    half = replace(whole, steps=math.ceil(whole.steps / 2))
    return tuple(
        _tuned(f"Tuning for trial {n}", fold.train, run, half) for n, fold in enumerate(folds, 1)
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


def _plan(operations: Sequence[Operation], steps: int | None) -> _Hyperparameters:
    """Steps grow with the number of labelled spans, since a few spans are soon overfitted."""
    most_steps, tail_share = (900, 0.9) if len(operations) >= MANY_OPERATIONS else (600, 0.7)
    spans = sum(len(op.phases.joined()) + len(op.tracks.get(TOOL_TRACK, ())) for op in operations)
    frames = frame_count(operations)
    usual = min(most_steps, 240 + spans, math.ceil(frames * _USES_OF_A_FRAME / _BATCH))
    return _Hyperparameters(usual if steps is None else steps, tail_share)


def _classes_shown(operations: Sequence[Operation]) -> list[str]:
    return sorted({label for operation in operations for label in labels_with_frames(operation)})


def _tune(
    stage: str, operations: Sequence[Operation], run: Run, plan: _Hyperparameters, checkpoint: Path
) -> Network:
    torch.manual_seed(run.seed)
    # It stays in evaluation mode: BatchNorm statistics from a few patients do not generalise.
    network = Network.of(run.stock).to(best_device()).requires_grad_(False)
    split = SplitEncoder(network, tail_share=plan.tail_share)
    frames = sample_frames(
        operations,
        split,
        labels=_classes_shown(operations),
        count=math.ceil(plan.steps * _BATCH / _USES_OF_AN_AUGMENTED_FRAME),
        seed=run.seed,
        progress=partial(run.progress, f"{stage}: preparing frames"),
    )
    head = nn.Linear(network.channels, frames.phases.shape[1] + frames.tools.shape[1])
    head.to(best_device())
    weights = [weight.requires_grad_(True) for weight in split.tail_weights]
    size = float(
        torch.cat([weight.detach().flatten() for weight in weights if weight.ndim > 1]).std()
    )
    groups = [{"params": each} for each in (weights, list(head.parameters()))]
    peaks = (plan.learning_rate * size, 1e-3)
    optimiser = torch.optim.AdamW(groups, fused=True)
    # Each step is an epoch of its own, so that `set_rates` runs at every step.
    count = len(frames.phases)
    schedule = Schedule(f"{stage}: the encoder", plan.steps, count, _BATCH, -(-count // _BATCH))

    def set_rates(step: int) -> None:
        through = (step + 0.5) / plan.steps
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * min(through / 0.1, (1 - through) / 0.9)

    run_epochs(
        nn.ModuleList([network, head]),
        partial(_loss, split, head, frames, plan.mixup),
        optimiser,
        schedule,
        run,
        checkpoint=checkpoint,
        before_epoch=set_rates,
    )
    return network


def _loss(
    split: SplitEncoder,
    head: nn.Linear,
    frames: AugmentedFrames,
    mixup: float,
    batch: NDArray[np.int64],
    random: np.random.Generator,
) -> Tensor:
    """Phase cross-entropy plus tool cross-entropy, with mixup on the stem's activations.

    The tool term helps most, since a tool cannot be guessed from which patient it is.
    """
    rows = torch.from_numpy(batch).to(frames.phases.device)
    share = torch.from_numpy(random.uniform(0, mixup, len(batch))).float().to(rows.device)

    def mixed(values: Tensor) -> Tensor:
        values = values[rows].float()
        return values.lerp(values.roll(1, 0), share.view(-1, *[1] * (values.ndim - 1)))

    scores = head(split.tail(mixed(frames.activations)).mean((1, 2)))
    phases, tools = mixed(frames.phases), mixed(frames.tools)
    of_phases, of_tools = scores.split([phases.shape[1], tools.shape[1]], 1)
    tool_loss = functional.binary_cross_entropy_with_logits(
        of_tools, tools.nan_to_num(), weight=tools.isfinite().float(), reduction="sum"
    )
    return functional.cross_entropy(of_phases, phases, label_smoothing=0.1) + tool_loss / len(batch)
