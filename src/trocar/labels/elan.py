"""ELAN's .eaf: tiers of annotations between time slots, in milliseconds."""

from collections import Counter
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from trocar.labels.annotation import Annotation, Entry, at
from trocar.labels.columns import tracks_by_name
from trocar.labels.names import tidy

ROOT = "ANNOTATION_DOCUMENT"


def read(path: Path, root: Element) -> list[Annotation]:
    """A tier is a track. An annotation with no text takes its tier's name."""
    media = root.findall("HEADER/MEDIA_DESCRIPTOR")
    video = next((one for one in media if not one.get("MIME_TYPE", "").startswith("audio")), None)
    about = {} if video is None else video.attrib
    with at(path, "its time slots"):
        spans = _spans_s(root, origin_ms=int(about.get("TIME_ORIGIN", 0)))
    tiers, notes = [], []
    for tier in root.iterfind("TIER[ANNOTATION]"):
        name, entries = tier.get("TIER_ID", ""), []
        for one in tier.iterfind("ANNOTATION/*"):
            if span := spans.get(key := one.get("ANNOTATION_ID", "")):
                label = tidy(one.findtext("ANNOTATION_VALUE", "")) or name
                entries.append(Entry(f"annotation {key} of {name}", *span, label))
        if untimed := len(tier.findall("ANNOTATION")) - len(entries):
            notes.append(f"{untimed} of {name!r} have no times of their own, and were left out")
        if entries:
            tiers.append((name, tier.get("ANNOTATOR", ""), entries))
    tracks = tracks_by_name(name for name, _, _ in tiers)
    return [
        Annotation(
            path=path,
            format="ELAN",
            entries=entries,
            case=unquote(about.get("MEDIA_URL", "")) or None,
            track=tracks[name],
            annotator=annotator,
            notes=notes,
        )
        for name, annotator, entries in tiers
    ]


def _spans_s(root: Element, *, origin_ms: int) -> dict[str, tuple[float, float]]:
    """By annotation. One that is alone in referring to another shares that one's times."""
    slots = {
        slot.attrib["TIME_SLOT_ID"]: (int(slot.attrib["TIME_VALUE"]) + origin_ms) / 1000
        for slot in root.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    spans = {}
    for one in root.iterfind("TIER/ANNOTATION/ALIGNABLE_ANNOTATION"):
        start, end = one.attrib["TIME_SLOT_REF1"], one.attrib["TIME_SLOT_REF2"]
        if start in slots and end in slots:
            spans[one.attrib["ANNOTATION_ID"]] = (slots[start], slots[end])
    for tier in root.iterfind("TIER"):
        references = [one.attrib for one in tier.iterfind("ANNOTATION/REF_ANNOTATION")]
        counts = Counter(one["ANNOTATION_REF"] for one in references)
        for reference in references:
            if counts[parent := reference["ANNOTATION_REF"]] == 1 and parent in spans:
                spans[reference["ANNOTATION_ID"]] = spans[parent]
    return spans
