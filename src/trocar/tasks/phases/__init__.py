"""Features to timelines of phases. Only the training modules import PyTorch."""

from trocar.tasks.phases.task import Stream, recognise, recognise_online, to_timeline

__all__ = ["Stream", "recognise", "recognise_online", "to_timeline"]
