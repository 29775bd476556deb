"""Figures for a paper. Importing this imports matplotlib."""

from trocar.figures.embedding import draw_embedding
from trocar.figures.scores import draw_average_precision, draw_confusion
from trocar.figures.style import check_format, save_figures
from trocar.figures.timelines import draw_timelines

__all__ = [
    "check_format",
    "draw_average_precision",
    "draw_confusion",
    "draw_embedding",
    "draw_timelines",
    "save_figures",
]
