"""ANVIL's XML: one coder's tracks of one video, in seconds."""

from pathlib import Path
from xml.etree import ElementTree

from trocar.clock import parse_time
from trocar.labels.annotation import Annotation, Entry, at
from trocar.timeline import PHASE_TRACK


def recognises(root: ElementTree.Element) -> bool:
    return root.tag == "annotation" and root.find("body") is not None


def read(path: Path, root: ElementTree.Element) -> list[Annotation]:
    """The first track that has spans gives the phases; the others keep their names."""
    videos = [*root.findall("head/video[@master='true']"), *root.findall("head/video")]
    annotations: list[Annotation] = []
    left_out = []
    for track in root.iterfind("body/track[el]"):
        name = track.get("name", "")
        if track.find("el[@start][@end]") is None or track.get("type", "primary") != "primary":
            left_out.append(f"the track {name!r} has no times of its own, and was left out")
            continue
        annotations.append(
            Annotation(
                path=path,
                format="ANVIL",
                entries=[_entry(path, name, element) for element in track.iterfind("el")],
                case=videos[0].get("src") if videos else None,
                track=name if annotations else PHASE_TRACK,
                annotator=root.findtext("head/info[@key='coder']", ""),
            )
        )
    if annotations:
        annotations[0].notes += left_out
    return annotations


def _entry(path: Path, track: str, element: ElementTree.Element) -> Entry:
    with at(path, place := f"element {element.get('index')} of {track}"):
        label = element.findtext("attribute") or track
        start_s, end_s = (parse_time(element.attrib[edge]) for edge in ("start", "end"))
        return Entry(place, start_s, end_s, label)
