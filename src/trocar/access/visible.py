"""The cases that a role may see, under the names and fields that it may see."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from trocar.errors import UsageError
from trocar.labels.field_values import Column, matching, parse_filter
from trocar.labels.words import NaturalKey, natural_key
from trocar.library.aliases import neutral_fields
from trocar.library.annotation.reviewing import LabelStatus, label_status
from trocar.library.filters import spellings_of
from trocar.library.timelines import CaseTimeline
from trocar.store.procedures import PROCEDURE_FIELD

MOST_FILTERS = 20
_MOST_CHOICES = 60
_LEADING_FIELDS = ("procedure", "surgeon", "date")


class PublicError(UsageError):
    """An error whose message holds nothing but what was asked, so a viewer may read it."""


class NotFoundError(PublicError):
    """An error that is the same whether a thing is absent or is kept from this role."""


def no_case(alias: str) -> NotFoundError:
    return NotFoundError(f"there is no case {alias!r}; it may have been removed")


@contextmanager
def told_to_anyone() -> Iterator[None]:
    """Around work on nothing but what the role may see, whose errors it may therefore read."""
    try:
        yield
    except UsageError as error:
        raise PublicError(str(error)) from error


@dataclass(frozen=True, slots=True, kw_only=True)
class CaseFilter:
    text: str = ""  # words that the name and fields must hold
    fields: Sequence[str] = ()  # each `name=value`; a name given twice means either value
    phases: Sequence[str] = ()  # any of which a case must have
    labelling: LabelStatus | None = None


@dataclass(frozen=True)
class VisibleCase:
    """A case as one role sees it. Answers take its name and fields from here, and only here."""

    timed: CaseTimeline
    is_withheld: bool
    is_identified: bool  # its real name and all its fields may be seen

    @property
    def name(self) -> str:
        return self.timed.case.name if self.is_identified else self.timed.alias

    @property
    def name_order(self) -> NaturalKey:
        """An alias is a code, so its digits are not read as numbers."""
        return natural_key(self.name) if self.is_identified else ((), self.name)

    @cached_property
    def fields(self) -> Mapping[str, str]:
        fields = self.timed.fields if self.is_identified else neutral_fields(self.timed.fields)
        return {name: fields[name] for name in sorted(fields, key=_field_rank)}

    @property
    def aspect(self) -> float:
        case = self.timed.case
        area = case.picture_area
        width = case.width * (area["right"] - area["left"])
        return round(width / (case.height * (area["bottom"] - area["top"])), 3)

    @cached_property
    def labelling(self) -> LabelStatus:
        return label_status(self.timed)

    @cached_property
    def phases(self) -> tuple[str, ...]:
        return self.timed.timeline.labels

    @cached_property
    def words(self) -> str:
        return "\n".join([self.name, self.timed.alias, *self.fields.values()]).casefold()


class VisibleCases:
    """The cases that a role sees at one moment, in the order of the names that it sees."""

    def __init__(self, cases: Iterable[VisibleCase] = (), phase_order: Iterable[str] = ()) -> None:
        self.all = sorted(cases, key=lambda one: one.name_order)
        self.phase_order = tuple(phase_order)
        self.by_alias = {one.timed.alias: one for one in self.all}
        self.by_id = {one.timed.case.id: one for one in self.all}

    def __getitem__(self, alias: str) -> VisibleCase:
        if alias not in self.by_alias:
            raise no_case(alias)
        return self.by_alias[alias]

    @cached_property
    def by_real_name(self) -> dict[str, VisibleCase]:
        return {one.timed.case.name: one for one in self.all}

    @cached_property
    def _fields_by_id(self) -> dict[int, Mapping[str, str]]:
        """With the procedures that Trocar recognised, unless all are one that has no name."""
        found = {key: its.name for key, one in self.by_id.items() if (its := one.timed.procedure)}
        if len(set(found.values())) < 2 and not any(
            PROCEDURE_FIELD in one.fields for one in self.all
        ):
            found = {}
        return {
            key: {PROCEDURE_FIELD: found[key], **one.fields} if key in found else one.fields
            for key, one in self.by_id.items()
        }

    @cached_property
    def field_values(self) -> dict[str, set[str]]:
        values: dict[str, set[str]] = {}
        for fields in self._fields_by_id.values():
            for name, value in fields.items():
                values.setdefault(name, set()).add(value)
        return {name: values[name] for name in sorted(values, key=_field_rank)}

    @cached_property
    def phases(self) -> set[str]:
        return set().union(*{one.phases for one in self.all})

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {name: Column(name, values) for name, values in self.field_values.items()}

    def choices(self, field: str) -> list[str]:
        """The values to filter by: none if there are too many, or all cases have the same."""
        values = self.field_values[field]
        differ = len(values) > 1 or any(field not in its for its in self._fields_by_id.values())
        if not differ or len(values) > _MOST_CHOICES:
            return []
        try:
            return sorted(values, key=self.columns[field].sort_key)
        except UsageError:  # an ambiguous date, of which a filter or a sort will tell
            return sorted(values, key=natural_key)

    def matching(self, wanted: CaseFilter) -> list[VisibleCase]:
        if len(wanted.fields) > MOST_FILTERS:
            raise PublicError(f"filter by at most {MOST_FILTERS} fields, not {len(wanted.fields)}")
        cases = self.all
        for word in wanted.text.casefold().split():
            cases = [one for one in cases if word in one.words]
        with told_to_anyone():
            if fields := parse_filter(wanted.fields):
                if fields.keys() - self.field_values.keys():
                    return []
                fitting = matching(self._fields_by_id, fields)
                cases = [one for one in cases if one.timed.case.id in fitting]
            if phases := spellings_of(wanted.phases, among=self.phases, kind="phase"):
                cases = [one for one in cases if not phases.isdisjoint(one.phases)]
        if wanted.labelling:
            cases = [one for one in cases if one.labelling == wanted.labelling]
        return cases

    def ids(self, wanted: CaseFilter) -> list[int]:
        """The catalogue's ids of the cases that match, by which the library's verbs take them."""
        return [one.timed.case.id for one in self.matching(wanted)]


def sort_key(sort: str, cases: VisibleCases, *, is_owner: bool) -> Callable[[VisibleCase], Any]:
    if sort == "name":
        return lambda one: one.name_order
    if sort == "duration":
        return lambda one: one.timed.case.duration_s
    # Folders are added in the order of their files' names, which viewers must not learn.
    if sort == "added" and is_owner:
        return lambda one: one.timed.case.id
    if (name := sort.removeprefix("field:")) != sort:
        column = cases.columns.get(name) or Column(name, ())
        with told_to_anyone():
            keys = {value: column.sort_key(value) for value in (*column.values, None)}
        return lambda one: keys[one.fields.get(name)]
    raise PublicError(f"cannot sort by {sort!r}; choose name, duration or field:NAME")


def _field_rank(name: str) -> tuple[int, str]:
    return (*_LEADING_FIELDS, name).index(name), name
