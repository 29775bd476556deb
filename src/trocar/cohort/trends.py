"""Trends: a cohort's figures for each value of a field, and each case's along a date or a count."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trocar.cohort.durations import CaseFigures, Spread, spreads_of, tool_spreads_of
from trocar.errors import UsageError
from trocar.labels.field_values import Column, column_of, known_field
from trocar.labels.words import natural_key

CASE_NUMBER = "number"
DATE = "date"
_MOST_MONTHS = 12  # dates that cover more are grouped by year


class Member(NamedTuple):
    """A case that the filters chose. Its name orders it, and is in no result."""

    name: str
    fields: Mapping[str, str]
    figures: CaseFigures


@dataclass(frozen=True, slots=True)
class Group:
    name: str | None  # None for the cases that lack the field, or for all if there is no field
    length: Spread
    phases: tuple[Spread, ...]
    tools: tuple[Spread, ...]


@dataclass(frozen=True, slots=True)
class Point:
    case: str
    group: str | None
    at: float | None  # its number in its group, a field's number, or a date's `toordinal`
    date: str | None  # only against a date
    duration_s: float
    phases_s: dict[str, float]
    tools_s: dict[str, float]


@dataclass(frozen=True, slots=True)
class Trends:
    by: str | None
    against: str | None
    groups: tuple[Group, ...]
    points: tuple[Point, ...]  # every counted case; in order of `at`, then those that have none
    notes: tuple[str, ...]


def trends(
    members: Sequence[Member],
    *,
    counted: Collection[str],
    every: Collection[Mapping[str, str]],
    by: str | None,
    against: str | None,
    phase_order: Sequence[str] = (),
) -> Trends:
    """Group cases `by` a field, and place them `against` a field or their case number.

    Only those `counted` have figures, but all take up a number: a tenth case is the tenth even if
    the ninth has no phases. `every` has the fields of all cases, which settle how dates are read.
    """
    column = column_of(known_field(by, every), every) if by else None
    group_of = _groups(members, column)
    against, places, notes = (
        _places(members, group_of, against, every) if against else (None, {}, [])
    )
    by_group: dict[str | None, list[CaseFigures]] = defaultdict(list)
    points = []
    for case in (one.figures for one in members if one.figures.case in counted):
        by_group[group := group_of[case.case]].append(case)
        at, day = places.get(case.case, (None, None))
        points.append(
            Point(case.case, group, at, day, case.duration_s, case.phases_s, case.tools_s)
        )
    if against and (unplaced := sum(point.at is None for point in points)):
        lacking = DATE if against == CASE_NUMBER else against
        notes.append(
            f"Not plotted, for want of a {lacking}: {unplaced:,} of {len(points):,} cases."
        )
    order = Column("", filter(None, by_group)).sort_key
    groups = tuple(
        Group(name, length, spreads_of(cases, phase_order), tool_spreads_of(cases))
        for name in sorted(by_group, key=order)
        if (length := Spread.of(cases := by_group[name], None))
    )
    points.sort(key=lambda point: (point.at is None, point.at or 0, natural_key(point.case)))
    return Trends(column.name if column else None, against, groups, tuple(points), tuple(notes))


def _groups(members: Sequence[Member], column: Column | None) -> dict[str, str | None]:
    values = {one.figures.case: one.fields.get(column.name) if column else None for one in members}
    if not (column and column.holds_dates):
        return values
    days = {case: column.dates[v].first for case, v in values.items() if v in column.dates}
    months = {f"{day:%Y-%m}" for day in days.values()}
    spelling = "%Y-%m" if len(months) <= _MOST_MONTHS else "%Y"
    return {case: days[case].strftime(spelling) if case in days else None for case in values}


def _places(
    members: Sequence[Member],
    group_of: Mapping[str, str | None],
    against: str,
    every: Collection[Mapping[str, str]],
) -> tuple[str, dict[str, tuple[float, str | None]], list[str]]:
    """The axis's name, each case's place on it with its date, and notes."""
    names, against = set[str]().union(*every), against.strip().lower()
    if against == CASE_NUMBER and against not in names:
        return against, *_numbers(members, group_of, _date_column(every))
    column = _date_column(every) if against == DATE else None
    column = column or column_of(known_field(against, every), every)
    if not column.places:
        raise UsageError(f"the {column.name} holds no dates or numbers to plot against")
    values = {one.figures.case: one.fields.get(column.name, "") for one in members}
    places = {
        case: (column.places[v][0], str(column.dates[v].first) if column.holds_dates else None)
        for case, v in values.items()
        if v in column.places
    }
    return column.name, places, []


def _numbers(
    members: Sequence[Member], group_of: Mapping[str, str | None], dates: Column | None
) -> tuple[dict[str, tuple[float, str | None]], list[str]]:
    ordered = sorted(members, key=lambda one: natural_key(one.name))
    note = "These cases have no date, so they are numbered in the order of their names."
    if dates and (dated := [one for one in ordered if one.fields.get(dates.name) in dates.dates]):
        ordered = sorted(dated, key=lambda one: dates.sort_key(one.fields[dates.name]))
        note = f"Cases are numbered in the order of their {dates.name}."
    so_far: Counter[str | None] = Counter()
    numbers: dict[str, tuple[float, str | None]] = {}
    for case in (one.figures.case for one in ordered):
        so_far[group_of[case]] += 1
        numbers[case] = so_far[group_of[case]], None
    return numbers, [note]


def _date_column(every: Collection[Mapping[str, str]]) -> Column | None:
    """The field `date`, or else the only one that holds dates and is not a birthday."""
    names = set[str]().union(*every)
    births = ("birth", "dob", "born", "geb", "naiss", "nac", "nasc")
    wanted = [DATE] if DATE in names else [n for n in names if not any(b in n for b in births)]
    columns = [column for name in wanted if (column := column_of(name, every)).holds_dates]
    return columns[0] if len(columns) == 1 else None
