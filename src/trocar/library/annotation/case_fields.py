"""Free fields of cases, for filters and for splits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from trocar.errors import UsageError
from trocar.labels import field_table
from trocar.labels.annotation import at, mistake
from trocar.labels.names import name_key
from trocar.labels.pairing import Pairing, UnpairedError
from trocar.library.arguments import PathLike, named_cases
from trocar.library.deriving import apply_waiting
from trocar.store import Case, Store
from trocar.store import fields as stored
from trocar.store.procedures import PROCEDURE_FIELD


@dataclass(frozen=True, slots=True)
class FieldsReport:
    cases: list[str]
    unpaired: list[str]


def fields(store: Store) -> dict[str, dict[str, str]]:
    """By case, its fields."""
    by_id = stored.of_all(store)
    return {case.name: by_id.get(case.id, {}) for case in store.cases}


def set_fields(
    store: Store, case: str | Case | Iterable[str | Case], fields: Mapping[str, str | float | None]
) -> None:
    """Set these fields of a case, or of each in a list. An empty value takes its field away."""
    as_text = {name: "" if value is None else str(value) for name, value in fields.items()}
    stored.write_all(store, [(one, as_text) for one in named_cases(store, case)])
    _follow_procedures(store, as_text)


def import_fields(store: Store, path: PathLike) -> FieldsReport:
    """Read a CSV or xlsx with a row for each case. An empty cell changes nothing.

    A theatre's list has more operations than were recorded: those rows are reported only.
    """
    path = Path(path)
    rows = field_table.read(path)
    given: dict[str, dict[str, str]] = {}
    unpaired = []
    cases = {case.name: case for case in store.cases}
    pairing = Pairing(cases)
    for place, name, fields in rows:
        with at(path, place):
            try:
                case = pairing.of_name(name)
            except UnpairedError:
                unpaired.append(name)
                continue
            for field, value in fields.items():
                value = stored.checked_value(field, value)
                earlier = given.setdefault(case, {}).setdefault(stored.field_name(field), value)
                if name_key(earlier) != name_key(value):
                    raise UsageError(
                        f"the {field} of {case} is {value!r} here and {earlier!r} above"
                    )
    if rows and not given:
        raise mistake(path, rows[0].place, f"no case fits {rows[0].case!r}, or any other row")
    stored.write_all(store, ((cases[case], fields) for case, fields in given.items()))
    _follow_procedures(store, {name for fields in given.values() for name in fields})
    return FieldsReport(list(given), unpaired)


def _follow_procedures(store: Store, changed: Iterable[str]) -> None:
    """A case that is named as another procedure gets that one's phases."""
    if PROCEDURE_FIELD in map(stored.field_name, changed) and store.models.can_index():
        apply_waiting(store)
