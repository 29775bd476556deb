"""From recordings, stills and live sources to small, timed frames."""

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
