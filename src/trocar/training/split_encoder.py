"""An encoder split into a frozen stem and a tail to fine-tune.

timm's models share no layout, so the split point is found by running the model. A forward hook then
stops a pass at that point, or starts one from it.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

from trocar.encoder.network import INPUT_SIZE, Network
from trocar.training.quick_passes import QuickPasses


class _ReachedSplit(Exception):
    """Stops a forward pass, and carries the activations out."""


# What this thread does with the activations that reach the split point.
_AT_SPLIT: ContextVar[Callable[[Tensor], Tensor]] = ContextVar("at_split")


class SplitEncoder:
    """A network split at the last block from which on lie `tail_share` of its weights or more.

    Several threads may run the stem and the tail at once.
    """

    def __init__(self, network: Network, *, tail_share: float) -> None:
        self.network = network
        device = network.mean.device
        seeded = torch.Generator().manual_seed(0)
        probe = torch.randint(256, (2, INPUT_SIZE, INPUT_SIZE, 3), generator=seeded).to(device)
        self.blank = torch.zeros_like(probe[:1])
        self.quick = QuickPasses(network, probe)  # runs `stem` or `tail`, less exactly
        with torch.no_grad():
            whole = network(probe)
            for first, self.tail_weights in _candidates(network, probe, tail_share):
                hook = first.register_forward_pre_hook(_at_split)
                # The tail is reached through the stem: with no frame if it allows that, else one.
                for stand_in in (self.blank[:0], self.blank):
                    self._stand_in = stand_in
                    # A connection that bypasses the split gives a shape error or another result.
                    with suppress(RuntimeError):
                        if torch.allclose(self.tail(self.stem(probe)), whole, rtol=1e-3, atol=1e-3):
                            return
                hook.remove()

    def stem(self, pixels: Tensor) -> Tensor:
        """The activations at the split point."""

        def stop(activations: Tensor) -> Tensor:
            raise _ReachedSplit(activations)

        try:
            with torch.no_grad():
                self._run(pixels, at_split=stop)
        except _ReachedSplit as reached:
            activations: Tensor = reached.args[0]
        return activations

    def tail(self, activations: Tensor) -> Tensor:
        """The network's features, from what `stem` gave."""
        return self._run(self._stand_in, at_split=lambda _: activations)

    def _run(self, pixels: Tensor, *, at_split: Callable[[Tensor], Tensor]) -> Tensor:
        token = _AT_SPLIT.set(at_split)
        try:
            features: Tensor = self.network(pixels)
        finally:
            _AT_SPLIT.reset(token)
        return features


def _at_split(_: nn.Module, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    change = _AT_SPLIT.get(None)
    return (change(inputs[0]), *inputs[1:]) if change else inputs


def _candidates(
    network: Network, probe: Tensor, tail_share: float
) -> Iterator[tuple[nn.Module, list[nn.Parameter]]]:
    """Possible first blocks of the tail, latest first, each with the tail's weights."""
    called: list[nn.Module] = []
    hooks = [
        module.register_forward_pre_hook(lambda module, _: called.append(module))
        for module in network.modules()
    ]
    network(probe)
    for hook in hooks:
        hook.remove()

    def weights_from(index: int) -> list[nn.Parameter]:
        modules = dict.fromkeys(called[index:])
        return [weight for module in modules for weight in module.parameters(recurse=False)]

    wanted = tail_share * sum(weight.numel() for weight in weights_from(0))
    lists = (part for part in network.modules() if isinstance(part, nn.Sequential | nn.ModuleList))
    blocks = {block for parts in lists for block in parts if any(block.children())}
    for index, module in reversed(list(enumerate(called))):
        if module in blocks and called.count(module) == 1:
            weights = weights_from(index)
            if sum(weight.numel() for weight in weights) >= wanted:
                yield module, weights
    yield network, weights_from(0)
