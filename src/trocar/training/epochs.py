"""The training loop. After a kill, it resumes at the step of its last checkpoint."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from trocar.encoder.network import best_device
from trocar.errors import UsageError
from trocar.files import atomically
from trocar.training.run import Run

SAVE_EVERY_S = 60.0

Loss = Callable[[NDArray[np.int64], np.random.Generator], Tensor]  # of a batch, given as indices


@dataclass(frozen=True)
class Schedule:
    """The epochs and batches of one stage of training."""

    stage: str  # as the user reads it
    epochs: int
    examples: int
    batch: int
    subsample: int = 1  # an epoch draws one example in this many
    decay: bool = False  # whether learning rates fall to 0 along half a cosine
    least_steps: int = 0  # over all epochs, which draw more examples, or again, to reach it

    def chosen(self, epochs: int | None, *, setting: str, least_steps: int) -> Self:
        """Exactly the `epochs` that a user set, or else this schedule with a floor of steps."""
        if epochs is not None:
            least_steps = 0
        epochs = self.epochs if epochs is None else epochs
        stage = f"{self.stage} ({setting}={epochs})"
        return replace(self, stage=stage, epochs=epochs, least_steps=least_steps)

    @property
    def drawn(self) -> int:
        """The number of examples in an epoch."""
        least = self.batch * math.ceil(self.least_steps / max(self.epochs, 1))
        return max(math.ceil(self.examples / self.subsample), least)

    @property
    def steps(self) -> int:
        """The number of steps in an epoch."""
        return math.ceil(self.drawn / self.batch)


def run_epochs(
    learner: nn.Module,
    loss: Loss,
    optimiser: torch.optim.Optimizer,
    schedule: Schedule,
    run: Run,
    *,
    checkpoint: Path,
    before_epoch: Callable[[int], None] = lambda epoch: None,
) -> None:
    """Train `learner`. `before_epoch` must keep its results in buffers, to be checkpointed."""
    learner.to(best_device())
    total = schedule.epochs * schedule.steps
    rates = [group["lr"] for group in optimiser.param_groups]
    first = _restore(learner, optimiser, checkpoint) if checkpoint.is_file() else 0
    saved_at = time.monotonic()
    for done in range(first, total):
        epoch, step = divmod(done, schedule.steps)
        if step == 0:
            before_epoch(epoch)
        # Reported after `before_epoch`, whose time would distort the first estimate of time left.
        run.progress(schedule.stage, done, total)
        if step == 0 or done == first:
            order = np.random.default_rng([run.seed, 0, epoch]).permutation(schedule.examples)
            batches = np.array_split(np.resize(order, schedule.drawn), schedule.steps)
        if schedule.decay:
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * (1 + math.cos(math.pi * done / total)) / 2
        optimiser.zero_grad()
        cost = loss(batches[step], np.random.default_rng([run.seed, 1, done]))
        cost.backward()
        optimiser.step()
        # Checked once an epoch, since reading a value makes the CPU wait for the GPU.
        if step == schedule.steps - 1 and not cost.isfinite():
            raise UsageError(f"training diverged in epoch {epoch + 1}: set a lower learning_rate")
        if time.monotonic() - saved_at >= SAVE_EVERY_S:
            _save(learner, optimiser, checkpoint, done=done + 1)
            saved_at = time.monotonic()
    if total:
        run.progress(schedule.stage, total, total)


def _save(
    learner: nn.Module, optimiser: torch.optim.Optimizer, checkpoint: Path, *, done: int
) -> None:
    tensors = {f"learner/{name}": tensor for name, tensor in learner.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with atomically(checkpoint) as draft:
        safetensors.torch.save_file(tensors | {"loop/done": torch.tensor(done)}, draft)


def _restore(learner: nn.Module, optimiser: torch.optim.Optimizer, checkpoint: Path) -> int:
    groups: dict[str, dict[str, Any]] = {}
    for key, tensor in safetensors.torch.load(checkpoint.read_bytes()).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = tensor
    learner.load_state_dict(groups.pop("learner"))
    done = int(groups.pop("loop")["done"])
    moments = {int(index): group for index, group in groups.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return done
