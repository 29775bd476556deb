"""A training loop that takes up, after a kill, at the very step where it was last saved."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from trocar.encoder.network import best_device
from trocar.errors import UsageError
from trocar.files import atomically
from trocar.training.run import Workshop

SAVE_EVERY_S = 60.0

Loss = Callable[[NDArray[np.int64], np.random.Generator], Tensor]  # of some examples, by number


@dataclass(frozen=True)
class Schedule:
    stage: str  # as the user reads it
    epochs: int
    examples: int
    batch: int
    one_in: int = 1  # an epoch draws this share of the examples
    decay: bool = False  # whether learning rates fall to 0 along half a cosine

    @property
    def drawn(self) -> int:
        return math.ceil(self.examples / self.one_in)

    @property
    def steps(self) -> int:
        """In an epoch."""
        return math.ceil(self.drawn / self.batch)


def run_epochs(
    learner: nn.Module,
    *,
    loss: Loss,
    optimiser: torch.optim.Optimizer,
    schedule: Schedule,
    workshop: Workshop,
    state: Path,
    before_epoch: Callable[[int], None] = lambda epoch: None,
) -> None:
    """Train `learner`. What `before_epoch` works out for the epoch belongs in its buffers."""
    learner.to(best_device())
    total = schedule.epochs * schedule.steps
    rates = [group["lr"] for group in optimiser.param_groups]
    first = _restore(learner, optimiser, state) if state.is_file() else 0
    saved_at = time.monotonic()
    for done in range(first, total):
        epoch, step = divmod(done, schedule.steps)
        if step == 0:
            before_epoch(epoch)
        # After that, or the first guess at the time left would count it as one step's work.
        workshop.progress(schedule.stage, done, total)
        if step == 0 or done == first:
            order = np.random.default_rng([workshop.seed, 0, epoch]).permutation(schedule.examples)
            batches = np.array_split(order[: schedule.drawn], schedule.steps)
        if schedule.decay:
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * (1 + math.cos(math.pi * done / total)) / 2
        optimiser.zero_grad()
        cost = loss(batches[step], np.random.default_rng([workshop.seed, 1, done]))
        cost.backward()
        optimiser.step()
        # Looked at once an epoch, since reading a value makes the CPU wait for the GPU.
        if step == schedule.steps - 1 and not cost.isfinite():
            raise UsageError(f"training diverged in epoch {epoch + 1}: set a lower learning_rate")
        if time.monotonic() - saved_at >= SAVE_EVERY_S:
            _save(learner, optimiser, state, done=done + 1)
            saved_at = time.monotonic()
    if total:
        workshop.progress(schedule.stage, total, total)


def _save(learner: nn.Module, optimiser: torch.optim.Optimizer, state: Path, *, done: int) -> None:
    tensors = {f"learner/{name}": tensor for name, tensor in learner.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with atomically(state) as draft:
        safetensors.torch.save_file(tensors | {"loop/done": torch.tensor(done)}, draft)


def _restore(learner: nn.Module, optimiser: torch.optim.Optimizer, state: Path) -> int:
    groups: dict[str, dict[str, Any]] = {}
    for key, tensor in safetensors.torch.load(state.read_bytes()).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = tensor
    learner.load_state_dict(groups.pop("learner"))
    done = int(groups.pop("loop")["done"])
    moments = {int(index): group for index, group in groups.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return done
