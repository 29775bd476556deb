"""Writing pictures as a video that every browser plays."""

from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from trocar.files import atomically

# One thread gives the same bytes on every run.
_X264 = {"preset": "ultrafast", "crf": "24", "threads": "1", "x264-params": "deblock=0,0"}


def write_video(target: Path, pictures: Iterable[NDArray[np.uint8]], *, frame_rate: int) -> None:
    """RGB pictures of one even size, as an H.264 MP4 with a keyframe each second."""
    with (
        atomically(target) as draft,
        av.open(str(draft), "w", "mp4", container_options={"movflags": "+faststart"}) as container,
    ):
        stream = container.add_stream("libx264", frame_rate, options=_X264)
        codec = stream.codec_context
        codec.pix_fmt, codec.gop_size = "yuv420p", frame_rate
        for number, pixels in enumerate(pictures):
            if number == 0:
                codec.height, codec.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(pixels, "rgb24")))
        container.mux(stream.encode(None))
