"""The second vote: what a picture shows, by the features of the stock encoder.

Colour alone takes a face in a warm room for tissue, and a pale eye for the room. Two scores that
hardly depend on the light are set beside it. FLESH says whether ImageNet's classifier would sooner
name something wet and organic (about 2 for tissue) or something that people wear, hold or furnish
a room with (about -1). FAMILIAR is the cosine to the nearest usual view of the same operation.
"""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trocar.privacy.cues import FAMILIAR, FLESH, PALETTE, VOTED, Cues
from trocar.privacy.detector import possibly_inside, surely_inside

Vectors = NDArray[np.float32]

SIGNATURE_TENSOR = "blocks.6.0.bn1.running_mean"  # it differs between any two trainings
_FLESH_SCALE = 10
_STRAY, _STEP = 0.5, 0.72  # cosines: to the mean of the sure pictures, and to the nearest
_STEPS, _MOST = 3, 400  # the most usual views that one step adds
# Cosines with the last picture that the network saw: of palettes, and of light and shade.
_SAME_COLOURS, _SAME_LAYOUT = 0.93, 0.75


@cache
def _published() -> tuple[str, Vectors]:
    """Written by `benchmarks/flesh_direction.py`."""
    saved = json.loads(files(__package__).joinpath("flesh_direction.json").read_bytes())
    return saved["signature"], unit(np.array(saved["direction"], np.float32))


def signature(tensor: NDArray[np.float32]) -> str:
    return hashlib.sha256(tensor.astype("<f4").tobytes()).hexdigest()[:16]


def suits(tensor: NDArray[np.float32]) -> bool:
    """Whether the encoder with this `SIGNATURE_TENSOR` is the one that the scores are made for."""
    return signature(tensor) == _published()[0]


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


def pooled(features: NDArray[np.float16]) -> Vectors:
    """A unit vector for each frame's grid of features."""
    return unit(features.astype(np.float32).mean(axis=(1, 2)))


def flesh_of(vectors: Vectors) -> Vectors:
    return np.asarray(_FLESH_SCALE * vectors @ _published()[1])


def with_vote(cues: Cues, vectors: Vectors, usual: Vectors | None = None) -> Cues:
    """The cues with the vote filled in. With no usual views, FAMILIAR stays 0."""
    cues = cues.copy()
    cues[:, VOTED], cues[:, FLESH] = 1, flesh_of(vectors)
    if usual is not None and len(usual):
        cues[:, FAMILIAR] = (vectors @ usual.T).max(axis=1, initial=0.01)
    return cues


def usual_views(cues: Cues, vectors: Vectors) -> Vectors:
    """The vectors of some pictures that stand for a case's operation. There may be none.

    They start from the sure ones, and spread by small steps to those with smoke, fog or a bag.
    """
    cues = with_vote(cues, vectors)
    chosen, possible = surely_inside(cues), possibly_inside(cues)
    chosen &= vectors @ unit(vectors[chosen].sum(axis=0)) >= _STRAY  # none may vouch for itself
    usual = _some(vectors[chosen])
    for _ in range(_STEPS):
        near = (vectors[possible] @ usual.T).max(axis=1, initial=0) >= _STEP
        reached = np.flatnonzero(possible)[near & ~chosen[possible]]
        chosen[reached] = True
        usual = np.concatenate([usual, _some(vectors[reached])])
    return usual


def _some(vectors: Vectors) -> Vectors:
    return vectors[:: len(vectors) // _MOST + 1]


class Voter:
    """Votes on pictures of one case that are not among its stored frames."""

    def __init__(
        self, encode: Callable[[bytes], NDArray[np.float16]], usual: Callable[[], NDArray[Any]]
    ) -> None:
        """`encode` gives a JPEG's stock features. `usual` is asked once, when first needed."""
        self._encode, self._usual = encode, cache(lambda: usual().astype(np.float32))

    def vector(self, pixels: NDArray[np.uint8]) -> Vectors:
        """Of a square of a stored frame's size, as one row."""
        from trocar.video.frame import Frame  # here, since it loads the decoder

        return pooled(self._encode(Frame.from_pixels(0, pixels).jpeg)[None])

    def vote(self, cues: Cues, vectors: Vectors) -> Cues:
        return with_vote(cues, vectors, self._usual())


class ChangeDetector:
    """Picks the pictures that the network must see. Those between share the last one's vote."""

    def __init__(self) -> None:
        self._last: tuple[Vectors, Vectors] | None = None

    def is_new(self, miniature: NDArray[np.uint8], cues: Cues) -> bool:
        """To be asked of each picture in order, with its row of cues."""
        # The middle only, since a scope's black surround is alike in all pictures.
        shade = miniature[8:-8:2, 8:-8:2, 1].astype(np.float32).ravel()
        layout, palette = unit(shade - shade.mean()), cues[PALETTE]
        if self._last is not None:
            pairs = zip((palette, layout), self._last, (_SAME_COLOURS, _SAME_LAYOUT), strict=True)
            if all(now @ then >= least or np.array_equal(now, then) for now, then, least in pairs):
                return False
        self._last = palette, layout
        return True
