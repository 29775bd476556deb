"""The VGG Image Annotator's temporal segments, in seconds: a project's JSON, or its CSV export."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from trocar.clock import parse_time
from trocar.labels.annotation import Annotation, Entry, at, mistake
from trocar.labels.columns import tracks_by_name

_CSV_HEADER = re.compile(r"^# CSV_HEADER = (.*)", re.M)
_CSV_ATTRIBUTES = re.compile(r"^# ATTRIBUTE = (.*)", re.M)
_CHECKBOXES = 2


class _Segment(NamedTuple):
    place: str
    video: str
    times: list[Any]
    values: dict[str, Any]  # by attribute


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and {"attribute", "file", "metadata"} <= document.keys()


def recognises_csv(text: str) -> bool:
    return text.startswith("#") and bool(_CSV_HEADER.search(text))


def read(path: Path, project: Any) -> list[Annotation]:
    segments = []
    for key, item in project["metadata"].items():
        with at(path, place := f"segment {key}"):
            file = project["file"][str(project["view"][str(item["vid"])]["fid_list"][0])]
            if not item.get("xy"):
                segments.append(_Segment(place, file["fname"].strip(), item["z"], item["av"]))
    return _annotations(path, segments, project["attribute"])


def read_csv(path: Path, text: str) -> list[Annotation]:
    try:
        with at(path, "at the top"):
            stated = _CSV_ATTRIBUTES.search(text)
            attributes = json.loads(stated[1]) if stated else {}
        return _annotations(path, _csv_segments(path, text), attributes)
    except (csv.Error, RecursionError) as error:
        raise mistake(path, "its rows", error) from error


def _csv_segments(path: Path, text: str) -> Iterator[_Segment]:
    header = _CSV_HEADER.findall(text)[0].strip().split(",")
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip(", ") and not line.startswith("#"):
            with at(path, place := f"row {number}"):
                row = dict(zip(header, next(csv.reader([line])), strict=False))
                if "temporal_coordinates" in row:
                    times = json.loads(row["temporal_coordinates"])
                else:
                    times = [row["temporal_segment_start"], row["temporal_segment_end"]]
                video, values = json.loads(row["file_list"])[0].strip(), json.loads(row["metadata"])
            if row.get("spatial_coordinates", "[]") == "[]":
                yield _Segment(place, video, times, values)


def _annotations(path: Path, segments: Iterable[_Segment], attributes: Any) -> list[Annotation]:
    """An attribute is a track. Single frames and regions of a picture are no spans."""
    sets: dict[tuple[str, str], list[Entry]] = {}
    for place, video, times, values in segments:
        with at(path, place):
            for key, value in values.items() if len(times) == 2 else ():
                attribute = attributes.get(key, {})
                chosen = value.split(",") if attribute.get("type") == _CHECKBOXES else [value]
                for option in (str(one) for one in chosen if one not in ("", "_DEFAULT")):
                    label = attribute.get("options", {}).get(option, option).strip()
                    entry = Entry(place, parse_time(times[0]), parse_time(times[1]), label)
                    sets.setdefault((video, attribute.get("aname", key).strip()), []).append(entry)
    tracks = tracks_by_name(name for _, name in sets)
    return [
        Annotation(path=path, format="VIA", entries=entries, case=video, track=tracks[name])
        for (video, name), entries in sets.items()
    ]
