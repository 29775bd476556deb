"""Free fields of cases, for filters and for splits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from trocar.errors import Message, UsageError
from trocar.labels import field_table
from trocar.labels.annotation import at, mistake
from trocar.labels.names import name_key
from trocar.labels.pairing import Pairing, UnpairedError
from trocar.library.arguments import PathLike, named_cases
from trocar.library.deriving import apply_waiting
from trocar.store import Case, Store, former_names
from trocar.store import fields as stored
from trocar.store.procedures import PROCEDURE_FIELD


@dataclass(frozen=True, slots=True)
class FieldsReport:
    cases: list[str]
    unpaired: list[str]
    fields: list[str] = field(default_factory=list, compare=False)
    changed: list[str] = field(default_factory=list, compare=False)  # each value that it replaces


def fields(store: Store) -> dict[str, dict[str, str]]:
    """By case, its fields."""
    by_id = stored.of_all(store)
    return {case.name: by_id.get(case.id, {}) for case in store.cases}


def set_fields(
    store: Store, case: str | Case | Iterable[str | Case], fields: Mapping[str, str | float | None]
) -> None:
    """Set these fields of a case, or of each in a list. An empty value takes its field away.

    A change of only a value's capitals or spaces is made in every case that has the value.
    """
    as_text = {name: "" if value is None else str(value) for name, value in fields.items()}
    cases = named_cases(store, case)
    with store.catalogue.writing():
        stored.respell(store, cases, as_text)
        stored.write_all(store, [(one, as_text) for one in cases])
    _follow_procedures(store, as_text)


def import_fields(
    store: Store, path: PathLike, *, case_column: str | None = None, dry_run: bool = False
) -> FieldsReport:
    """Read a CSV or xlsx with a row for each case. An empty cell changes nothing.

    A theatre's list has more operations than were recorded: those rows are reported only.
    `case_column` is the heading over the cases' names, where that is not `case` or the like.
    """
    path = Path(path)
    rows = field_table.read(path, case_column=case_column)
    given: dict[str, dict[str, str]] = {}
    unpaired = []
    cases = {case.name: case for case in store.cases}
    pairing = Pairing(cases, former_names=former_names.of_all(store))
    for place, name, fields in rows:
        with at(path, place):
            try:
                case = pairing.of_name(name)
            except UnpairedError:
                unpaired.append(name)
                continue
            for heading, value in fields.items():
                value = stored.checked_value(heading, value)
                earlier = given.setdefault(case, {}).setdefault(stored.field_name(heading), value)
                if name_key(earlier) != name_key(value):
                    raise UsageError(
                        f"the {heading} of {case} is {value!r} here and {earlier!r} above"
                    )
    if rows and not given:
        cause = f"no case fits {rows[0].case!r}, or any other row"
        raise mistake(path, rows[0].place, Message(cause, code="needs_case_column"))
    had = stored.of_all(store)
    changed = [
        f"the {name} of {case} changes from {old!r} to {value!r}"
        for case, fields in given.items()
        for name, value in fields.items()
        if name_key(old := had.get(cases[case].id, {}).get(name, value)) != name_key(value)
    ]
    names = list(dict.fromkeys(name for fields in given.values() for name in fields))
    if not dry_run:
        stored.write_all(store, ((cases[case], fields) for case, fields in given.items()))
        _follow_procedures(store, names)
    return FieldsReport(list(given), unpaired, names, changed)


def _follow_procedures(store: Store, changed: Iterable[str]) -> None:
    """A case that is named as another procedure gets that one's phases."""
    if PROCEDURE_FIELD in map(stored.field_name, changed) and store.models.can_index():
        apply_waiting(store)
