"""Figures that compare operations, as pure functions of their phase timelines."""

from trocar.cohort.durations import CaseFigures, Spread
from trocar.cohort.in_step import InStep, in_step
from trocar.cohort.summary import Cohort, Standing, summarise

__all__ = ["CaseFigures", "Cohort", "InStep", "Spread", "Standing", "in_step", "summarise"]
