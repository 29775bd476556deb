"""Label Studio's timeline labels: an export (JSON or JSON-MIN), or a webhook's payload.

Its frames count from 1, and a range includes its last frame.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from trocar.errors import InputError, UsageError
from trocar.labels.annotation import Annotation, Entry, at
from trocar.timeline import PHASE_TRACK

_FRAME_RATE = re.compile(r"""<Video\b[^>]*\bframerate=["']([1-9][\d.]*)["']""", re.I)
_UPLOAD_PREFIX = re.compile(r".*upload/\d+/[0-9a-f]{8}-")
_RATE_KEYS = ("fps", "framerate", "frame_rate", "video_fps")
_NO_RATE = (
    "Label Studio counts frames, and this export does not give their rate; it is the frameRate of "
    "the project's Video tag (24 if it has none)"
)


def recognises(text: str) -> bool:
    return '"timelinelabels"' in text


def read(path: Path, document: Any, *, fps: float | None) -> list[Annotation]:
    if isinstance(document, dict) and "annotation" in document:
        stated = _FRAME_RATE.search(document.get("project", {}).get("label_config", ""))
        fps = fps or (float(stated[1]) if stated else None)
        document = document.get("task", {}) | {"annotations": [document["annotation"]]}
    annotations = []
    for number, task in enumerate(document if isinstance(document, list) else [document], start=1):
        with at(path, place := f"task {number}"):
            rate = _own_rate(task.get("data", task)) or fps
            for annotator, controls in _work_on(task):
                if not controls:
                    continue
                if rate is None:
                    raise InputError(f"{path}: {_NO_RATE}", code="needs_fps")
                annotations += [
                    Annotation(
                        path=path,
                        format="Label Studio",
                        entries=[
                            entry for value in values for entry in _entries(place, value, rate)
                        ],
                        case=_video(task.get("data", task)),
                        track=control,
                        annotator=annotator,
                        fps=rate,
                    )
                    for control, values in controls.items()
                ]
    if len({annotation.track for annotation in annotations}) == 1:
        for annotation in annotations:
            annotation.track = PHASE_TRACK
    return annotations


def _own_rate(data: dict[str, Any]) -> float | None:
    """A project whose videos differ in rate keeps each one's in its task."""
    for key, value in data.items():
        if key.lower() in _RATE_KEYS and value:
            if not 0 < float(value) <= 1000:
                raise UsageError(f"{value} is no frame rate")
            return float(value)
    return None


def _work_on(task: Any) -> Iterator[tuple[str, dict[str, list[Any]]]]:
    """Each person who labelled a task, with their values by control."""
    if "annotations" not in task:  # JSON-MIN
        lists = {name: values for name, values in task.items() if isinstance(values, list)}
        timelines = {name: v for name, v in lists.items() if v and "timelinelabels" in v[0]}
        yield str(task.get("annotator", "")), timelines
    for annotation in task.get("annotations", []):
        controls: dict[str, list[Any]] = {}
        for result in [] if annotation.get("was_cancelled") else annotation["result"]:
            if "timelinelabels" in result.get("value", {}):
                controls.setdefault(result["from_name"], []).append(result["value"])
        person = annotation.get("completed_by") or ""
        yield (
            str(person.get("email") or person["id"] if isinstance(person, dict) else person),
            controls,
        )


def _entries(place: str, value: Any, fps: float) -> list[Entry]:
    return [
        Entry(
            place, max(int(frames["start"]) - 1, 0) / fps, int(frames["end"]) / fps, label.strip()
        )
        for frames in value["ranges"]
        for label in value["timelinelabels"]
    ]


def _video(data: dict[str, Any]) -> str | None:
    texts = [value for value in data.values() if isinstance(value, str) and "/" in value]
    address = data.get("video") or data.get("video_url") or next(iter(texts), None)
    if address is None:
        return None
    file = address.partition("?d=")[2] or address.partition("?")[0]
    return _UPLOAD_PREFIX.sub("", unquote(file))
