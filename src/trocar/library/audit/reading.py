"""Reading and exporting the audit log."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from trocar.errors import LibraryError, UsageError
from trocar.labels.dates import readings
from trocar.labels.sheets import csv_text
from trocar.library.aliases import alias_of, as_alias, is_alias
from trocar.library.arguments import PathLike
from trocar.library.audit.events import ACTIONS, timestamp
from trocar.outputs import check_output, opens_with, writing_output
from trocar.permissions import create_private
from trocar.store import Case, Store
from trocar.store.audit_log import Event, EventFilter
from trocar.store.cases import printable

When = str | date | None
_HEADER = csv_text([[field.name for field in fields(Event)]])
_MOST = 2**62  # SQLite counts no further


def audit(
    store: Store,
    *,
    user: str | None = None,
    action: str | None = None,
    case: str | Case | None = None,
    since: When = None,
    until: When = None,
    last: int | None = None,
    skip: int = 0,
) -> list[Event]:
    """Who did what, oldest first: every event that fits, or the `last` few before `skip` newer.

    `case` is a name, or an alias, which also finds a removed case. `since` and `until` are
    times, days, months or years, local unless they say otherwise; both ends count.
    """
    wanted = _filter(store, user, action, case, since, until)
    if not 0 <= skip < _MOST or not 0 <= (last or 0) < _MOST:
        raise UsageError("a number of events is 0 or more")
    if last is None:
        events = [Event(*row) for batch in store.audit_log.rows(wanted) for row in batch]
        return events[: -skip or None]
    return store.audit_log.latest(wanted, last, skip=skip)


def encode_audit(
    store: Store,
    *,
    user: str | None = None,
    action: str | None = None,
    case: str | Case | None = None,
    since: When = None,
    until: When = None,
) -> Iterator[bytes]:
    """What `export_audit` would write, a piece at a time."""
    batches = store.audit_log.rows(_filter(store, user, action, case, since, until))

    def pieces() -> Iterator[bytes]:
        yield _HEADER.encode("utf-8-sig")  # or a spreadsheet would misread accents
        yield from (csv_text(batch).encode() for batch in batches)

    return pieces()


def export_audit(
    store: Store,
    file: PathLike,
    *,
    user: str | None = None,
    action: str | None = None,
    case: str | Case | None = None,
    since: When = None,
    until: When = None,
) -> None:
    """Write the events that `audit` gives as CSV, in a file that only its owner can read."""
    pieces = encode_audit(store, user=user, action=action, case=case, since=since, until=until)
    check_output(Path(file), kind="export of the audit log", is_earlier=opens_with(_HEADER))
    with writing_output(Path(file)) as draft:
        create_private(draft)
        with draft.open("wb") as output:
            output.writelines(pieces)


def _filter(
    store: Store,
    user: str | None,
    action: str | None,
    case: str | Case | None,
    since: When,
    until: When,
) -> EventFilter:
    if not (store.exists or store.audit_log.file.exists()):
        raise LibraryError(f"there is no library at {store.folder}", code="no_library")
    if (action := (action or "").strip().lower()) and action not in ACTIONS:
        raise UsageError(f"there is no action {action!r}; choose from {', '.join(ACTIONS)}")
    return EventFilter(
        user=printable(user or "").strip(),
        action=action,
        alias=_alias(store, case) if case else "",
        since=timestamp(_period(since)[0]) if since else EventFilter().since,
        before=timestamp(_period(until)[1]) if until else EventFilter().before,
    )


def _alias(store: Store, case: str | Case) -> str:
    if isinstance(case, Case):
        return alias_of(case)
    if named := store.cases.named(case):
        return alias_of(named)
    # A removed case's name may pass for a loosely typed alias, and would seem to have no events.
    alias = as_alias(case)
    if is_alias(case) and (
        alias.lower() == case.strip().lower()
        or store.audit_log.latest(EventFilter(alias=alias), 1)
        or alias in map(alias_of, store.cases)
    ):
        return alias
    raise UsageError(f"there is no case {case!r}; one that was removed is found by its alias")


def _period(when: str | date) -> tuple[datetime, datetime]:
    """The first moment of a time, day, month or year, and the first moment after it."""
    text = when.strip() if isinstance(when, str) else when.isoformat()
    if ":" in text:
        with suppress(ValueError, OverflowError, OSError):
            moment = datetime.fromisoformat(text).astimezone(UTC)
            return moment, moment + timedelta(microseconds=1)
    elif len(meanings := set(readings(text, bare_numbers=True).values())) == 1:
        first, last = meanings.pop()
        return datetime.combine(first, time()), datetime.combine(last + timedelta(days=1), time())
    raise UsageError(f"{text!r} is no clear time; write 2027-01-25, 2027-01 or 2027-01-25T14:30")
