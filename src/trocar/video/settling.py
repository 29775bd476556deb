"""Settling what no tag says about a recording: whether it has two eyes, and its usual shape."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, replace

import av

from trocar.video.area import find_area
from trocar.video.part import Part
from trocar.video.reading import WHOLE, Reading, Size, within
from trocar.video.rendering import survey_renderer
from trocar.video.stereo import find_stereo
from trocar.video.tags import shown_size

_UNSQUEEZED = 1.1  # width over height; a squeezed view of 16:9 has 0.89


def settled_readings(
    parts: Sequence[Part], pictures: Sequence[tuple[int, av.VideoFrame]]
) -> list[Reading]:
    """One for each part, from pictures across the recording, each after its part's number."""
    readings = [part.reading for part in parts]
    if not any(reading.stereo for reading in readings):
        stereo = find_stereo([(image, readings[number].crop) for number, image in pictures])
        readings = [replace(reading, stereo=stereo) for reading in readings]
        if stereo == "side by side":
            readings = [
                _without_bars(reading, [image for its, image in pictures if its == number])
                for number, reading in enumerate(readings)
            ]
    firsts = [_first_size(part, one) for part, one in zip(parts, readings, strict=True)]
    seen = [(number, shown_size(image, readings[number])) for number, image in pictures]
    sizes = Counter(size for _, size in seen)
    size = max(firsts)
    opening = Reading(size=size)
    others = Counter({(w, h): n for (w, h), n in sizes.items() if opening.has_bars(w / h)})
    if others.total() > sizes.total() / 2:  # it opened with something else, such as "no signal"
        size = others.most_common(1)[0][0]
    readings = [replace(reading, size=size) for reading in readings]
    for number, (width, height) in [*enumerate(firsts), *seen]:
        readings[number] = readings[number].having_seen([width / height])
    return readings


def _without_bars(reading: Reading, images: Sequence[av.VideoFrame]) -> Reading:
    """Two whole eyes with black above and below them would be taken for squeezed ones."""
    if not images:
        return reading
    area = find_area(list(map(survey_renderer(reading).pixels, images)))
    left, top, right, bottom = reading.in_stored(astuple(area))
    width, height = images[0].width * reading.pixel_aspects[1], images[0].height
    is_whole = (right - left) * width >= _UNSQUEEZED * (bottom - top) * height
    cropped = replace(reading, crop=(reading.crop[0], top, reading.crop[2], bottom))
    old, new = (shown_size(images[0], one)[reading.turns % 2] for one in (reading, cropped))
    return cropped if is_whole and new < old else reading


def _first_size(part: Part, reading: Reading) -> Size:
    """The part's size, once an eye that its tags did not tell of is taken."""
    if reading.stereo == part.reading.stereo:
        return part.width, part.height
    width, height = (part.width, part.height)[:: -1 if reading.turns % 2 else 1]
    crop = within(reading.crop, part.reading.crop) or WHOLE
    return replace(reading, crop=crop, pixel_aspects=(1, 1)).shown_size(width, height, 1)
