"""The library as one audience may see it: its owner, or a read-only viewer.

Viewers' routes are given an `Audience` and nothing else. It has no verb that writes, and builds
each answer from named fields, so whatever is added to the library stays unseen until it is let in.
"""

from trocar.library.showing.audience import Audience
from trocar.library.showing.roster import NotShownError, PlainError

__all__ = ["Audience", "NotShownError", "PlainError"]
