"""Named, ordered lists of moments, kept for teaching."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from trocar.errors import UsageError
from trocar.labels.names import checked_name, name_key
from trocar.store.cases import Case
from trocar.store.store import Store

MAX_MOMENTS = 1000


@dataclass(frozen=True, slots=True)
class CollectedMoment:
    id: int
    case_id: int
    start_s: float
    end_s: float


@dataclass(frozen=True, slots=True)
class Collection:
    id: int
    name: str
    shared: bool  # with read-only viewers
    moments: list[CollectedMoment]


def every(store: Store) -> list[Collection]:
    moments: dict[int, list[CollectedMoment]] = {}
    query = """
        SELECT collection_id, id, case_id, start_s, end_s FROM collected_moments ORDER BY position
    """
    for collection_id, *moment in store.catalogue.query(query):
        moments.setdefault(collection_id, []).append(CollectedMoment(*moment))
    return [
        Collection(row["id"], row["name"], bool(row["shared"]), moments.get(row["id"], []))
        for row in store.catalogue.query("SELECT * FROM collections ORDER BY name")
    ]


def get(store: Store, name_or_id: str | int) -> Collection:
    if found := _find(store, name_or_id):
        return found
    known = ", ".join(collection.name for collection in every(store)) or "none yet"
    raise UsageError(f"there is no collection {name_or_id!r}; the collections are: {known}")


def extend(store: Store, name: str, moments: Iterable[tuple[Case, float, float]]) -> Collection:
    """Add moments at the end, making the collection if it is new. None is added twice."""
    with store.catalogue.writing() as db:
        if not _find(store, name := checked_name(name, of="collection")):
            db.execute("INSERT INTO collections (name) VALUES (?)", [name])
        collection_id = get(store, name).id
        for case, start_s, end_s in moments:
            if not 0 <= start_s < (end_s := min(end_s, case.duration_s)):
                raise UsageError(f"{case.name} has no moment from {start_s:g} s to {end_s:g} s")
            db.execute(
                "INSERT OR IGNORE INTO collected_moments SELECT NULL, ?1, "
                "coalesce(max(position), 0) + 1, ?2, ?3, ?4 "
                "FROM collected_moments WHERE collection_id = ?1",
                [collection_id, case.id, start_s, end_s],
            )
        extended = get(store, collection_id)
        if len(extended.moments) > MAX_MOMENTS:
            raise UsageError(f"a collection holds at most {MAX_MOMENTS} moments")
        return extended


def rename(store: Store, collection: Collection, name: str) -> None:
    with store.catalogue.writing() as db:
        other = _find(store, name := checked_name(name, of="collection"))
        if other and other.id != collection.id:
            raise UsageError(f"there is a collection called {other.name!r} already")
        db.execute("UPDATE collections SET name = ? WHERE id = ?", [name, collection.id])


def set_shared(store: Store, collection: Collection, shared: bool) -> None:
    with store.catalogue.writing() as db:
        db.execute("UPDATE collections SET shared = ? WHERE id = ?", [shared, collection.id])


def reorder(store: Store, collection: Collection, moment_ids: Sequence[int]) -> None:
    """Put these moments first, in this order. Any that were added meanwhile follow."""
    present = [moment.id for moment in collection.moments]
    ordered = dict.fromkeys([*(each for each in moment_ids if each in present), *present])
    with store.catalogue.writing() as db:
        db.executemany("UPDATE collected_moments SET position = ? WHERE id = ?", enumerate(ordered))


def drop_moment(store: Store, collection: Collection, moment_id: int) -> None:
    with store.catalogue.writing() as db:
        statement = "DELETE FROM collected_moments WHERE collection_id = ? AND id = ?"
        db.execute(statement, [collection.id, moment_id])


def delete(store: Store, collection: Collection) -> None:
    with store.catalogue.writing() as db:
        db.execute("DELETE FROM collections WHERE id = ?", [collection.id])


def dump(store: Store) -> list[dict[str, Any]]:
    """Every collection as JSON values, with cases named by fingerprint."""
    with store.catalogue.writing():
        fingerprints = {case.id: case.fingerprint for case in store.cases}
        return [
            {
                "name": collection.name,
                "shared": collection.shared,
                "moments": [
                    [fingerprints[moment.case_id], moment.start_s, moment.end_s]
                    for moment in collection.moments
                ],
            }
            for collection in every(store)
        ]


def load(store: Store, dumped: Iterable[Mapping[str, Any]]) -> None:
    """Add the dumped collections, with their moments from the cases that this library has."""
    with store.catalogue.writing():
        cases = {case.fingerprint: case for case in store.cases}
        for one in dumped:
            is_new = not _find(store, one["name"])
            moments = [(cases[key], a, b) for key, a, b in one["moments"] if key in cases]
            collection = extend(store, one["name"], moments)
            if is_new:
                set_shared(store, collection, bool(one["shared"]))


def _find(store: Store, name_or_id: str | int) -> Collection | None:
    if isinstance(name_or_id, int):
        return next((one for one in every(store) if one.id == name_or_id), None)
    return next((one for one in every(store) if name_key(one.name) == name_key(name_or_id)), None)
