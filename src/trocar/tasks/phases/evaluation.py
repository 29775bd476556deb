"""Evaluation of a phase recipe on held-out operations."""

import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from trocar.labels import LabelSet, writing
from trocar.metrics import PhaseScores, Spread, per_class_ap, phase_order, score_phases
from trocar.metrics.seeds import mean_scores, spreads, spreads_to_dict
from trocar.series import TimeSeries
from trocar.tasks.phases.task import PHASES, predictor, recognise_online, to_series, to_timeline
from trocar.timeline import PHASE_TRACK, UNLABELLED, Timeline
from trocar.training import Model, Operation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MODES = ("offline", "online")

_HEADLINE = ("accuracy", "precision", "recall", "f1", "f1_ban", "jaccard", "edit")
_CONFIDENCE_BINS = 10
_MAPPED_FRAMES = 200  # of each case
_CASES_A_FIGURE = 10


@dataclass(frozen=True)
class Prediction:
    """The true, offline and online timelines of one held-out case."""

    case: str
    fold: str
    duration_s: float
    truth: Timeline
    offline: Timeline
    online: Timeline
    seed: int = 0
    probabilities: Mapping[str, TimeSeries] = field(default_factory=dict, repr=False, compare=False)
    """By mode, each phase's probability at each frame."""
    features: TimeSeries | None = field(default=None, repr=False, compare=False)
    """Those of some labelled frames, by the fold's encoder."""

    def to_rows(self) -> Iterator[dict[str, Any]]:
        """A row for each span of the three timelines."""
        about = {"case": self.case, "fold": self.fold, "seed": self.seed}
        for name in ("truth", *MODES):
            yield from (about | {"timeline": name} | span for span in _spans(getattr(self, name)))


@dataclass(frozen=True)
class Evaluation:
    """The predictions of all folds and seeds. Its scores are means over the seeds."""

    recipe: str
    predictions: Sequence[Prediction]
    protocol: str = "strict"
    aliases: Mapping[str, str] = field(default_factory=dict)  # by case

    @cached_property
    def by_seed(self) -> dict[int, Self]:
        seeds = dict.fromkeys(one.seed for one in self.predictions)
        if len(seeds) == 1:
            return dict.fromkeys(seeds, self)
        return {
            seed: replace(self, predictions=[one for one in self.predictions if one.seed == seed])
            for seed in seeds
        }

    @cached_property
    def offline(self) -> PhaseScores:
        return self._scores("offline")

    @cached_property
    def online(self) -> PhaseScores:
        return self._scores("online")

    def calibration_error(self, mode: str) -> float:
        """The expected calibration error, weighted by time, in percentage points."""
        return Spread.of(_calibration_error(run.predictions, mode) for run in self._runs).mean

    def per_class_ap(self, mode: str) -> dict[str, Spread]:
        """Each phase's average precision over all labelled frames, and its spread over seeds."""
        return spreads([_per_class_ap(run.predictions, mode, self._labels) for run in self._runs])

    def summary(self, mode: str) -> dict[str, Spread]:
        """The main scores: each one's mean and standard deviation over the seeds."""
        return spreads([run._headline(mode) for run in self._runs])

    def to_rows(self) -> Iterator[dict[str, Any]]:
        """The main scores, in a row for each seed and mode."""
        for seed, run in self.by_seed.items():
            for mode in MODES:
                yield {"recipe": self.recipe, "mode": mode, "seed": seed} | run._headline(mode)

    def to_dict(self) -> dict[str, Any]:
        """The offline scores, with the online ones and every timeline beneath them."""
        offline, online = (
            getattr(self, mode).to_dict()
            | {
                "calibration_error": self.calibration_error(mode),
                "per_class_ap": {
                    label: one["mean"]
                    for label, one in spreads_to_dict(self.per_class_ap(mode)).items()
                },
                "over_seeds": spreads_to_dict(self.summary(mode)),
            }
            for mode in MODES
        )
        cases = [
            {"case": one.case, "fold": one.fold, "seed": one.seed}
            | {name: _spans(getattr(one, name)) for name in ("truth", *MODES)}
            for one in self.predictions
        ]
        about = {"recipe": self.recipe, "seeds": list(self.by_seed)}
        return {**about, **offline, "online": online, "cases": cases}

    def write_predictions(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write truth.csv, offline.csv and online.csv, as label files that can be scored.

        With several seeds the predictions are offline-seed0.csv and so on.
        """
        files = {"truth": (self._runs[0], "truth")} | {
            mode + f"-seed{seed}" * (len(self._runs) > 1): (run, mode)
            for seed, run in self.by_seed.items()
            for mode in MODES
        }
        return [
            written
            for name, (run, kind) in files.items()
            for written in writing.write(
                [LabelSet(p.case, PHASE_TRACK, "", getattr(p, kind)) for p in run.predictions],
                Path(folder, f"{name}.csv"),
            )
        ]

    def figures(self, *, aliased: bool = True) -> "dict[str, Figure]":
        """Matplotlib figures, by name. Cases appear by alias, unless `aliased` is off.

        The timelines are the first seed's, and the embedding that of its largest fold.
        """
        from trocar import figures

        first, names, drawn = self._runs[0].predictions, self.aliases if aliased else {}, {}
        for page, start in enumerate(range(0, len(first), _CASES_A_FIGURE), 1):
            cases = {
                names.get(one.case, one.case): {k: getattr(one, k) for k in ("truth", *MODES)}
                for one in first[start : start + _CASES_A_FIGURE]
            }
            name = "timelines" + f"-{page}" * (page > 1)
            drawn[name] = figures.draw_timelines(cases, labels=self._labels)
        for mode in MODES:
            drawn[f"confusion-{mode}"] = figures.draw_confusion(getattr(self, mode).confusion_s)
        precisions = {mode: self.per_class_ap(mode) for mode in MODES}
        drawn["average-precision"] = figures.draw_average_precision(precisions)
        # Each fold has an encoder of its own, so the features of two cannot share a map.
        ((largest, _),) = Counter(one.fold for one in first).most_common(1)
        if own := [(p.truth, p.features) for p in first if p.fold == largest and p.features]:
            drawn["embedding"] = figures.draw_embedding(
                {"Held-out frames (t-SNE)": np.concatenate([some.values for _, some in own])},
                classes=[truth.label_at(at) or "" for truth, some in own for at in some.times_s],
                labels=self._labels,
            )
        return drawn

    def draw(
        self, folder: str | os.PathLike[str], *, format: str = "pdf", aliased: bool = True
    ) -> list[Path]:
        """Write the `figures` into a folder, as "pdf", "svg" or "png"."""
        from trocar.figures import save_figures

        return save_figures(self.figures(aliased=aliased), Path(folder), format=format)

    @property
    def _runs(self) -> list[Self]:
        return list(self.by_seed.values())

    @cached_property
    def _labels(self) -> Sequence[str]:
        return phase_order(one.truth for one in self._runs[0].predictions)

    def _scores(self, mode: str) -> PhaseScores:
        if len(self._runs) > 1:
            runs: list[PhaseScores] = [getattr(run, mode) for run in self._runs]
            return mean_scores(runs)
        return score_phases(
            {one.case: one.truth for one in self.predictions},
            {one.case: getattr(one, mode) for one in self.predictions},
            protocol=self.protocol,
        )

    def _headline(self, mode: str) -> dict[str, float]:
        return {name: getattr(getattr(self, mode), name) for name in _HEADLINE} | {
            "map": Spread.of(one.mean for one in self.per_class_ap(mode).values()).mean,
            "calibration_error": self.calibration_error(mode),
        }


def predict(model: Model, operation: Operation, *, fold: str = "test", seed: int = 0) -> Prediction:
    features, times_s = operation.features(model.encoder), operation.times_s
    duration_s, truth = operation.duration_s, operation.phases
    offline, online = (
        mode(model, features, times_s, duration_s) for mode in (PHASES.apply, recognise_online)
    )
    by_mode = predictor(model).offline(features, times_s)[1], online["probabilities"]
    labelled = np.flatnonzero(truth.sample(times_s, labels=truth.labels) != UNLABELLED)
    mapped = labelled[:: math.ceil(len(labelled) / _MAPPED_FRAMES) or 1]
    pooled = [features[at : at + 1].mean((0, 1, 2), dtype=np.float32) for at in mapped.tolist()]
    return Prediction(
        operation.name,
        fold,
        duration_s,
        truth,
        to_timeline(model, offline, duration_s),
        to_timeline(model, online, duration_s),
        seed,
        probabilities={
            mode: to_series(model, times_s, values)
            for mode, values in zip(MODES, by_mode, strict=True)
        },
        features=TimeSeries(times_s[mapped], np.array(pooled, np.float16)) if pooled else None,
    )


def _calibration_error(predictions: Sequence[Prediction], mode: str) -> float:
    gaps_s, total_s = np.zeros(_CONFIDENCE_BINS + 1), 0.0
    for prediction in predictions:
        for span in getattr(prediction, mode):
            for true in prediction.truth.within(span.start_s, span.end_s):
                gap = span.confidence - (true.label == span.label)
                gaps_s[int(span.confidence * _CONFIDENCE_BINS)] += gap * true.duration_s
                total_s += true.duration_s
    return float(100 * np.abs(gaps_s).sum() / total_s)


def _per_class_ap(
    predictions: Sequence[Prediction], mode: str, labels: Sequence[str]
) -> dict[str, float]:
    """A phase that a fold's model was never taught has a probability of 0 there."""
    classes, scores = [np.zeros(0, np.int64)], [np.zeros((0, len(labels)))]
    for one in predictions:
        if series := one.probabilities.get(mode):
            classes.append(one.truth.sample(series.times_s, labels=labels))
            scores.append(series.values @ (np.array(series.labels)[:, None] == np.array(labels)))
    return per_class_ap(np.concatenate(classes), np.concatenate(scores), labels=labels)


def _spans(timeline: Timeline) -> list[dict[str, Any]]:
    names = ("start_s", "end_s", "label", "confidence")
    return [{name: getattr(span, name) for name in names} for span in timeline]
