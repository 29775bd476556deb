"""How well a search model ranks the labelled stretches of operations that it has not seen."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trocar.index.steps import Vectors, nearest, steps_between, unit
from trocar.metrics import RankingScores, score_rankings
from trocar.tasks.search.recipes import describer
from trocar.timeline import Span
from trocar.training import Model, Operation

WINDOW_S = 20.0

# What is the query and what is ranked: a moment is described within its case, and a clip alone.
MODES = ("moments", "clip_to_moments", "clips")

Scores = Mapping[str, RankingScores]  # by mode


@dataclass(frozen=True)
class Evaluation:
    """Each split's scores, of a recipe and of stock features."""

    recipe: str
    tested: Sequence[Sequence[str]]
    scores: Sequence[Scores]
    stock: Sequence[Scores]

    def to_dict(self) -> dict[str, Any]:
        """The scores of moments come first, since those are what `search` ranks."""
        modes = {mode: _over_splits([each[mode] for each in self.scores]) for mode in MODES}
        return {
            "recipe": self.recipe,
            **modes["moments"],
            "modes": modes,
            "stock": {mode: _over_splits([each[mode] for each in self.stock]) for mode in MODES},
            "splits": [
                {"tested": list(names)} | {mode: scores[mode].to_dict() for mode in MODES}
                for names, scores in zip(self.tested, self.scores, strict=True)
            ],
        }


def score_model(
    model: Model,
    operations: Sequence[Operation],
    *,
    window_s: float | None = WINDOW_S,
    same_operation: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Scores:
    """Each stretch is a query against those of the other operations, or against all but itself."""
    describing = describer(model)
    moments, clips, labels, owners = [], [], [], []
    for owner, operation in enumerate(operations):
        progress(owner, len(operations))
        features, times_s = operation.features(model.encoder), operation.times_s
        descriptors = describing.case(features, times_s, operation.duration_s)
        for span in stretches(operation, window_s=window_s):
            steps = steps_between(span.start_s, span.end_s, model.step_s, count=len(descriptors))
            moments.append(descriptors[steps].mean(axis=0))
            first, stop = times_s.searchsorted((span.start_s, span.end_s))
            if first == stop:
                first = nearest(times_s, np.array([span.middle_s]))[0]
            frames = slice(first, max(stop, first + 1))
            own_times_s = times_s[frames] - span.start_s
            clips.append(describing.clip(features[frames], own_times_s, span.duration_s))
            labels.append(span.label)
            owners.append(owner)
    classes = np.unique(labels, return_inverse=True)[1]
    apart = np.arange(len(owners)) if same_operation else np.array(owners)
    pairs = ((moments, moments), (clips, moments), (clips, clips))
    return {
        mode: score_rankings(
            _rankings(queries, unit(np.array(ranked)), classes, apart), labels=labels
        )
        for mode, (queries, ranked) in zip(MODES, pairs, strict=True)
    }


def stretches(operation: Operation, *, window_s: float | None) -> Iterator[Span]:
    """The labelled spans, cut into whole windows where they are longer than one."""
    for span in operation.phases:
        if window_s is None or span.duration_s <= window_s:
            yield span
            continue
        for index in range(int(span.duration_s / window_s)):
            start_s = span.start_s + index * window_s
            yield Span(start_s, start_s + window_s, span.label)


def _rankings(
    queries: Sequence[Vectors], ranked: Vectors, classes: NDArray[np.intp], apart: NDArray[np.intp]
) -> Iterator[NDArray[np.bool_]]:
    for query, its_class, its_group in zip(queries, classes, apart, strict=True):
        order = np.argsort(-(ranked @ query), kind="stable")
        yield classes[order[apart[order] != its_group]] == its_class


def _over_splits(splits: Sequence[RankingScores]) -> dict[str, Any]:
    def means(by_split: Sequence[Mapping[Any, float]]) -> dict[Any, float]:
        keys = sorted({key for scores in by_split for key in scores})
        return {key: fmean(scores[key] for scores in by_split if key in scores) for key in keys}

    return {
        "map": fmean(split.map for split in splits),
        "map_sd": stdev(split.map for split in splits) if len(splits) > 1 else None,
        "map_kumar": fmean(split.map_kumar for split in splits),
        "map_over_classes": fmean(split.map_over_classes for split in splits),
        "per_class_ap": means([split.per_class_ap for split in splits]),
        "precision_at": means([split.precision_at for split in splits]),
        "queries": sum(split.queries for split in splits),
    }
