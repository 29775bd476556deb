"""Phase recognition: features to a timeline, offline or online."""

from trocar.tasks.phases.task import PHASES, Stream, recognise_online, to_timeline

__all__ = ["PHASES", "Stream", "recognise_online", "to_timeline"]
