"""Evaluation of a search recipe over several splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from trocar.metrics import RankingScores
from trocar.tasks.search.scoring import MODES, Scores, score_describer
from trocar.tasks.search.task import describer
from trocar.training import Model, Operation


@dataclass(frozen=True)
class Evaluation:
    """The scores of a recipe and of stock features, on each split."""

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
