"""The boxes that people drew over a picture, and the ones that they took away."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from trocar.privacy.boxes import Box
from trocar.store.cases import Case
from trocar.store.retiming import Retiming
from trocar.store.signatures import Signature, signed
from trocar.store.store import Store

_BOX = "left_edge, top_edge, right_edge, bottom_edge, start_s, end_s, kind"


class SaidBox(NamedTuple):
    box: Box
    hides: bool
    """False for one that was taken away, whether drawn or found."""
    signature: Signature = Signature()


def of_case(store: Store, case: Case) -> list[SaidBox]:
    columns = f"hides, author, saved_at, {_BOX}"
    query = f"SELECT {columns} FROM boxes WHERE case_id = ? ORDER BY start_s, rowid"
    rows = store.catalogue.query(query, [case.id])
    return [SaidBox(Box(*box), bool(hides), Signature(by, at)) for hides, by, at, *box in rows]


def retimed(
    said: Iterable[SaidBox], retiming: Retiming, *, grown_from_s: float | None = None
) -> Iterator[SaidBox]:
    """The boxes of one case, over the same pictures in another.

    If that is the same recording, grown from a duration, a box that hid up to the end still does.
    """
    for box, hides, signature in said:
        goes_on = hides and grown_from_s is not None and box.end_s >= grown_from_s - 1e-3
        until_s = max(retiming.limit_s, box.end_s) if goes_on else box.end_s
        for edges, start_s, end_s in retiming.rectangles(box.edges, box.start_s, until_s):
            yield SaidBox(Box(*edges, start_s, end_s, box.kind, box.appearance), hides, signature)


def write(store: Store, case: Case, box: Box, *, hides: bool) -> None:
    _insert(store, case, [SaidBox(box, hides, signed())], replace_if="excluded.hides != hides")


def merge(store: Store, case: Case, said: Iterable[SaidBox]) -> None:
    """Add boxes from a backup or from another case. Where the two disagree, hiding wins."""
    _insert(store, case, said, replace_if="excluded.hides > hides")


def _insert(store: Store, case: Case, said: Iterable[SaidBox], *, replace_if: str) -> None:
    with store.catalogue.writing() as db:
        db.executemany(
            f"INSERT INTO boxes (case_id, {_BOX}, hides, author, saved_at) "
            f"VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (case_id, {_BOX}) DO UPDATE "
            "SET (hides, author, saved_at) = (excluded.hides, excluded.author, excluded.saved_at) "
            f"WHERE {replace_if}",
            [
                (case.id, *box.edges, box.start_s, box.end_s, box.kind, hides, *signature)
                for box, hides, signature in said
            ],
        )
