"""The tuned encoder that the default phase and search models share.

Only the encoder's tail is tuned, on activations that its stem gives once for each augmented frame.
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
from trocar.learning.cut import Cut
from trocar.learning.epochs import Schedule, run_epochs
from trocar.learning.operation import Operation
from trocar.learning.splits import cross_validation
from trocar.learning.targets import labels_with_frames
from trocar.learning.views import Views, draw_views
from trocar.learning.workshop import Tuned, Workshop

_BATCH = 32
_USES_OF_A_VIEW = 3
_VIEWS_OF_A_FRAME = 3  # at most, so that a few labels are a short job
_HELD_OUT_ROLE = "held-out"
_MANY_OPERATIONS = 12


@dataclass(frozen=True)
class Tuning:
    steps: int = 600
    tail_share: float = 0.7  # of the encoder's weights
    learning_rate: float = 0.012  # as a share of the size of the weights, to suit any encoder
    mixing: float = 0.4  # the most of another frame that is blended into each


def tuned_encoder(
    operations: Sequence[Operation], workshop: Workshop, *, tuning: Tuning | None = None
) -> Tuned:
    """The encoder tuned on the operations that have phase labels; made once, then found again."""
    return _tuned("final", "Tuning", _labelled(operations), workshop, tuning or Tuning())


def held_out_encoders(
    operations: Sequence[Operation], workshop: Workshop, *, tuning: Tuning | None = None
) -> list[Tuned]:
    """Encoders tuned without some of the operations, on which to try what is built upon them.

    Together they cost as much as the final one. Of a few operations, each is held out of one
    encoder; of many, a third are enough.
    """
    labelled, tuning = _labelled(operations), tuning or Tuning()
    if workshop.quick:
        kept = sorted(role for role in workshop.tuned if role.startswith(_HELD_OUT_ROLE))
        final = workshop.tuned.get("final", Tuned(workshop.stock))
        return [final, *(workshop.tuned[role] for role in kept)]
    for role in [role for role in workshop.tuned if role.startswith(_HELD_OUT_ROLE)]:
        del workshop.tuned[role]
    if len(labelled) < 2:
        return []
    many = len(labelled) >= _MANY_OPERATIONS
    folds = cross_validation(labelled, folds=3)[:1] if many else cross_validation(labelled, folds=2)
    shorter = replace(tuning, steps=math.ceil(tuning.steps / 2))
    return [
        _tuned(f"{_HELD_OUT_ROLE} {n}", f"Tuning for trial {n}", fold.train, workshop, shorter)
        for n, fold in enumerate(folds, 1)
    ]


def _labelled(operations: Sequence[Operation]) -> list[Operation]:
    """In an order that does not depend on the caller's."""
    labelled = (op for op in operations if _classes_shown([op]))
    return sorted(labelled, key=lambda operation: operation.key)


def _classes_shown(operations: Sequence[Operation]) -> list[str]:
    return sorted({label for operation in operations for label in labels_with_frames(operation)})


def _tuned(
    role: str, stage: str, operations: Sequence[Operation], workshop: Workshop, tuning: Tuning
) -> Tuned:
    if not workshop.quick and (not tuning.steps or len(_classes_shown(operations)) < 2):
        workshop.tuned[role] = Tuned(workshop.stock)
        return workshop.tuned[role]
    tune = partial(_tune, stage, operations, workshop, tuning)
    return workshop.encoder(role, method=asdict(tuning), operations=operations, tune=tune)


def _tune(
    stage: str, operations: Sequence[Operation], workshop: Workshop, tuning: Tuning, state: Path
) -> Network:
    torch.manual_seed(workshop.seed)
    # It stays in evaluation mode: batch statistics of so few patients would not hold for others.
    network = Network.of(workshop.stock).to(best_device()).requires_grad_(False)
    cut = Cut(network, tail_share=tuning.tail_share)
    frames = sum(len(operation.times_s) for operation in operations)
    steps = min(tuning.steps, math.ceil(frames * _VIEWS_OF_A_FRAME * _USES_OF_A_VIEW / _BATCH))
    views = draw_views(
        operations,
        cut,
        labels=_classes_shown(operations),
        count=math.ceil(steps * _BATCH / _USES_OF_A_VIEW),
        seed=workshop.seed,
        progress=partial(workshop.progress, f"{stage}: preparing frames"),
    )
    head = nn.Linear(network.channels, views.phases.shape[1] + views.tools.shape[1])
    head.to(best_device())
    weights = [weight.requires_grad_(True) for weight in cut.tail_weights]
    size = float(
        torch.cat([weight.detach().flatten() for weight in weights if weight.ndim > 1]).std()
    )
    peaks = (tuning.learning_rate * size, 1e-3)
    optimiser = torch.optim.AdamW([{"params": weights}, {"params": head.parameters()}], fused=True)
    # Short epochs, so that the rate can follow its ramp from one to the next.
    epochs = math.ceil(steps / 5)
    one_in = math.ceil(len(views.phases) / (5 * _BATCH))

    def set_rates(epoch: int) -> None:
        through = (epoch + 0.5) / epochs
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * min(through / 0.1, (1 - through) / 0.9)

    run_epochs(
        nn.ModuleList([network, head]),
        loss=partial(_loss, cut, head, views, tuning.mixing),
        optimiser=optimiser,
        schedule=Schedule(f"{stage}: the encoder", epochs, len(views.phases), _BATCH, one_in),
        workshop=workshop,
        state=state,
        before_epoch=set_rates,
    )
    return network


def _loss(
    cut: Cut,
    head: nn.Linear,
    views: Views,
    mixing: float,
    batch: NDArray[np.int64],
    random: np.random.Generator,
) -> Tensor:
    """Phases, and tools where they are labelled: tools cannot be told from the patient's look."""
    rows = torch.from_numpy(batch).to(views.phases.device)
    share = torch.from_numpy(random.uniform(0, mixing, len(batch))).float().to(rows.device)

    def mixed(values: Tensor) -> Tensor:
        values = values[rows].float()
        return values.lerp(values.roll(1, 0), share.view(-1, *[1] * (values.ndim - 1)))

    scores = head(cut.tail(mixed(views.activations)).mean((1, 2)))
    phases, tools = mixed(views.phases), mixed(views.tools)
    of_phases, of_tools = scores.split([phases.shape[1], tools.shape[1]], 1)
    tool_loss = functional.binary_cross_entropy_with_logits(
        of_tools, tools.nan_to_num(), weight=tools.isfinite().float(), reduction="sum"
    )
    return functional.cross_entropy(of_phases, phases, label_smoothing=0.1) + tool_loss / len(batch)
