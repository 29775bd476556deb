"""MultiBypass140 JSON: phases and steps, in milliseconds."""

from pathlib import Path
from typing import Any

from trocar.clock import parse_time
from trocar.labels.annotation import OVERLAPS_TRACK, Annotation, Entry, at
from trocar.labels.names import OUTSIDE_TRACK
from trocar.timeline import PHASE_TRACK

# The data set lists these among its phases, but lays them over the phase that is going on.
_LAID_OVER = {"out_of_body": OUTSIDE_TRACK, "severe_index": OVERLAPS_TRACK}


def recognises(document: Any) -> bool:
    """Other files have `phases` too, and count them in seconds."""
    if not (isinstance(document, dict) and isinstance(document.get("phases"), list)):
        return False
    return all(
        isinstance(phase, dict) and "label_name" in phase for phase in document["phases"][:1]
    )


def read(path: Path, document: Any) -> list[Annotation]:
    tracks: dict[str, list[Entry]] = {PHASE_TRACK: []}
    for key, track in (("phases", PHASE_TRACK), ("steps", "steps")):
        for number, item in enumerate(document.get(key, []), start=1):
            with at(path, place := f"item {number} of {key}"):
                label = item["label_name"].strip()
                start_ms, end_ms = parse_time(item["start"]), parse_time(item["end"])
                entry = Entry(place, start_ms / 1000, end_ms / 1000, label)
            its_track = _LAID_OVER.get(label, track) if track == PHASE_TRACK else track
            tracks.setdefault(its_track, []).append(entry)
    return [
        Annotation(path=path, format="MultiBypass140", entries=entries, track=track)
        for track, entries in tracks.items()
    ]
