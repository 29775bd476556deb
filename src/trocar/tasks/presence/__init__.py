"""Presence: where each tool, event or tag is, when several may be there at once."""

from trocar.tasks.presence.task import PRESENCE

__all__ = ["PRESENCE"]
