"""Agreement between two people who labelled the same recording."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from trocar.errors import UsageError
from trocar.timeline import UNLABELLED, Timeline


@dataclass(frozen=True, slots=True)
class Disagreement:
    """A stretch to which two people gave different labels. None is no label."""

    start_s: float
    end_s: float
    first: str | None
    second: str | None


@dataclass(frozen=True, slots=True)
class PhaseAgreement:
    first_s: float  # how long each of them took the phase to last
    second_s: float
    percent: float  # of the time that either gave it, what both did (the Jaccard index)


@dataclass(frozen=True, slots=True)
class Agreement:
    """Over the time that either labelled. What only one of them labelled is a disagreement."""

    percent: float
    kappa: float | None  # Cohen's, from -1 to 1; None if both gave one label throughout
    phases: dict[str, PhaseAgreement]
    disagreements: list[Disagreement]


def compare_annotators(first: Timeline, second: Timeline) -> Agreement:
    """Both timelines have one label at a time. Their order changes no score."""
    labels = Timeline([*first, *second]).labels
    edges_s = sorted(
        {round(t, 3) for span in (*first, *second) for t in (span.start_s, span.end_s)}
    )
    pieces = list(pairwise(edges_s))
    middles_s = [(start_s + end_s) / 2 for start_s, end_s in pieces]
    ours, theirs = (
        [None if at == UNLABELLED else labels[at] for at in one.sample(middles_s, labels=labels)]
        for one in (first, second)
    )
    first_ms, second_ms, both_ms = (Counter[str | None]() for _ in range(3))
    disagreements: list[Disagreement] = []
    for (start_s, end_s), one, other in zip(pieces, ours, theirs, strict=True):
        if one is None and other is None:
            continue
        length_ms = round(1000 * (end_s - start_s))
        first_ms[one] += length_ms
        second_ms[other] += length_ms
        if one == other:
            both_ms[one] += length_ms
            continue
        last = disagreements[-1] if disagreements else None
        goes_on = last is not None and (last.end_s, last.first, last.second) == (
            start_s,
            one,
            other,
        )
        from_s = disagreements.pop().start_s if goes_on else start_s
        disagreements.append(Disagreement(from_s, end_s, one, other))
    if not (total_ms := first_ms.total()):
        raise UsageError("neither of them has labelled anything")
    observed = both_ms.total() / total_ms
    by_chance = sum(first_ms[label] * second_ms[label] for label in first_ms) / total_ms**2
    phases = {
        label: PhaseAgreement(
            first_ms[label] / 1000, second_ms[label] / 1000, 100 * both_ms[label] / either_ms
        )
        for label in labels
        if (either_ms := first_ms[label] + second_ms[label] - both_ms[label])
    }
    kappa = (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return Agreement(100 * observed, kappa, phases, disagreements)
