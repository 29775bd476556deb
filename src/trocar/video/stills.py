"""A photograph or screenshot as a frame."""

import os

import av
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from trocar.errors import InputError
from trocar.video.area import find_area
from trocar.video.frame import Frame, Pixels
from trocar.video.opening import MAX_PIXELS
from trocar.video.reading import AS_STORED
from trocar.video.rendering import Renderer, survey_renderer

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF")


def read_still(path: str | os.PathLike[str]) -> Frame:
    """The still's picture area, found and scaled as a recording's is, at time 0."""
    picture = read_picture(path)
    whole = survey_renderer(AS_STORED).pixels(picture)
    return Renderer(find_area([whole]), AS_STORED).frame(0.0, picture)


def read_picture(path: str | os.PathLike[str]) -> av.VideoFrame:
    """The whole still, upright."""
    return av.VideoFrame.from_ndarray(_read_pixels(path), format="rgb24")


def _read_pixels(path: str | os.PathLike[str]) -> Pixels:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):  # Pillow would clip these to white
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return np.asarray(upright.convert("RGB"))
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path}: is not a picture that Trocar reads; give one of {', '.join(_FORMATS)}"
        ) from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path}: the picture is past the limit of 8192x8192") from error
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}") from error
