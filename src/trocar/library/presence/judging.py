"""Saving a person's word on where one label is present or absent."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from trocar.clock import format_time
from trocar.errors import UsageError
from trocar.labels.names import checked_name, name_key
from trocar.library.presence.tracks import presence_of
from trocar.privacy.stretches import joined_by_source, without
from trocar.store import Case, Store, labels
from trocar.store.authorship import claimed
from trocar.timeline import Span, Timeline
from trocar.training.judged import EVERY, of_label

_SAME_TIME_S = 0.0005


@dataclass(frozen=True, slots=True)
class Judge:
    """`label` is present over a stretch, or absent. None leaves the stretch to the model again."""

    start_s: float
    end_s: float
    label: str
    present: bool | None = True
    kind: Literal["judge"] = "judge"


@dataclass(frozen=True, slots=True)
class MoveEdge:
    """An end of a span of `label` moves. Only the time that it passes over becomes your word."""

    time_s: float
    to_s: float
    label: str
    kind: Literal["edge"] = "edge"


def judge(store: Store, case: Case, track: str, judgements: Iterable[Judge]) -> None:
    """Save some judgements as one revision. All else stays as it was, judged or not."""
    with store.catalogue.writing():
        before = labels.find(store, case, track)
        present, judged = (before.timeline, before.judged) if before else (Timeline(), Timeline())
        said = []
        for one in judgements:
            label = checked_name(one.label, of="label")
            own = [*present.labels, *judged.labels]
            label = next((known for known in own if name_key(known) == name_key(label)), label)
            if one.start_s >= case.duration_s:
                raise UsageError(f"{case.name} ends at {format_time(case.duration_s, decimals=1)}")
            span = Span(one.start_s, min(one.end_s, case.duration_s), label)
            if one.present is None and not without([span], of_label(judged, EVERY)):
                raise UsageError(
                    f"{track} was labelled as a whole here, so a label is present or absent"
                )
            present = _with(present, span, is_in=one.present is True)
            judged = _with(judged, span, is_in=one.present is not None)
            said.append(span)
        labels.write(store, case, track, present, judged=judged, authors=claimed(said))


def moved_edge(store: Store, case: Case, track: str, move: MoveEdge) -> list[Judge]:
    """What it says to move an edge. One that passes the span's other end clears the span."""
    seen = presence_of(store, case).tracks.get(track, ())
    spans = [span for span in seen if name_key(span.label) == name_key(move.label)]
    to_s = min(max(move.to_s, 0.0), case.duration_s)
    ending = next((s for s in spans if abs(s.end_s - move.time_s) < _SAME_TIME_S), None)
    starting = next((s for s in spans if abs(s.start_s - move.time_s) < _SAME_TIME_S), None)
    if ending and (to_s < ending.end_s or not starting):
        from_s, to_s, grows = ending.end_s, max(to_s, ending.start_s), to_s > ending.end_s
    elif starting:
        from_s, to_s, grows = starting.start_s, min(to_s, starting.end_s), to_s < starting.start_s
    else:
        raise UsageError(f"{move.label} has no edge at {format_time(move.time_s, decimals=3)}")
    start_s, end_s = sorted((from_s, to_s))
    return [Judge(start_s, end_s, move.label, grows)] if start_s < end_s else []


def _with(timeline: Timeline, span: Span, *, is_in: bool) -> Timeline:
    """A timeline in which one label holds, or does not, over a span."""
    own = [*without(of_label(timeline, span.label), [span]), *[span] * is_in]
    others = (each for each in timeline if each.label != span.label)
    return Timeline([*others, *joined_by_source(own)])
