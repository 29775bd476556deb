"""An encoder split into a frozen stem and a tail to fine-tune.

timm's models share no layout, so the split point is found by running the model. Forward hooks then
stop a pass at that point, or start one from it.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from trocar.encoder.network import INPUT_SIZE, Network


class _ReachedSplit(Exception):
    """Stops a forward pass, and carries the activations out."""


class SplitEncoder:
    """A network split at the last block from which on lie `tail_share` of its weights or more."""

    def __init__(self, network: Network, *, tail_share: float) -> None:
        self.network = network
        device = network.mean.device
        seeded = torch.Generator().manual_seed(0)
        probe = torch.randint(256, (2, INPUT_SIZE, INPUT_SIZE, 3), generator=seeded).to(device)
        self.blank = torch.zeros_like(probe[:1])
        with torch.no_grad():
            whole = network(probe)
            for self._first, self.tail_weights in _candidates(network, probe, tail_share):
                # A connection that bypasses the split gives a shape error or another result.
                with suppress(RuntimeError):
                    if torch.allclose(self.tail(self.stem(probe)), whole, rtol=1e-3, atol=1e-3):
                        break

    def stem(self, pixels: Tensor) -> Tensor:
        """The activations at the split point."""

        def stop(_: nn.Module, inputs: tuple[Any, ...]) -> None:
            raise _ReachedSplit(inputs[0])

        with self._first.register_forward_pre_hook(stop), torch.no_grad():
            try:
                self.network(pixels)
            except _ReachedSplit as reached:
                activations: Tensor = reached.args[0]
        return activations

    def tail(self, activations: Tensor) -> Tensor:
        """The network's features, from what `stem` gave."""
        with self._first.register_forward_pre_hook(lambda _, inputs: (activations, *inputs[1:])):
            features: Tensor = self.network(self.blank)
        return features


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
