"""Where is this footage from? Answered from frames' fingerprints, which no recipe shapes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trocar.index.codes import FIXED_POINT, to_bits
from trocar.index.shard import Described
from trocar.index.sketch import SKETCH_SIZE
from trocar.index.steps import Times, Vectors, nearest, unit

_PROBES = 3  # frames of the query that are looked for in every case
_CANDIDATE_CASES = 16
_ALIGNED_FRAMES = 32

# How alike unrelated footage looks depends on the encoder and the camera, so a source is known by
# standing out: from the next case or, if that one holds a copy too, far more from the one after.
_SHARE_OF_SECOND, _SHARE_OF_THIRD = 0.7, 0.4
_UNRELATED = 0.35  # the most distance that another case is credited with

_PLAUSIBLE, _MOST_PLAUSIBLE = 1.5, 12  # times the best distance; places


@dataclass(frozen=True)
class Origin:
    case_id: int
    distance: float  # 1 less the mean cosine of the frames
    starts_s: list[float]  # the best place, and then any that are nearly as good


def find_source(cases: Sequence[Described], fingerprints: Vectors, times_s: Times) -> Origin | None:
    """The case that is most like the query frame for frame, if it stands out from the others."""
    if len(cases) > _CANDIDATE_CASES:
        probes = fingerprints[_spread(len(fingerprints), _PROBES)]
        cases = sorted(cases, key=lambda case: _distance(case, probes))[:_CANDIDATE_CASES]
    some = _spread(len(fingerprints), _ALIGNED_FRAMES)
    aligned = (_align(case, fingerprints[some], times_s[some]) for case in cases)
    origins = sorted(aligned, key=lambda origin: origin.distance)
    second, third, *_ = [min(other.distance, _UNRELATED) for other in origins[1:]] + [
        _UNRELATED
    ] * 2
    limit = max(_SHARE_OF_SECOND * second, _SHARE_OF_THIRD * third)
    return origins[0] if origins and origins[0].distance <= limit else None


def _spread(count: int, most: int) -> list[int]:
    taken = min(count, most)
    return [(2 * index + 1) * count // (2 * taken) for index in range(taken)]


def _distance(case: Described, probes: Vectors) -> float:
    """About how far the probes are from their nearest frames of a case, from a bit a value.

    Seen from the case's centre, the share of differing bits gives the angle between a probe and
    a frame; the law of cosines then gives their squared distance.
    """
    centre, bits = case.read("fingerprint_centre"), case.read("fingerprint_bits")
    differing = np.bitwise_count(bits ^ to_bits(probes, centre).T[:, :, None])
    angles = differing.sum(axis=1, dtype=np.uint16).min(axis=1) * (np.pi / SKETCH_SIZE)
    reach = np.linalg.norm(probes - centre, axis=1)
    radius = max(1 - float(centre @ centre), 0) ** 0.5
    return float((reach**2 + radius**2 - 2 * reach * radius * np.cos(angles)).sum())


def _align(case: Described, fingerprints: Vectors, times_s: Times) -> Origin:
    """The starts in a case at which the query's frames meet the most similar ones."""
    case_times_s = case.read("times_s")
    frames: Vectors = case.read("fingerprints").astype(np.float32) / np.float32(FIXED_POINT)
    likeness = fingerprints @ frames.T
    # A picture from between two frames is like their mean. The nearer of the two gets the credit.
    between = fingerprints @ unit(frames[:-1] + frames[1:]).T
    earlier = likeness[:, :-1] >= likeness[:, 1:]
    np.maximum(likeness[:, :-1], between * earlier, out=likeness[:, :-1])
    np.maximum(likeness[:, 1:], between * ~earlier, out=likeness[:, 1:])

    starts_s = case_times_s - times_s[0]
    met = nearest(case_times_s, (starts_s + times_s[:, None]).ravel()).reshape(likeness.shape)
    distances = (1 - np.take_along_axis(likeness, met, axis=1).mean(axis=0)).clip(min=0)
    best = distances.argsort(kind="stable")[:_MOST_PLAUSIBLE]
    plausible = best[distances[best] <= _PLAUSIBLE * distances[best[0]]]
    return Origin(case.id, float(distances[best[0]]), starts_s[plausible].clip(min=0).tolist())
