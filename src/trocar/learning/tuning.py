"""The tuned encoder that the default phase and search models share."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from trocar.encoder import to_pixels
from trocar.encoder.network import Network, best_device
from trocar.learning.augment import augment
from trocar.learning.cut import Cut
from trocar.learning.operation import Operation
from trocar.learning.workshop import Tuned, Workshop


@dataclass(frozen=True)
class Tuning:
    steps: int = 500
    batch: int = 32
    learning_rate: float = 5e-4
    tail_share: float = 0.9


def tuned_encoder(
    operations: Sequence[Operation], workshop: Workshop, *, tuning: Tuning = Tuning()
) -> Tuned:
    """The encoder tuned on the operations that have phase labels; made once, then found again."""
    labelled = sorted((op for op in operations if op.phases), key=lambda op: op.key)
    labels = sorted({label for op in labelled for label in op.phases.labels})
    if len(labels) < 2 or not tuning.steps:
        return Tuned(workshop.stock)

    def tune(state: Path) -> Network:
        torch.manual_seed(workshop.seed)
        device, generator = best_device(), torch.Generator().manual_seed(workshop.seed)
        network = Network.of(workshop.stock).to(device).requires_grad_(False)
        cut = Cut(network, tail_share=tuning.tail_share)
        classes = [op.phases.sample(op.times_s, labels=labels) for op in labelled]
        rows = np.array(
            [(o, f, c) for o, y in enumerate(classes) for f, c in enumerate(y) if c >= 0]
        )
        weights = torch.tensor(np.bincount(rows[:, 2])[rows[:, 2]] ** -0.5)
        count = min(4 * len(rows), tuning.steps * tuning.batch // 2 + 4)
        rows = rows[torch.multinomial(weights, count, True, generator=generator).numpy()]
        views = []
        for first in range(0, count, 4):
            workshop.progress("Preparing frames", first, count)
            pixels = to_pixels(labelled[o].frames[f] for o, f, _ in rows[first : first + 4])
            views.append(cut.stem(augment(torch.from_numpy(pixels).to(device), generator)).half())
        pool, targets = torch.cat(views), torch.tensor(rows[:, 2], device=device)
        head = nn.Linear(network.channels, len(labels)).to(device)
        for weight in cut.tail_weights:
            weight.requires_grad_(True)
        optimiser = torch.optim.AdamW([*cut.tail_weights, *head.parameters()], fused=True)
        steps = min(tuning.steps, 4 * count // tuning.batch + 1)
        for step in range(steps):
            workshop.progress("Tuning the encoder", step, steps)
            ramp = min((step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps), 1)
            optimiser.param_groups[0]["lr"] = tuning.learning_rate * ramp
            batch = torch.randint(count, (tuning.batch,), generator=generator)
            scores = head(cut.tail(pool[batch].float()).mean((1, 2)))
            optimiser.zero_grad()
            nn.functional.cross_entropy(scores, targets[batch], label_smoothing=0.1).backward()
            optimiser.step()
        return network

    return workshop.encoder("final", method=asdict(tuning), operations=labelled, tune=tune)
