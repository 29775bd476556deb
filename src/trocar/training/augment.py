"""Frames as another camera, light or patient might have given them."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def augment(pixels: Tensor, generator: torch.Generator) -> Tensor:
    """Pixels from 0 to 255, shaped as `to_pixels` gives them, each frame changed in its own way.

    Nothing is mirrored: which hand holds an instrument is evidence.
    """

    def spread(limit: float, *shape: int) -> Tensor:
        uniform = torch.rand(len(pixels), *shape, generator=generator)
        return ((2 * uniform - 1) * limit).to(pixels.device)

    images = pixels.permute(0, 3, 1, 2).float() / 255
    images = images ** spread(0.3, 1, 1, 1).exp()
    grey = images.mean(1, keepdim=True)
    images = grey + (images - grey) * spread(0.4, 1, 1, 1).exp()
    images = images * (spread(0.25, 1, 1, 1) + spread(0.12, 3, 1, 1)).exp()

    angle = spread(math.radians(20))
    turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], 1).view(-1, 2, 2)
    zoom = (spread(0.27, 1, 1) + spread(0.1, 1, 2) - 0.13).exp()
    view = torch.cat([turn * zoom, spread(0.2, 2, 1)], 2)
    grid = functional.affine_grid(view, list(images.shape), align_corners=False)
    images = functional.grid_sample(images.clamp(0, 1), grid, align_corners=False)
    return 255 * images.permute(0, 2, 3, 1).contiguous()
