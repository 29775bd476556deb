"""Free fields of cases, such as procedure, surgeon and date."""

from collections.abc import Iterable, Mapping, Sequence

from trocar.errors import UsageError
from trocar.labels.names import checked_name, name_key, tidy
from trocar.store.cases import Case
from trocar.store.signatures import Signature, signed
from trocar.store.store import Store

MAX_VALUE_LETTERS = 2000


def of_case(store: Store, case: Case) -> dict[str, str]:
    query = "SELECT name, value FROM case_fields WHERE case_id = ? ORDER BY name"
    return {row["name"]: row["value"] for row in store.catalogue.query(query, [case.id])}


def of_all(store: Store) -> dict[int, dict[str, str]]:
    """By case id, for every case that has a field."""
    found: dict[int, dict[str, str]] = {}
    query = "SELECT case_id, name, value FROM case_fields ORDER BY name"
    for case_id, name, value in store.catalogue.query(query):
        found.setdefault(case_id, {})[name] = value
    return found


def signatures(store: Store, case: Case) -> dict[str, Signature]:
    """By field, who last set it and when."""
    query = "SELECT name, author, saved_at FROM case_fields WHERE case_id = ? ORDER BY name"
    return {name: Signature(*by) for name, *by in store.catalogue.query(query, [case.id])}


def sign(store: Store, case: Case, by_field: Mapping[str, Signature]) -> None:
    """Give fields that were copied from a backup or another case their first signatures back."""
    with store.catalogue.writing() as db:
        db.executemany(
            "UPDATE case_fields SET author = ?, saved_at = ? WHERE (case_id, name) = (?, ?)",
            [(*by, case.id, name) for name, by in by_field.items()],
        )


def write(store: Store, case: Case, fields: Mapping[str, str]) -> None:
    """Set these fields and keep the others. An empty value takes its field away."""
    write_all(store, [(case, fields)])


def write_all(store: Store, changes: Iterable[tuple[Case, Mapping[str, str]]]) -> None:
    # A surgeon spelled two ways would land on both sides of a split by surgeon.
    spellings: dict[str, dict[str, str]] = {}
    with store.catalogue.writing() as db:
        for case, fields in changes:
            for typed_name, typed_value in fields.items():
                name, value = field_name(typed_name), checked_value(typed_name, typed_value)
                old = db.execute(
                    "DELETE FROM case_fields WHERE (case_id, name) = (?, ?) "
                    "RETURNING value, author, saved_at",
                    [case.id, name],
                ).fetchall()
                if name not in spellings:
                    used = db.execute(
                        "SELECT DISTINCT value FROM case_fields WHERE name = ?", [name]
                    )
                    spellings[name] = {name_key(other): other for (other,) in used}
                if value := spellings[name].setdefault(name_key(value), value):
                    by = next((by for was, *by in old if was == value), None) or signed()
                    db.execute(
                        "INSERT INTO case_fields (case_id, name, value, author, saved_at) "
                        "VALUES (?, ?, ?, ?, ?)",
                        [case.id, name, value, *by],
                    )


def respell(store: Store, cases: Sequence[Case], fields: Mapping[str, str]) -> None:
    """Where these cases have a value already, every case that has it takes this spelling."""
    with store.catalogue.writing() as db:
        for typed_name, typed_value in fields.items():
            name, value = field_name(typed_name), checked_value(typed_name, typed_value)
            own = {of_case(store, case).get(name, "") for case in cases}
            if set(map(name_key, own)) == {name_key(value)}:
                db.executemany(
                    "UPDATE case_fields SET value = ? WHERE (name, value) = (?, ?)",
                    [(value, name, old) for old in own - {value}],
                )


def checked_value(field: str, text: str) -> str:
    if len(value := tidy(text)) > MAX_VALUE_LETTERS:
        raise UsageError(
            f"the {field} has {len(value):,} letters; at most {MAX_VALUE_LETTERS:,} fit"
        )
    return value


def field_name(text: str) -> str:
    return checked_name(text, of="field").lower()
