"""Named, ordered lists of moments, kept for teaching."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from sqlite3 import Row

from trocar.errors import UsageError
from trocar.labels.names import checked_name, name_key
from trocar.labels.words import natural_key
from trocar.store.cases import Case
from trocar.store.signatures import origin_of
from trocar.store.store import Store

MAX_MOMENTS = 1000
_SHIFT_S = 2.5  # half the least gap between two hits of one search
_Moment = tuple[Case, float, float]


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
    origin: str = field(default="", repr=False)  # of its first name; empty until it is renamed


def every(store: Store) -> list[Collection]:
    return [_read(store, row) for row in _rows(store)]


def names_by_case(store: Store) -> dict[int, list[str]]:
    """By case id, the collections that hold a moment of it."""
    query = """
        SELECT DISTINCT case_id, name FROM collected_moments
        JOIN collections ON collections.id = collection_id
    """
    found: dict[int, list[str]] = {}
    for case_id, name in sorted(store.catalogue.query(query), key=lambda row: natural_key(row[1])):
        found.setdefault(case_id, []).append(name)
    return found


def get(store: Store, name_or_id: str | int) -> Collection:
    if row := _find(store, name_or_id):
        return _read(store, row)
    known = ", ".join(row["name"] for row in _rows(store)) or "none yet"
    raise UsageError(f"there is no collection {name_or_id!r}; the collections are: {known}")


def extend(
    store: Store, name: str, moments: Iterable[_Moment], *, distinct: bool = False
) -> Collection:
    """Add moments at the end, making the collection if it is new. None is added twice.

    With `distinct`, nor is one that lies more than half in a moment that the collection had.
    """
    with store.catalogue.writing() as db:
        if not _find(store, name := checked_name(name, of="collection")):
            db.execute("INSERT INTO collections (name) VALUES (?)", [name])
        collection = get(store, name)
        had = {(one.case_id, one.start_s, one.end_s) for one in collection.moments}
        wanted = dict.fromkeys(_within_case(*moment) for moment in moments)
        new = [moment for moment in wanted if moment not in had]
        if distinct:
            new = [moment for moment in new if not _is_mostly_in(collection, *moment)]
        if len(had) + len(new) > MAX_MOMENTS:
            raise UsageError(f"a collection holds at most {MAX_MOMENTS:,} moments")
        last = "SELECT coalesce(max(position), 0) FROM collected_moments WHERE collection_id = ?"
        first = db.execute(last, [collection.id]).fetchone()[0] + 1
        db.executemany(
            "INSERT INTO collected_moments (collection_id, position, case_id, start_s, end_s) "
            "VALUES (?, ?, ?, ?, ?)",
            [(collection.id, position, *moment) for position, moment in enumerate(new, first)],
        )
        return get(store, collection.id)


def rename(store: Store, collection: Collection, name: str) -> None:
    with store.catalogue.writing() as db:
        other = _find(store, name := checked_name(name, of="collection"))
        if other and other["id"] != collection.id:
            raise UsageError(f"there is a collection called {other['name']!r} already")
        values = [name, _origin(collection.name, collection.origin), collection.id]
        db.execute("UPDATE collections SET name = ?, origin = ? WHERE id = ?", values)


def set_shared(store: Store, collection: Collection, shared: bool) -> None:
    statement = "UPDATE collections SET shared = ? WHERE id = ?"
    store.catalogue.execute(statement, [shared, collection.id])


def reorder(store: Store, collection: Collection, moment_ids: Sequence[int]) -> None:
    """Put these moments first, in this order. Any that were added meanwhile follow."""
    present = dict.fromkeys(moment.id for moment in collection.moments)
    ordered = dict.fromkeys([*(each for each in moment_ids if each in present), *present])
    with store.catalogue.writing() as db:
        db.executemany("UPDATE collected_moments SET position = ? WHERE id = ?", enumerate(ordered))


def drop_moment(store: Store, collection: Collection, moment_id: int) -> None:
    statement = "DELETE FROM collected_moments WHERE collection_id = ? AND id = ?"
    store.catalogue.execute(statement, [collection.id, moment_id])


def delete(store: Store, collection: Collection) -> None:
    store.catalogue.execute("DELETE FROM collections WHERE id = ?", [collection.id])


def load(store: Store, saved: Sequence[tuple[str, str, bool, Iterable[_Moment]]]) -> None:
    """Take in a backup's collections: each a name, an origin, its sharing and its moments.

    One that the library has, if only by another name, gains moments and is otherwise as it was.
    """
    with store.catalogue.writing() as db:
        saved_names = {name_key(name) for name, *_ in saved}
        by_origin = {
            _origin(row["name"], row["origin"]): row
            for row in _rows(store)
            if name_key(row["name"]) not in saved_names
        }
        for name, origin, shared, moments in saved:
            own = _find(store, name) or by_origin.pop(_origin(name, origin), None)
            collection = extend(store, own["name"] if own else name, moments)
            if not own:
                statement = "UPDATE collections SET shared = ?, origin = ? WHERE id = ?"
                db.execute(statement, [shared, origin, collection.id])


def _origin(name: str, stored: str) -> str:
    return stored or origin_of(name_key(name))


def _within_case(case: Case, start_s: float, end_s: float) -> tuple[int, float, float]:
    if not 0 <= start_s < (end_s := min(end_s, case.duration_s)):
        raise UsageError(f"{case.name} has no moment from {start_s:g} s to {end_s:g} s")
    return case.id, start_s, end_s


def _is_mostly_in(collection: Collection, case_id: int, start_s: float, end_s: float) -> bool:
    """The seconds around a moment count too, since a still's hit is no longer than its shift."""
    return any(
        min(end_s, one.end_s + _SHIFT_S) - max(start_s, one.start_s - _SHIFT_S)
        > (end_s - start_s) / 2
        for one in collection.moments
        if one.case_id == case_id
    )


def _rows(store: Store) -> list[Row]:
    rows = store.catalogue.query("SELECT id, name, shared, origin FROM collections")
    return sorted(rows, key=lambda row: natural_key(row["name"]))


def _find(store: Store, name_or_id: str | int) -> Row | None:
    if isinstance(name_or_id, int):
        return next((row for row in _rows(store) if row["id"] == name_or_id), None)
    key = name_key(name_or_id)
    return next((row for row in _rows(store) if name_key(row["name"]) == key), None)


def _read(store: Store, row: Row) -> Collection:
    query = """
        SELECT id, case_id, start_s, end_s FROM collected_moments
        WHERE collection_id = ? ORDER BY position
    """
    moments = [CollectedMoment(*moment) for moment in store.catalogue.query(query, [row["id"]])]
    return Collection(row["id"], row["name"], bool(row["shared"]), moments, row["origin"])
