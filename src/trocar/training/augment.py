"""Data augmentation for encoder tuning: a frame as of another patient, or by another camera."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageChops, ImageEnhance, ImageFilter

from trocar.training.arrays import Doubles
from trocar.video.frame import Pixels

_GREY = np.full((3, 3), 1 / 3)
_LEVELS = np.linspace(0, 1, 256)
_RELIT_SHARE = 1 / 3
_MASK_REDUCTION = 4


@dataclass(frozen=True)
class Augmentation:
    """How much frames are changed."""

    strength: float  # scales the range of every change
    mirrored: float  # the share of frames
    pasted: float  # the share that are put on another frame's tissue


# Mirrored anatomy is as good as another patient's. Most frames stay as they are, so that a phase
# on the left can still be told from its twin on the right, and half keep their own anatomy.
FOR_PHASES = Augmentation(strength=1, mirrored=1 / 3, pasted=0.5)
# Gestures are too short to be told by a patient's look, and depend on which hand is where.
FOR_GESTURES = Augmentation(strength=0.6, mirrored=0, pasted=0)


def pasted_on(pixels: Pixels, background: Pixels) -> Pixels:
    """Copy-paste augmentation: a frame's instruments, on another frame's tissue.

    The label follows the instruments, so the encoder cannot learn it from the patient's look. Only
    red tissue is swapped, and only for red tissue, so that no other instrument comes with it.
    """
    own, other = Image.fromarray(pixels), Image.fromarray(background)
    both = ImageChops.multiply(_tissue(own, margin=2), _tissue(other, margin=1))
    return np.asarray(Image.composite(other, own, both.resize(own.size, Image.Resampling.BILINEAR)))


def _tissue(image: Image.Image, *, margin: int) -> Image.Image:
    """A small, soft mask of what is about as red as most of the picture, less a margin."""
    red, green, _ = np.asarray(image.reduce(_MASK_REDUCTION), np.float32).transpose(2, 0, 1)
    redness = (red - green) / (red + 8)  # so that noise in the dark has no colour
    mask = np.interp(redness / max(np.percentile(redness, 70), 0.05), (0.35, 0.65), (0, 255))
    blurred = Image.fromarray(mask.astype(np.uint8)).filter(ImageFilter.BoxBlur(margin))
    return blurred.point(np.interp(_LEVELS, (0.73, 0.98), (0, 255)).round().tolist())


def augment(pixels: Pixels, random: np.random.Generator, amount: Augmentation) -> Pixels:
    """Random rotation, mirroring, zoom, shift, sharpness, lighting, gamma and colour."""

    def jitter(limit: float, *shape: int) -> Doubles:
        return amount.strength * random.uniform(-limit, limit, shape)

    image, centre = Image.fromarray(pixels), np.array(pixels.shape[1::-1]) / 2
    angle = jitter(math.radians(45))
    zoom = np.exp(jitter(0.38) + jitter(0.1, 2) - 0.18 * amount.strength)
    zoom[0] *= -1 if random.random() < amount.mirrored else 1
    view = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * zoom
    shift = centre * (1 + jitter(0.28, 2)) - view @ centre
    affine = np.column_stack([view, shift]).ravel().tolist()
    image = image.transform(image.size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)

    chroma, gains = np.exp(jitter(0.65)) * np.eye(3), np.exp(jitter(0.4) + jitter(0.2, 3, 1))
    gamma = np.exp(jitter(0.5))
    if random.random() < _RELIT_SHARE:  # another focus, an uneven light, and other hues
        image = ImageEnhance.Sharpness(image).enhance(float(1 + jitter(1.5)))
        light = Image.fromarray((255 * np.exp(jitter(0.5, 3, 3) - 0.5)).astype(np.uint8))
        light = light.resize(image.size, Image.Resampling.BILINEAR).convert("RGB")
        image, gains = ImageChops.multiply(image, light), gains * np.exp(0.5 * gamma)
        chroma = chroma @ (np.eye(3) + jitter(0.35, 3, 3))
    image = image.point((255 * _LEVELS**gamma).round().tolist() * 3)
    colours = gains * (_GREY + chroma @ (np.eye(3) - _GREY))
    return np.asarray(image.convert("RGB", tuple(np.column_stack([colours, [0, 0, 0]]).flat)))
