"""Features to timelines of phases. Only the training modules import PyTorch."""

from trocar.phases.recipe import RECIPES
from trocar.phases.recognising import Stream, recognise, recognise_online, to_timeline

__all__ = ["RECIPES", "Stream", "recognise", "recognise_online", "to_timeline"]
