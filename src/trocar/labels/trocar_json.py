"""Trocar's own JSON, which holds everything about a set, and a phase prediction as JSON."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from trocar.labels.annotation import Annotation, Entry, LabelSet, at
from trocar.timeline import PHASE_TRACK


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and ("sets" in document or "spans" in document)


def read(path: Path, document: Any) -> list[Annotation]:
    annotations = []
    for number, one in enumerate(document.get("sets", [document]), start=1):
        with at(path, place := f"set {number}"):
            spans = enumerate(one["spans"], start=1)
            annotations.append(
                Annotation(
                    path=path,
                    format="JSON",
                    entries=[_entry(path, f"{place}, span {at}", span) for at, span in spans],
                    case=one.get("case", "").strip() or None,
                    track=one.get("track", PHASE_TRACK).strip(),
                    annotator=one.get("annotator", "").strip(),
                )
            )
    return annotations


def as_document(sets: Iterable[LabelSet]) -> dict[str, Any]:
    return {
        "sets": [
            {"case": case, "track": track, "annotator": who, "spans": list(map(asdict, timeline))}
            for case, track, who, timeline in sets
        ]
    }


def write(sets: Iterable[LabelSet]) -> str:
    return json.dumps(as_document(sets), ensure_ascii=False, indent=1) + "\n"


def _entry(path: Path, place: str, span: Any) -> Entry:
    with at(path, place):
        confidence = span.get("confidence")
        return Entry(
            place,
            float(span["start_s"]),
            float(span["end_s"]),
            span["label"].strip(),
            None if confidence is None else float(confidence),
            span.get("source", "person").strip(),
        )
