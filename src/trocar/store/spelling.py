"""One spelling for each label: a label that is written takes the one that the library has."""

from collections.abc import Iterable
from dataclasses import replace

from trocar.labels.names import checked_name, name_key
from trocar.store.revisions import OpenMark
from trocar.store.store import Store
from trocar.timeline import Timeline
from trocar.training.judged import EVERY, of_label


def spelled(store: Store, timeline: Timeline) -> Timeline:
    """Each label as the library spells it, or else as the timeline first does."""
    by_key: dict[str, str] = {}
    for label in timeline.labels:
        by_key.setdefault(name_key(label), _spelling(store, label))
    if set(by_key.values()) == set(timeline.labels):
        return timeline
    return Timeline(replace(span, label=by_key[name_key(span.label)]) for span in timeline)


def spelled_judged(store: Store, judged: Timeline) -> Timeline:
    named = spelled(store, Timeline(span for span in judged if span.label != EVERY))
    return Timeline([*of_label(judged, EVERY), *named])


def spelled_marks(store: Store, marks: Iterable[OpenMark]) -> tuple[OpenMark, ...]:
    return tuple(OpenMark(time_s, _spelling(store, label)) for time_s, label in marks)


def _spelling(store: Store, label: str) -> str:
    query = "SELECT name FROM label_names WHERE key = ? LIMIT 1"
    known = store.catalogue.query(query, [name_key(label)])
    return known[0][0] if known else checked_name(label, of="label")
