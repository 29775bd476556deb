"""Where is this footage from? Answered from frames' fingerprints, which no recipe shapes."""

from collections.abc import Sequence

import numpy as np

from trocar.retrieval.describing import FIXED_POINT, to_bits
from trocar.retrieval.ranking import Match
from trocar.retrieval.shelf import Described
from trocar.retrieval.sketch import SKETCH_SIZE
from trocar.retrieval.steps import Times, Vectors, nearest

_PROBES = 3  # frames of the query that are looked for in every case
_CANDIDATE_CASES = 16
_ALIGNED_FRAMES = 32
LEAST_LIKENESS = 0.85


def find_source(
    cases: Sequence[Described], fingerprints: Vectors, times_s: Times, *, length_s: float
) -> Match | None:
    """The moment that looks most like the query frame for frame, if it is alike enough."""
    if len(cases) > _CANDIDATE_CASES:
        probes = fingerprints[_spread(len(fingerprints), _PROBES)]
        cases = sorted(cases, key=lambda case: _distance(case, probes))[:_CANDIDATE_CASES]
    some = _spread(len(fingerprints), _ALIGNED_FRAMES)
    matches = (_align(case, fingerprints[some], times_s[some], length_s) for case in cases)
    best = max(matches, key=lambda match: match.score, default=None)
    return best if best and best.score >= LEAST_LIKENESS else None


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


def _align(case: Described, fingerprints: Vectors, times_s: Times, length_s: float) -> Match:
    """The start in a case at which the query's frames meet the most similar ones."""
    case_times_s = case.read("times_s")
    likeness = fingerprints @ case.read("fingerprints").astype(np.float32).T / FIXED_POINT
    starts_s = case_times_s - times_s[0]
    met = nearest(case_times_s, (starts_s + times_s[:, None]).ravel()).reshape(likeness.shape)
    scores = np.take_along_axis(likeness, met, axis=1).mean(axis=0)
    start_s = max(float(starts_s[scores.argmax()]), 0.0)
    return Match(case.id, start_s, min(start_s + length_s, case.duration_s), float(scores.max()))
