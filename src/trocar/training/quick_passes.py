"""Quick forward and backward passes on a CPU, also when other programs are using it."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_POINTWISE = ((1, 1), (0, 0), (1, 1), 1)  # stride, padding, dilation and groups


@contextmanager
def single_threaded_workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose threads each run PyTorch on one core, as the caller does meanwhile.

    PyTorch's own threads meet after every operation and spin while they wait, so that one busy
    core stalls them all. These meet only when their tasks end, and sleep until then.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(before)


class QuickPasses:
    """Runs parts of a network on the CPU by quicker operations, in bfloat16 if the CPU has it.

    The network itself is not changed. Its BatchNorm layers must be in evaluation mode, and their
    scales get no gradient.
    """

    def __init__(self, network: nn.Module, probe: Tensor) -> None:
        self._on_cpu = probe.device.type == "cpu"
        with torch.no_grad():
            with _Pairing() as pairing:
                whole = network(probe)
            with _QuickerLayers(pairing.norms):
                # They differ if a convolution's output also goes round its BatchNorm.
                agrees = torch.allclose(network(probe), whole, rtol=1e-3, atol=1e-3)
        self._norms = pairing.norms if agrees else {}

    def __call__(self, part: Callable[[Tensor], Tensor], inputs: Tensor) -> Tensor:
        if not self._on_cpu:
            return part(inputs)
        precision = torch.autocast("cpu", enabled=_has_bfloat16(), cache_enabled=False)
        with precision, _QuickerLayers(self._norms):
            return part(inputs)


def _has_bfloat16() -> bool:
    """Without these instructions it is emulated, and slower than float32."""
    return bool(torch.cpu._is_avx512_bf16_supported())


class _Norm(NamedTuple):
    mean: Tensor
    variance: Tensor
    weight: Tensor
    bias: Tensor
    eps: float


class _Pairing(TorchFunctionMode):
    """Notes the BatchNorm that directly follows a convolution, by that convolution's kernels."""

    def __init__(self) -> None:
        self.norms: dict[Tensor, _Norm] = {}
        self._kernels: Any = None
        self._output = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if _is_layer_convolution(func, args) and args[2] is None:
            self._kernels, self._output = args[1], result
        elif (
            func is functional.batch_norm and args[0] is self._output and kwargs["bias"] is not None
        ):
            self.norms[self._kernels] = _Norm(
                args[1], args[2], kwargs["weight"], kwargs["bias"], kwargs["eps"]
            )
        return result


class _QuickerLayers(TorchFunctionMode):
    """Folds BatchNorm into convolutions, and replaces the operations whose gradients are slow."""

    def __init__(self, norms: Mapping[Tensor, _Norm]) -> None:
        self._norms, self._folded = norms, {norm.mean for norm in norms.values()}

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if _is_layer_convolution(func, args):
            return self._convolve(*args)
        if kwargs and kwargs.get("inplace") and args[0].requires_grad:
            kwargs = kwargs | {"inplace": False}  # or autograd copies the tensor, twice
        if func is functional.batch_norm and args[1] in self._folded:
            return args[0]
        if func is Tensor.mean and args[1:] == ((2, 3),) and kwargs == {"keepdim": True}:
            # Squeeze-and-excitation. Its gradient must stay channels-last, as all around it are.
            return args[0].permute(0, 2, 3, 1).mean((1, 2), keepdim=True).permute(0, 3, 1, 2)
        return func(*args, **kwargs or {})

    def _convolve(self, images: Tensor, kernels: Tensor, bias: Any, *options: Any) -> Any:
        if len(images) and (norm := self._norms.get(kernels)):
            scale = norm.weight.detach() * (norm.variance + norm.eps).rsqrt()
            kernels, bias = kernels * scale.view(-1, 1, 1, 1), norm.bias - norm.mean * scale
        if torch.is_grad_enabled() and kernels.shape[2:] == (1, 1) and options == _POINTWISE:
            pixels = images.permute(0, 2, 3, 1)
            return functional.linear(pixels, kernels.flatten(1), bias).permute(0, 3, 1, 2)
        if images.requires_grad and _is_frozen_depthwise(images, kernels, *options[1:]):
            return _FrozenDepthwise.apply(images, kernels, bias, *options)
        return functional.conv2d(images, kernels, bias, *options)


def _is_layer_convolution(func: Any, args: Any) -> bool:
    """Whether this is a convolution as `nn.Conv2d` calls it, with all its arguments in order."""
    return func is functional.conv2d and len(args) == 7 and isinstance(args[1], nn.Parameter)


def _is_frozen_depthwise(
    images: Tensor, kernels: Tensor, padding: Any, dilation: Any, groups: int
) -> bool:
    is_centred = padding == tuple((side - 1) / 2 for side in kernels.shape[2:])
    is_depthwise = groups == len(kernels) == images.shape[1]
    return is_depthwise and is_centred and dilation == (1, 1) and not kernels.requires_grad


class _FrozenDepthwise(torch.autograd.Function):
    """A depthwise convolution whose gradient is another forward convolution, many times quicker."""

    @staticmethod
    def forward(ctx: Any, images: Tensor, kernels: Tensor, bias: Tensor, *options: Any) -> Tensor:
        ctx.stride, ctx.padding, _, ctx.groups = options
        ctx.kernels, ctx.shape = kernels, images.shape
        return functional.conv2d(images, kernels, bias, *options)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        [gradient], (down, across) = gradients, ctx.stride
        of_bias = gradient.sum((0, 2, 3)) if ctx.needs_input_grad[2] else None
        if ctx.stride != (1, 1):
            spread = torch.empty(ctx.shape, dtype=gradient.dtype, memory_format=torch.channels_last)
            spread.zero_()[..., ::down, ::across] = gradient
            gradient = spread
        turned = ctx.kernels.flip(2, 3).to(gradient.dtype)
        of_images = functional.conv2d(gradient, turned, None, 1, ctx.padding, 1, ctx.groups)
        return of_images, None, of_bias, None, None, None, None
