"""From recordings, stills and live sources to small, timed frames."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trocar.video.area import PictureArea
    from trocar.video.discovery import find_recordings, is_still
    from trocar.video.frame import FRAME_SIZE, Frame
    from trocar.video.live import LiveFrame, follow, replay
    from trocar.video.recording import Recording
    from trocar.video.stills import read_still

__all__ = [
    "FRAME_SIZE",
    "Frame",
    "LiveFrame",
    "PictureArea",
    "Recording",
    "find_recordings",
    "follow",
    "is_still",
    "read_still",
    "replay",
]

# Imported on first use, so that a command which decodes nothing does not wait for FFmpeg.
_MODULES = ("area", "frame", "discovery", "recording", "stills", "live")


def __getattr__(name: str) -> object:
    modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return next(getattr(module, name) for module in modules if hasattr(module, name))
