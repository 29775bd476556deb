"""Finding the case and time that a clip was cut from, by matching frame sketches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trocar.index.codes import FIXED_POINT, SKETCH_BITS, SKETCH_CENTRE, SKETCHES, to_bits
from trocar.index.shard import Described
from trocar.index.sketch import SKETCH_SIZE
from trocar.index.steps import Vectors, nearest, unit
from trocar.training.arrays import Times

_PROBES = 3  # frames of the query that are looked for in every case
_CANDIDATE_CASES = 16
_ALIGNED_FRAMES = 32

# A ratio test, since distances depend on the encoder and the camera: the best case must be well
# closer than the second or, in case that one holds a copy too, far closer than the third.
_SHARE_OF_SECOND, _SHARE_OF_THIRD = 0.7, 0.4
_UNRELATED = 0.35  # the cap on the other cases' distances

_PLAUSIBLE = 1.5  # a start within this multiple of the best distance is reported too
_MOST_PLAUSIBLE = 12


@dataclass(frozen=True)
class SourceMatch:
    """A case that may be the query's source."""

    case_id: int
    distance: float  # 1 less the mean cosine of the frames
    starts_s: list[float]  # the best place, and then any that are nearly as good


def find_source(
    cases: Sequence[Described], sketches: Vectors, times_s: Times
) -> SourceMatch | None:
    """The case that is most like the query frame for frame, if it stands out from the others."""
    if len(cases) > _CANDIDATE_CASES:
        probes = sketches[_evenly_spaced(len(sketches), _PROBES)]
        cases = sorted(cases, key=lambda case: _distance(case, probes))[:_CANDIDATE_CASES]
    some = _evenly_spaced(len(sketches), _ALIGNED_FRAMES)
    aligned = (_align(case, sketches[some], times_s[some]) for case in cases)
    origins = sorted(aligned, key=lambda origin: origin.distance)
    others = [min(other.distance, _UNRELATED) for other in origins[1:]]
    second, third, *_ = [*others, _UNRELATED, _UNRELATED]
    limit = max(_SHARE_OF_SECOND * second, _SHARE_OF_THIRD * third)
    return origins[0] if origins and origins[0].distance <= limit else None


def _evenly_spaced(count: int, most: int) -> list[int]:
    """Up to `most` evenly spaced indices."""
    taken = min(count, most)
    return [(2 * index + 1) * count // (2 * taken) for index in range(taken)]


def _distance(case: Described, probes: Vectors) -> float:
    """The approximate distance from the probes to a case's nearest frames, by binary hashes.

    Around the case's mean, the share of differing bits gives the angle between a probe and a frame.
    The law of cosines then gives their squared distance.
    """
    centre, bits = case.read(SKETCH_CENTRE), case.read(SKETCH_BITS)
    differing = np.bitwise_count(bits ^ to_bits(probes, centre).T[:, :, None])
    angles = differing.sum(axis=1, dtype=np.uint16).min(axis=1) * (np.pi / SKETCH_SIZE)
    reach = np.linalg.norm(probes - centre, axis=1)
    radius = max(1 - float(centre @ centre), 0) ** 0.5
    return float((reach**2 + radius**2 - 2 * reach * radius * np.cos(angles)).sum())


def _align(case: Described, sketches: Vectors, times_s: Times) -> SourceMatch:
    """The start times in a case at which the query's frames match best."""
    case_times_s = case.read("times_s")
    frames: Vectors = case.read(SKETCHES).astype(np.float32) / np.float32(FIXED_POINT)
    similarity = sketches @ frames.T
    # A picture from between two frames is like their mean. The nearer of the two gets the credit.
    between = sketches @ unit(frames[:-1] + frames[1:]).T
    earlier = similarity[:, :-1] >= similarity[:, 1:]
    np.maximum(similarity[:, :-1], between * earlier, out=similarity[:, :-1])
    np.maximum(similarity[:, 1:], between * ~earlier, out=similarity[:, 1:])

    starts_s = case_times_s - times_s[0]
    met = nearest(case_times_s, (starts_s + times_s[:, None]).ravel()).reshape(similarity.shape)
    distances = (1 - np.take_along_axis(similarity, met, axis=1).mean(axis=0)).clip(min=0)
    best = distances.argsort(kind="stable")[:_MOST_PLAUSIBLE]
    plausible = best[distances[best] <= _PLAUSIBLE * distances[best[0]]]
    return SourceMatch(case.id, float(distances[best[0]]), starts_s[plausible].clip(min=0).tolist())
