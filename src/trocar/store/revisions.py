"""A revision: one state of one person's labels on one track."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from trocar.store.migrations import m003_columns_for_meanings as format_1
from trocar.timeline import Span, Timeline
from trocar.training.judged import EVERY, judged_whole

Action = Literal[
    "edited",
    "drafted",  # an edit of one's own set, made apart from everybody else's
    "accepted",
    "checked",
    "undone",
    "redone",
    "imported",
    "restored",
    "renamed",
    "cleared",
    "chosen",
    "drawn",
]

_LONGER_THAN_ANY_CASE_S = 1e9


class OpenMark(NamedTuple):
    """The beginning of a phase whose end nobody has marked yet. It labels no time."""

    time_s: float
    label: str


@dataclass(frozen=True, slots=True)
class Revision:
    number: int
    track: str
    annotator: str
    saved_at: str
    origin: str  # for people to read; programs go by `action`
    is_reference: bool  # in force, and in the track's reference set
    timeline: Timeline
    marks: tuple[OpenMark, ...] = ()
    action: Action = "edited"
    file: str = ""  # the name of the file that was imported
    with_previous: bool = False  # made by the same act as the revision before it
    judged: Timeline = field(default_factory=Timeline)
    """Where labels may overlap: the stretches in which each is absent, unless a span says not.

    On the phase track: the stretches that a person left empty, which no prediction fills.
    """
    author: str = ""  # who saved it; empty for work from before authors were kept
    inherited: dict[str, Timeline] = field(default_factory=dict, hash=False)
    """By author, the stretches that it kept of others' work. See `store.authorship`."""

    @classmethod
    def blank(cls, track: str) -> Self:
        """What a set holds before its first revision."""
        return cls(0, track, "", "", "", is_reference=False, timeline=Timeline())

    @property
    def by_people(self) -> Timeline:
        """Its spans, less the predictions that were only accepted."""
        return Timeline(span for span in self.timeline if span.source == "person")

    @property
    def labels(self) -> tuple[str, ...]:
        """The distinct labels of its spans and marks, and those that it has judged absent."""
        labels = [*self.timeline.labels, *(mark.label for mark in self.marks), *self.judged.labels]
        return tuple(label for label in dict.fromkeys(labels) if label != EVERY)

    @property
    def content(self) -> tuple[object, ...]:
        """All that it says of the case."""
        return self.timeline, self.marks, self.judged

    @classmethod
    def decoded(cls, saved: Mapping[str, Any], *, duration_s: float | None = None) -> Self:
        """From its fields as JSON holds them, in the catalogue or in a backup of any format.

        One from before `judged` was kept is a whole track.
        """
        found = dict(saved)
        if "action" not in found:
            found["action"], found["file"] = format_1.action_and_file(found["origin"])
            parted = format_1.spans_and_marks(found["track"], found["timeline"])
            found["timeline"], found["marks"] = parted
        found["timeline"] = decode_spans(found["timeline"])
        found["marks"] = tuple(OpenMark(*mark) for mark in found["marks"])
        if found.get("judged") is None:
            limit_s = duration_s or _LONGER_THAN_ANY_CASE_S
            found["judged"] = judged_whole(found["track"], found["timeline"], duration_s=limit_s)
        else:
            found["judged"] = decode_spans(found["judged"])
        inherited = found.get("inherited", {}).items()
        found["inherited"] = {author: decode_spans(rows) for author, rows in inherited}
        return cls(**found)


class RevisionSummary(NamedTuple):
    """A revision without its spans, which are slow to read."""

    number: int
    track: str
    annotator: str
    action: Action
    with_previous: bool
    is_reference: bool  # of the set, whether or not this revision is in force
    author: str


def encode_spans(timeline: Timeline) -> list[tuple[object, ...]]:
    return [(s.start_s, s.end_s, s.label, s.confidence, s.source) for s in timeline]


def decode_spans(rows: Iterable[Sequence[Any]]) -> Timeline:
    return Timeline(Span(*row) for row in rows)
