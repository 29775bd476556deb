"""The retention rule: which cases are due to be erased. Nothing is erased unless a person asks."""

from calendar import monthrange
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import date

from trocar.errors import UsageError
from trocar.labels.dates import readings
from trocar.labels.field_values import Column, column_of
from trocar.library.arguments import named_cases
from trocar.library.audit.events import record
from trocar.library.removing import Removal, erase_cases
from trocar.store import Case, Store, collections, fields

RETENTION = "retention"  # the setting that holds the rule
LONGEST_MONTHS = 1200


@dataclass(frozen=True, slots=True)
class RetentionRule:
    months: int
    """How long a case is kept after its operation."""
    date_field: str = "date"
    """The field with the operation's date. A case without one goes by the day it was added."""
    keep_collected: bool = True
    """Whether a case stays for as long as a collection holds a moment of it."""

    def __post_init__(self) -> None:
        if not (isinstance(self.months, int) and 1 <= self.months <= LONGEST_MONTHS):
            raise UsageError(
                f"cases are kept for 1 to {LONGEST_MONTHS:,} months, not {self.months}"
            )


@dataclass(frozen=True, slots=True)
class ExpiredCase:
    case: Case
    dated: date
    is_operation_date: bool
    """If not, `dated` is the day on which the case was added."""
    collections: list[str]


@dataclass(frozen=True, slots=True)
class Retention:
    rule: RetentionRule | None
    due: list[ExpiredCase]
    """Oldest first."""
    kept: list[ExpiredCase]
    """As old, but kept for teaching."""


def retention(store: Store) -> Retention:
    """The retention rule, and the cases that are older than it allows."""
    if not (saved := store.exists and store.catalogue.setting(RETENTION)):
        return Retention(None, [], [])
    rule, today = RetentionRule(**saved), date.today()
    by_id, added = fields.of_all(store), store.cases.days_added()
    operated = _last_days(column_of(rule.date_field, by_id.values()))
    collected, expired = collections.names_by_case(store), []
    for case in store.cases:
        known = operated.get(by_id.get(case.id, {}).get(rule.date_field, ""))
        if _months_after(dated := known or added.get(case.id, today), rule.months) < today:
            expired.append(ExpiredCase(case, dated, bool(known), collected.get(case.id, [])))
    found = Retention(rule, [], [])
    for one in sorted(expired, key=lambda one: one.dated):
        (found.kept if rule.keep_collected and one.collections else found.due).append(one)
    return found


def set_retention(
    store: Store, months: int | None, *, date_field: str = "date", keep_collected: bool = True
) -> None:
    """Say for how many months after its operation a case is kept; None keeps cases for good."""
    if months is None:
        store.catalogue.set_setting(RETENTION, None)
        record(store, "edit", "took the retention rule away")
        return
    rule = RetentionRule(months, fields.field_name(date_field), keep_collected)
    every = fields.of_all(store).values()
    if rule.date_field != "date" and not column_of(rule.date_field, every).holds_dates:
        raise UsageError(f"no case has a date in a field {date_field!r}")
    store.catalogue.set_setting(RETENTION, asdict(rule))
    but = ", except for cases in collections" * keep_collected
    record(store, "edit", f"set the retention rule to {months} months{but}")


def remove_due(store: Store, cases: Iterable[str | Case]) -> Removal:
    """Erase exactly these cases, with their labels. If any is not due, none is erased.

    `add`, `watch` and `restore` then leave their recordings out, until `lift_withdrawal`.
    """
    confirmed, due = named_cases(store, cases), {one.case.id for one in retention(store).due}
    if not_due := [case.name for case in confirmed if case.id not in due]:
        raise UsageError(f"{not_due[0]} is not due, so nothing was erased; look at the list again")
    return erase_cases(store, confirmed, reason="retention")


def _last_days(column: Column) -> dict[str, date]:
    """By value, the latest day that it may mean: a doubt must not erase a case too soon."""
    try:
        return {value: period.last for value, period in column.dates.items()}
    except UsageError:  # nothing says whether the day or the month comes first
        meanings = {value: readings(value, bare_numbers=True).values() for value in column.values}
        return {value: max(one.last for one in its) for value, its in meanings.items() if its}


def _months_after(day: date, months: int) -> date:
    year, month = divmod(12 * day.year + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
