"""Evaluation of a search recipe over several splits."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

from trocar.metrics import RankingScores, Spread
from trocar.metrics.seeds import mean_scores, spreads, spreads_to_dict
from trocar.tables import flat
from trocar.tasks.search.scoring import MODES, Described, Scores, score_describer
from trocar.tasks.search.task import describer
from trocar.training import Model, Operation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADLINE = ("map", "map_over_classes", "map_kumar")


@dataclass(frozen=True)
class Evaluation:
    """The scores of a recipe and of stock features, on each split."""

    recipe: str
    tested: Sequence[Sequence[str]]
    by_seed: Mapping[int, Sequence[Scores]]
    stock: Sequence[Scores]
    labels: Sequence[str]  # in their usual order
    described: Mapping[str, Described] = field(default_factory=dict, repr=False, compare=False)
    """The first split's tested stretches: by "stock" features, and "trained" by the first seed."""

    @cached_property
    def scores(self) -> list[Scores]:
        """Those of each split, as means over the seeds."""
        return [mean_scores(runs) for runs in zip(*self.by_seed.values(), strict=True)]

    def summary(self, mode: str = "moments") -> dict[str, Spread]:
        """The main scores: each one's mean and standard deviation over the seeds."""
        runs = (_over_splits([each[mode] for each in run]) for run in self.by_seed.values())
        return spreads([{name: run[name] for name in _HEADLINE} for run in runs])

    def to_rows(self) -> Iterator[dict[str, Any]]:
        """A row for each seed, split and mode. Stock features have no seed."""
        runs = [(self.recipe, seed, run) for seed, run in self.by_seed.items()]
        for recipe, seed, run in [*runs, ("stock", None, self.stock)]:
            for split, scores in enumerate(run, 1):
                for mode in MODES:
                    about = {"recipe": recipe, "mode": mode, "seed": seed, "split": split}
                    yield about | flat(scores[mode])

    def to_dict(self) -> dict[str, Any]:
        """The scores of moments come first, since those are what `search` ranks."""
        modes = {
            mode: _over_splits([each[mode] for each in self.scores])
            | {"over_seeds": spreads_to_dict(self.summary(mode))}
            for mode in MODES
        }
        return {
            "recipe": self.recipe,
            "seeds": list(self.by_seed),
            **modes["moments"],
            "modes": modes,
            "stock": {mode: _over_splits([each[mode] for each in self.stock]) for mode in MODES},
            "splits": [
                {"tested": list(names)} | {mode: scores[mode].to_dict() for mode in MODES}
                for names, scores in zip(self.tested, self.scores, strict=True)
            ],
        }

    def figures(self) -> "dict[str, Figure]":
        """Matplotlib figures of moments, by name. Error bars span all seeds and splits."""
        from trocar import figures

        trained = [scores for run in self.by_seed.values() for scores in run]
        precisions = {
            "trained": self._per_class_ap(trained),
            "stock": self._per_class_ap(self.stock),
        }
        drawn = {"average-precision": figures.draw_average_precision(precisions)}
        if self.described:
            drawn["embedding"] = figures.draw_embedding(
                {f"{k.capitalize()} (t-SNE)": one.moments for k, one in self.described.items()},
                classes=self.described["trained"].labels,
                labels=self.labels,
            )
        return drawn

    def draw(self, folder: str | os.PathLike[str], *, format: str = "pdf") -> list[Path]:
        """Write the `figures` into a folder, as "pdf", "svg" or "png"."""
        from trocar.figures import save_figures

        return save_figures(self.figures(), Path(folder), format=format)

    def _per_class_ap(self, runs: Sequence[Scores]) -> dict[str, Spread]:
        found = [scores["moments"].per_class_ap for scores in runs]
        labels = [label for label in self.labels if any(label in one for one in found)]
        return {label: Spread.of(one[label] for one in found if label in one) for label in labels}


def score_model(model: Model, operations: Sequence[Operation], **options: Any) -> Scores:
    """`score_describer` for a model of any recipe."""
    return score_describer(describer(model), model, operations, **options)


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
