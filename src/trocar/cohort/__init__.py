"""Figures that compare operations, as pure functions of their phase timelines."""

from trocar.cohort.durations import CaseFigures, Spread
from trocar.cohort.in_step import InStep, in_step
from trocar.cohort.summary import Cohort, Place, Standing, summarise
from trocar.cohort.unusual import FEWEST_TO_JUDGE, Outlier

__all__ = [
    "FEWEST_TO_JUDGE",
    "CaseFigures",
    "Cohort",
    "InStep",
    "Outlier",
    "Place",
    "Spread",
    "Standing",
    "in_step",
    "summarise",
]
