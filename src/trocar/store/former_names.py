"""The names that cases had before they were renamed, which label files may still go by."""

from collections.abc import Iterable

from trocar.store.cases import Case
from trocar.store.store import Store


def of_case(store: Store, case: Case) -> list[str]:
    query = "SELECT name FROM former_names WHERE case_id = ? ORDER BY name"
    return [name for (name,) in store.catalogue.query(query, [case.id])]


def of_all(store: Store) -> list[tuple[str, str]]:
    """Pairs of a case's present name and a former one."""
    query = "SELECT cases.name, former_names.name FROM former_names JOIN cases ON id = case_id"
    return [(present, former) for present, former in store.catalogue.query(query)]


def remember(store: Store, case: Case, names: Iterable[str]) -> None:
    with store.catalogue.writing() as db:
        db.executemany(
            "INSERT OR IGNORE INTO former_names (case_id, name) VALUES (?, ?)",
            [(case.id, name) for name in names],
        )
