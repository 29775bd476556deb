"""Scoring a search model: how it ranks the labelled spans of held-out operations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trocar.index.steps import Vectors, nearest, steps_between, unit
from trocar.metrics import RankingScores, score_rankings
from trocar.tasks.search.base import Describer
from trocar.timeline import Span
from trocar.training import Model, Operation

WINDOW_S = 20.0

# What is searched for, and among what. A moment is described within its case, and a clip alone.
MODES = ("moments", "clip_to_moments", "clips")

Scores = Mapping[str, RankingScores]  # by mode


class Described(NamedTuple):
    """The labelled stretches of some operations, each with its two descriptors."""

    moments: Vectors
    clips: Vectors
    labels: Sequence[str]
    owners: Sequence[int]  # the index of each one's operation

    def scores(self, *, same_operation: bool = False) -> Scores:
        """Each is a query against those of the other operations, or against all but itself."""
        classes = np.unique(self.labels, return_inverse=True)[1]
        groups = np.arange(len(self.owners)) if same_operation else np.array(self.owners)
        pairs = (self.moments, self.moments), (self.clips, self.moments), (self.clips, self.clips)
        return {
            mode: score_rankings(
                _rankings(queries, unit(ranked), classes, groups), labels=self.labels
            )
            for mode, (queries, ranked) in zip(MODES, pairs, strict=True)
        }


def score_describer(
    loaded: Describer,
    model: Model,
    operations: Sequence[Operation],
    *,
    window_s: float | None = WINDOW_S,
    same_operation: bool = False,
) -> Scores:
    described = describe_stretches(loaded, model, operations, window_s=window_s)
    return described.scores(same_operation=same_operation)


def describe_stretches(
    loaded: Describer,
    model: Model,
    operations: Sequence[Operation],
    *,
    window_s: float | None = WINDOW_S,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Described:
    moments, clips, labels, owners = [], [], [], []
    for owner, operation in enumerate(operations):
        progress(owner, len(operations))
        features, times_s = operation.features(model.encoder), operation.times_s
        descriptors = loaded.case(features, times_s, operation.duration_s)
        for span in stretches(operation, window_s=window_s):
            steps = steps_between(span.start_s, span.end_s, model.step_s, count=len(descriptors))
            moments.append(descriptors[steps].mean(axis=0))
            first, stop = times_s.searchsorted((span.start_s, span.end_s))
            if first == stop:
                first = nearest(times_s, np.array([span.middle_s]))[0]
            frames = slice(first, max(stop, first + 1))
            own_times_s = times_s[frames] - span.start_s
            clips.append(loaded.clip(features[frames], own_times_s, span.duration_s))
            labels.append(span.label)
            owners.append(owner)
    return Described(np.array(moments), np.array(clips), labels, owners)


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
    queries: Vectors, ranked: Vectors, classes: NDArray[np.intp], groups: NDArray[np.intp]
) -> Iterator[NDArray[np.bool_]]:
    for query, its_class, its_group in zip(queries, classes, groups, strict=True):
        order = np.argsort(-(ranked @ query), kind="stable")
        yield classes[order[groups[order] != its_group]] == its_class
