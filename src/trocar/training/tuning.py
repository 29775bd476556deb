"""The tuned encoder that the default phase and search models share.

Only the encoder's tail is tuned, on activations that its stem gives once for each augmented frame.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from trocar.encoder.network import Network, best_device
from trocar.training.epochs import Schedule, run_epochs
from trocar.training.limits import ENOUGH_FRAMES, frame_count
from trocar.training.operation import Operation
from trocar.training.run import Tuned, Workshop
from trocar.training.split_encoder import Cut
from trocar.training.splits import cross_validation
from trocar.training.targets import TOOL_TRACK, labels_with_frames
from trocar.training.views import Views, draw_views

_BATCH = 32
_USES_OF_A_VIEW = 3
_USES_OF_A_FRAME = 8  # at most, so that a few short clips are a short job
_HELD_OUT_ROLE = "held-out"
_MANY_OPERATIONS = 12
_MOST_TRIED = 300
_FEWEST_NEW = 3


@dataclass(frozen=True)
class Tuning:
    steps: int
    tail_share: float  # of the encoder's weights
    learning_rate: float = 0.012  # as a share of the size of the weights, to suit any encoder
    mixing: float = 0.4  # the most of another frame that is blended into each


def tuned_encoder(
    operations: Sequence[Operation], workshop: Workshop, *, steps: int | None = None
) -> Tuned:
    """The encoder tuned on the operations that have phase labels; made once, then found again.

    Without `steps`, the labels decide how long. With 0, it stays as published.
    """
    if workshop.following:
        return workshop.tuned["final"]
    labelled = _labelled(operations)
    return _tuned("final", "Tuning", labelled, workshop, _plan(labelled, steps))


def held_out_encoders(
    operations: Sequence[Operation], workshop: Workshop, *, steps: int | None = None
) -> list[Tuned]:
    """Encoders tuned without some of the operations, on which to try what is built upon them.

    Each takes half as long as the final one. Of a few operations, each is held out of one encoder;
    of many, a third are enough. A quick refit gets those of the last full training, whose final
    encoder has not seen what was labelled since. Where that is most, the others add nothing.
    """
    kept = sorted(role for role in workshop.tuned if role.startswith(_HELD_OUT_ROLE))
    if workshop.quick:
        final = workshop.tuned.get("final", Tuned(workshop.stock))
        new = sum(operation.key not in final.seen for operation in operations)
        if new >= max(len(final.seen), _FEWEST_NEW):
            return [final]
        return [final, *(workshop.tuned[role] for role in kept)]
    for role in kept:
        del workshop.tuned[role]
    labelled = _labelled(operations)
    if len(labelled) < 2:
        return []
    many = len(labelled) >= _MANY_OPERATIONS
    folds = cross_validation(labelled, folds=3)[:1] if many else cross_validation(labelled, folds=2)
    whole = _plan(labelled, steps)
    half = replace(whole, steps=math.ceil(whole.steps / 2))
    return [
        _tuned(f"{_HELD_OUT_ROLE} {n}", f"Tuning for trial {n}", fold.train, workshop, half)
        for n, fold in enumerate(folds, 1)
    ]


def tried_with(
    tuned: Tuned, operations: Sequence[Operation], workshop: Workshop
) -> list[Operation]:
    """The labelled operations that a trial on this encoder uses, in the order given.

    Each has to be encoded, so of many it is a sample, in which seen and unseen ones take turns.
    A quick refit keeps to those that are encoded already.
    """
    final = workshop.tuned.get("final", tuned)
    labelled = _labelled(operations)
    if workshop.quick and tuned is not final:
        labelled = [operation for operation in labelled if operation.key in final.seen]
    affordable = len(labelled) * ENOUGH_FRAMES // max(frame_count(labelled), 1)
    sides = ([op for op in labelled if (op.key in tuned.seen) == seen] for seen in (True, False))
    in_turn = filter(None, chain.from_iterable(zip_longest(*sides)))
    chosen = set(islice(in_turn, min(max(affordable, _MANY_OPERATIONS), _MOST_TRIED)))
    return [operation for operation in operations if operation in chosen]


def _plan(operations: Sequence[Operation], steps: int | None) -> Tuning:
    """A span is one example however long it lasts, and few examples are soon learnt by heart."""
    most_steps, tail_share = (900, 0.9) if len(operations) >= _MANY_OPERATIONS else (600, 0.7)
    spans = sum(len(op.phases.joined()) + len(op.tracks.get(TOOL_TRACK, ())) for op in operations)
    frames = frame_count(operations)
    usual = min(most_steps, 240 + spans, math.ceil(frames * _USES_OF_A_FRAME / _BATCH))
    return Tuning(usual if steps is None else steps, tail_share)


def _labelled(operations: Sequence[Operation]) -> list[Operation]:
    """In an order that does not depend on the caller's."""
    return sorted(filter(labels_with_frames, operations), key=lambda operation: operation.key)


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
    views = draw_views(
        operations,
        cut,
        labels=_classes_shown(operations),
        count=math.ceil(tuning.steps * _BATCH / _USES_OF_A_VIEW),
        seed=workshop.seed,
        progress=partial(workshop.progress, f"{stage}: preparing frames"),
    )
    head = nn.Linear(network.channels, views.phases.shape[1] + views.tools.shape[1])
    head.to(best_device())
    weights = [weight.requires_grad_(True) for weight in cut.tail_weights]
    size = float(
        torch.cat([weight.detach().flatten() for weight in weights if weight.ndim > 1]).std()
    )
    groups = [{"params": each} for each in (weights, list(head.parameters()))]
    peaks = (tuning.learning_rate * size, 1e-3)
    optimiser = torch.optim.AdamW(groups, fused=True)
    # An epoch is one step, so that a run taken up at any step finds its rate.
    count = len(views.phases)
    schedule = Schedule(f"{stage}: the encoder", tuning.steps, count, _BATCH, -(-count // _BATCH))

    def set_rates(step: int) -> None:
        through = (step + 0.5) / tuning.steps
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * min(through / 0.1, (1 - through) / 0.9)

    run_epochs(
        nn.ModuleList([network, head]),
        loss=partial(_loss, cut, head, views, tuning.mixing),
        optimiser=optimiser,
        schedule=schedule,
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
