"""Recognising a procedure: novelty detection by the reconstruction error of a PCA.

A recording is judged on a sample of its frames, as the stock encoder sees them. Its distance is the
median of what the taught frames' principal axes leave unexplained. The limit comes from the taught
operations, each held out in turn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import safetensors.numpy

from trocar.encoder import Features
from trocar.training.arrays import Floats, Integers

SAMPLE_FRAMES = 96

_AXES = 48
_FRAMES_AN_AXIS = 2  # at least, so that the axes are not the frames themselves
_MOST_FITTED_FRAMES = 1500
_MOST_OPERATIONS = 100
_FOLDS = 5
# A few operations show little of how a procedure varies, so a whole recording may lie this much
# beyond the farthest of them. It is a squared distance between unit vectors, for one operation.
_MARGIN = 0.12
# Shares of the usual duration. Seconds of any laparoscopy look alike, so a clip gets no margin.
_CLIP_SHARE, _WHOLE_SHARE = 1 / 30, 1 / 3
_WHOLE_VARIETY = 0.8  # of the usual variance: a recording as varied as that is no mere clip
_TINY = 1e-6


def sample_positions(frames: int) -> Integers:
    """Evenly spread, and each frame at most once."""
    return np.unique(((np.arange(SAMPLE_FRAMES) + 0.5) * frames / SAMPLE_FRAMES).astype(np.int64))


def appearance(features: Features) -> Floats:
    """A unit vector for each frame. The square root keeps a few strong channels from ruling it."""
    pooled = features.mean((1, 2), dtype=np.float32)
    rooted = np.sign(pooled) * np.sqrt(np.abs(pooled))
    return np.asarray(rooted / np.linalg.norm(rooted, axis=1, keepdims=True).clip(_TINY))


@dataclass(frozen=True)
class Recogniser:
    centre: Floats
    axes: Floats  # (axis, channel)
    held_out: Floats  # the distance of each taught operation
    durations_s: Floats
    variances: Floats

    @classmethod
    def fit(cls, samples: Sequence[Floats], durations_s: Sequence[float]) -> Self:
        """From the `appearance` of each operation's sample."""
        samples = samples[:: -(-len(samples) // _MOST_OPERATIONS)]
        return cls(
            *_subspace(samples),
            held_out=np.array(list(_held_out(samples)), np.float32),
            durations_s=np.array(durations_s, np.float32),
            variances=np.array([sample.var(0).sum() for sample in samples], np.float32),
        )

    @classmethod
    def load(cls, data: bytes) -> Self:
        return cls(**safetensors.numpy.load(data))

    def saved(self) -> bytes:
        return safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in asdict(self).items()})

    def familiarity(self, sample: Floats, *, duration_s: float) -> float:
        """Above 0 if the recording is recognised, and about 1 if it is like a taught one."""
        distance = max(_distance(sample, self.centre, self.axes), _TINY)
        margin = float(_MARGIN / len(self.held_out) ** 0.25) * self._wholeness(sample, duration_s)
        # Of many operations, the farthest few may be mislabelled or spoilt.
        limit = float(np.quantile(self.held_out, 0.95, method="higher")) + margin + _TINY
        if distance > limit:
            return 1 - distance / limit
        return max(float(np.median(self.held_out)), _TINY) / distance

    def _wholeness(self, sample: Floats, duration_s: float) -> float:
        """From 0 for a clip to 1 for a whole operation."""
        is_varied = sample.var(0).sum() >= _WHOLE_VARIETY * np.median(self.variances)
        if is_varied and 2 * len(sample) >= SAMPLE_FRAMES:
            return 1.0
        share = max(duration_s / float(np.median(self.durations_s)), _TINY)
        return float(np.interp(np.log(share), np.log([_CLIP_SHARE, _WHOLE_SHARE]), [0, 1]))


def _subspace(samples: Sequence[Floats]) -> tuple[Floats, Floats]:
    step = -(-sum(map(len, samples)) // _MOST_FITTED_FRAMES)
    rows = np.concatenate([sample[::step] for sample in samples])
    centre = rows.mean(0)
    axes = np.linalg.svd(rows - centre, full_matrices=False)[2]
    return centre, axes[: max(min(_AXES, len(rows) // _FRAMES_AN_AXIS), 1)]


def _distance(sample: Floats, centre: Floats, axes: Floats) -> float:
    centred = sample - centre
    return float(np.median(np.square(centred - centred @ axes.T @ axes).sum(1)))


def _held_out(samples: Sequence[Floats]) -> Iterator[float]:
    """Each operation's distance from the others. A lone one is held out a stretch at a time."""
    if len(samples) == 1:
        [only] = samples
        thirds = np.arange(len(only)) * 9 // len(only) % 3
        pairs = [(only[thirds == n], only[thirds != n]) for n in range(3)]
        found = [_distance(a, *_subspace([b])) for a, b in pairs if len(a) and len(b)]
        yield float(np.mean(found or [0]))
        return
    for fold in range(folds := min(_FOLDS, len(samples))):
        subspace = _subspace([one for n, one in enumerate(samples) if n % folds != fold])
        yield from (_distance(sample, *subspace) for sample in samples[fold::folds])
