"""The values of cases' fields: their order, and which of them a filter means.

A filter gives each field one value or several. A case must fit every field, by any of its values.
A value is a text, a date, month or year, or a range `LOW..HIGH` of dates or numbers.
"""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from trocar.errors import UsageError
from trocar.labels.dates import ORDERS, Period, readings
from trocar.labels.names import name_key, tidy
from trocar.labels.numbers import decimal_marks, number_in, value_of
from trocar.labels.words import NaturalKey, natural_key

FieldFilter = Mapping[str, str | Iterable[str]]
_Case = TypeVar("_Case", bound=Hashable)
_NAMES_A_DATE = re.compile(r"(?<![a-z])(date|datum|day|fecha)|(?<!candi)(date|datum)$")


class Column:
    """One field's values over all cases. Together they say whether 01/02/2024 is in January."""

    def __init__(self, name: str, values: Iterable[str]) -> None:
        self.name, self.values = name, set(values)
        bare_numbers = bool(_NAMES_A_DATE.search(name))
        found = {value: readings(value, bare_numbers=bare_numbers) for value in self.values}
        self._readings = {value: its for value, its in found.items() if its}
        # A few dates among names or numbers are more likely codes that look like dates.
        fewest = 1 if bare_numbers else len(self.values) / 2
        self.holds_dates = len(self._readings) >= max(fewest, 1)

    @cached_property
    def dates(self) -> dict[str, Period]:
        """By value, for those that are dates. An ambiguous one is an error."""
        values = sorted(self._readings) if self.holds_dates else ()
        return {value: self._settled(value, self._readings[value]) for value in values}

    def sort_key(self, value: str | None) -> tuple[int, float, NaturalKey]:
        """Dates or numbers in their order, then text, then the cases that lack the field."""
        if value is None:
            return 2, 0, natural_key("")
        if (place := self.places.get(value)) is not None:
            return 0, place[0], natural_key(value)
        return 1, 0, natural_key(value)

    def fitting(self, wanted: str) -> set[str]:
        """The values that one value of a filter means."""
        key = name_key(wanted)
        same = {value for value in self.values if name_key(value) == key}
        if ".." in wanted and not same:
            low, high = (end.strip() for end in wanted.split("..", 1))
            if not (low or high):
                raise UsageError(f"the range of the {self.name} has neither a start nor an end")
            least = self._place(low)[0] if low else -math.inf
            most = self._place(high)[1] if high else math.inf
            if least > most:
                raise UsageError(f"the range {wanted!r} ends before it starts")
        elif self.holds_dates and key and not (same and self._is_unsettled):
            if same and not readings(wanted, bare_numbers=True):
                return same
            least, most = self._place(wanted)
        else:
            return same
        return {value for value, at in self.places.items() if least <= at[0] and at[1] <= most}

    @cached_property
    def _orders(self) -> set[str]:
        return set(ORDERS).intersection(*self._readings.values())

    @property
    def _is_unsettled(self) -> bool:
        return any(len(self._meanings(its)) > 1 for its in self._readings.values())

    def _meanings(self, found: Mapping[str, Period]) -> list[Period]:
        return sorted({found[order] for order in self._orders & found.keys() or found})

    def _settled(self, text: str, found: Mapping[str, Period]) -> Period:
        meant, *others = self._meanings(found)
        if others:
            one, other = (f"{day.day} {day:%B %Y}" for day in (meant.first, others[0].first))
            raise UsageError(
                f"the {self.name} {text!r} may be {one} or {other}, and the other cases do not "
                f"settle it; write it as year-month-day, such as {meant.first}"
            )
        return meant

    @cached_property
    def places(self) -> dict[str, tuple[float, float]]:
        """Where each date or number begins and ends, on one scale."""
        if self.holds_dates:
            return {value: _days(period) for value, period in self.dates.items()}
        places = {}
        for value in self.values:
            with suppress(UsageError):  # 1,200 may be a code: it sorts as text, and stops a range
                if (number := self._number(value)) is not None:
                    places[value] = (number, number)
        return places

    @cached_property
    def _decimal_mark(self) -> str | None:
        marks = decimal_marks(map(_unsigned, self.values))
        return marks.pop() if len(marks) == 1 else None

    def _number(self, text: str) -> float | None:
        try:
            size = value_of(number, self._decimal_mark) if (number := _unsigned(text)) else None
        except UsageError as error:
            raise UsageError(f"the {self.name} {error}") from error
        return -size if size and text.startswith("-") else size

    def _place(self, text: str) -> tuple[float, float]:
        if self.holds_dates:
            if found := readings(text, bare_numbers=True):
                return _days(self._settled(text, found))
            raise UsageError(f"{text!r} is no date; write one as 2024-03-25, 2024-03 or 2024")
        for value in sorted(self.values - self.places.keys()):
            self._number(value)  # raises for an ambiguous one, which the range would leave out
        if not self.places:
            raise UsageError(f"a range needs dates or numbers, and the {self.name} holds neither")
        if (number := self._number(text)) is None:
            raise UsageError(f"the {self.name} holds numbers, and {text!r} is not one")
        return number, number


def column_of(name: str, cases: Iterable[Mapping[str, str]]) -> Column:
    return Column(name, (fields[name] for fields in cases if name in fields))


def known_field(typed: str, cases: Iterable[Mapping[str, str]]) -> str:
    """A field's name as the cases spell it, or an error that lists those there are."""
    names = sorted(set[str]().union(*cases))
    if (name := tidy(typed).lower()) not in names:
        listed = ", ".join(names) or "none yet"
        raise UsageError(f"no case has a field {typed!r}; the fields are: {listed}")
    return name


def parse_filter(pairs: Iterable[str] | None) -> dict[str, list[str]]:
    """A filter from texts such as `surgeon=B`, `date=2024-01..2024-06` and `date>=2024-03`."""
    wanted: dict[str, list[str]] = {}
    bounds: dict[str, dict[str, str]] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"{pair!r} is not KEY=VALUE")
        if name.endswith((">", "<")):
            bounds.setdefault(tidy(name[:-1]).lower(), {})[name[-1]] = value
        else:
            wanted.setdefault(tidy(name).lower(), []).append(value)
    for name, ends in bounds.items():
        if name in wanted or not all(map(tidy, ends.values())):
            raise UsageError(f"give the range of the {name} as {name}=LOW..HIGH")
        wanted[name] = [f"{ends.get('>', '')}..{ends.get('<', '')}"]
    return wanted


def matching(cases: Mapping[_Case, Mapping[str, str]], wanted: FieldFilter) -> set[_Case]:
    """The cases whose fields fit a filter, whatever their letter case and spacing."""
    found = set(cases)
    for typed, values in wanted.items():
        column = column_of(known_field(typed, cases.values()), cases.values())
        either = (
            values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        )
        fitting = set[str]().union(*(column.fitting(str(value)) for value in either))
        found = {case for case in found if cases[case].get(column.name) in fitting}
    return found


def _unsigned(text: str) -> str:
    return number_in(unicodedata.normalize("NFKC", text).removeprefix("-"))


def _days(period: Period) -> tuple[float, float]:
    return period.first.toordinal(), period.last.toordinal()
