"""Pure functions of timelines and rankings. Every score is in percent."""

from trocar.metrics.alignment import agreement
from trocar.metrics.phases import compare_models, score_phases
from trocar.metrics.presence import per_class_ap
from trocar.metrics.protocols import phase_order
from trocar.metrics.rankings import RankingScores, average_precision, precision_at, score_rankings
from trocar.metrics.scores import Difference, PhaseScores, Spread

__all__ = [
    "Difference",
    "PhaseScores",
    "RankingScores",
    "Spread",
    "agreement",
    "average_precision",
    "compare_models",
    "per_class_ap",
    "phase_order",
    "precision_at",
    "score_phases",
    "score_rankings",
]
