"""Which cases an audience sees, and under which names and fields."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from trocar.errors import UsageError
from trocar.labels.names import name_key
from trocar.library.annotation.edits import MARK_WIDTH_S
from trocar.library.annotation.reviewing import Labelling, labelling_of
from trocar.library.cohorts.aliases import neutral_fields
from trocar.library.cohorts.timelines import TimedCase
from trocar.library.showing import shapes
from trocar.timeline import Timeline

MOST_FILTERS = 20
_LEADING_FIELDS = ("procedure", "surgeon", "date")


class PlainError(UsageError):
    """Its message holds nothing but what was asked, so a viewer may read it."""


class NotShownError(PlainError):
    """The same whether a thing is absent or is kept from this audience."""


@dataclass(frozen=True)
class Shown:
    """A case before an audience. Its name and fields are read from here, and only from here."""

    timed: TimedCase
    is_withheld: bool
    to_owner: bool

    @property
    def id(self) -> str:
        return self.timed.alias

    @property
    def name(self) -> str:
        return self.timed.case.name if self.to_owner else self.timed.alias

    @cached_property
    def fields(self) -> Mapping[str, str]:
        return self.timed.fields if self.to_owner else neutral_fields(self.timed.fields)

    @property
    def duration_s(self) -> float:
        return self.timed.case.duration_s

    @property
    def aspect(self) -> float:
        case = self.timed.case
        area = case.picture_area
        width = case.width * (area["right"] - area["left"])
        return round(width / (case.height * (area["bottom"] - area["top"])), 3)

    @cached_property
    def labelling(self) -> Labelling:
        return labelling_of(self.timed)

    @cached_property
    def phases(self) -> tuple[str, ...]:
        return self.timed.timeline.labels

    @cached_property
    def words(self) -> str:
        return "\n".join([self.name, self.id, *self.fields.values()]).casefold()

    def summary(self) -> dict[str, Any]:
        """The fields of a `CaseSummary`."""
        return {
            "id": self.id,
            "case": self.name,
            "duration_s": self.duration_s,
            "aspect": self.aspect,
            "fields": {name: self.fields[name] for name in sorted(self.fields, key=field_rank)},
            "phases": shown_spans(self.timed.timeline, saved=self.timed.labelled),
            "labelling": self.labelling,
            "is_withheld": self.is_withheld,
        }

    def phases_to_edit(self) -> list[shapes.ShownSpan]:
        """The phases with the open marks among them, each as wide as an edit may point at."""
        marks = [
            shapes.ShownSpan(at_s, at_s + MARK_WIDTH_S, label, None, "person", False, is_open=True)
            for at_s, label in self.timed.marks
        ]
        spans = shown_spans(self.timed.timeline, saved=self.timed.labelled)
        return sorted([*marks, *spans], key=lambda span: span.start_s)

    def moment(self, start_s: float, end_s: float) -> dict[str, Any]:
        """The fields of a `ShownMoment`."""
        return {
            "case_id": self.id,
            "case": self.name,
            "start_s": start_s,
            "end_s": end_s,
            "aspect": self.aspect,
            "duration_s": self.duration_s,
            "phase": self.timed.timeline.label_at((start_s + end_s) / 2),
        }


class Roster:
    """The cases that an audience sees at one moment, in the order of the names that it sees."""

    def __init__(self, cases: Iterable[Shown] = (), *, phase_order: Iterable[str] = ()) -> None:
        self.cases = sorted(cases, key=lambda one: one.name.casefold())
        self.phase_order = tuple(phase_order)
        self.by_id = {one.id: one for one in self.cases}
        self.by_row = {one.timed.case.id: one for one in self.cases}

    def __getitem__(self, case_id: str) -> Shown:
        if case_id not in self.by_id:
            raise no_case(case_id)
        return self.by_id[case_id]

    @cached_property
    def by_real_name(self) -> dict[str, Shown]:
        return {one.timed.case.name: one for one in self.cases}

    @cached_property
    def field_values(self) -> dict[str, set[str]]:
        values: dict[str, set[str]] = {}
        for one in self.cases:
            for name, value in one.fields.items():
                values.setdefault(name, set()).add(value)
        return values

    @cached_property
    def phases(self) -> set[str]:
        return set().union(*{one.phases for one in self.cases})

    def matching(self, wanted: shapes.CaseFilter) -> list[Shown]:
        if len(wanted.fields) > MOST_FILTERS:
            raise PlainError(f"filter by at most {MOST_FILTERS} fields, not {len(wanted.fields)}")
        cases = self.cases
        for word in wanted.text.casefold().split():
            cases = [one for one in cases if word in one.words]
        for name, _, value in (pair.partition("=") for pair in wanted.fields):
            known = self.field_values.get(name, ())
            values = {each for each in known if name_key(each) == name_key(value)}
            cases = [one for one in cases if one.fields.get(name) in values]
        if wanted.labelling:
            cases = [one for one in cases if one.labelling == wanted.labelling]
        return cases

    def rows(self, wanted: shapes.CaseFilter) -> list[int]:
        """The catalogue's ids of the cases that match, by which the library's verbs take them."""
        return [one.timed.case.id for one in self.matching(wanted)]


def field_rank(name: str) -> tuple[int, str]:
    return (*_LEADING_FIELDS, name).index(name), name


def no_case(case_id: str) -> NotShownError:
    return NotShownError(f"there is no case {case_id!r}; it may have been removed")


def shown_spans(timeline: Timeline, *, saved: Iterable[object] = ()) -> list[shapes.ShownSpan]:
    saved = set(saved)
    return [
        shapes.ShownSpan(
            span.start_s,
            span.end_s,
            span.label,
            span.confidence,
            span.source,
            is_accepted=span.source == "model" and span in saved,
        )
        for span in timeline
    ]
