"""Stored results of the out-of-body detector, and which cases are endoscopic."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from trocar.store.arrays import sound_arrays, write_arrays
from trocar.store.case_files import CaseFiles
from trocar.store.cases import Case
from trocar.store.store import Store
from trocar.training import Arrays

_IF_CASE_EXISTS = "FROM cases WHERE id = ?"  # it may have been removed meanwhile

Rows = Sequence[Sequence[float]]


@dataclass(frozen=True, slots=True)
class Survey:
    share: float
    stretches_s: Rows
    is_provisional: bool = False
    """It goes by colour alone, and the second vote is still to come."""


def read_cues(files: CaseFiles) -> Arrays | None:
    return sound_arrays(files.cues_file)


def write_cues(files: CaseFiles, arrays: Arrays) -> None:
    write_arrays(files.cues_file, arrays)


def surveys(store: Store, case: Case | None = None) -> dict[int, Survey]:
    """By case id: of one case, or of all."""
    query = "SELECT case_id, share, stretches, is_provisional FROM outside_surveys"
    rows = store.catalogue.query(f"{query} WHERE case_id = {case.id:d}" if case else query)
    return {
        case_id: Survey(share, json.loads(stretches), bool(is_provisional))
        for case_id, share, stretches, is_provisional in rows
    }


def outline(store: Store, case: Case) -> Rows | None:
    rows = store.catalogue.query("SELECT outline FROM outside_surveys WHERE case_id = ?", [case.id])
    return json.loads(rows[0][0]) if rows else None


def write_survey(store: Store, case: Case, survey: Survey, *, outline: Rows) -> None:
    with store.catalogue.writing() as db:
        if case.rate_hz != store.rate_hz:  # it is of frames that have just been replaced
            return
        db.execute(
            "REPLACE INTO outside_surveys (case_id, share, stretches, outline, is_provisional) "
            f"SELECT id, ?, ?, ?, ? {_IF_CASE_EXISTS}",
            [
                survey.share,
                json.dumps(survey.stretches_s),
                json.dumps(outline),
                survey.is_provisional,
                case.id,
            ],
        )


def forget_surveys(store: Store) -> None:
    """At another rate there are other frames, and each case must be judged before it is shown."""
    store.catalogue.execute("DELETE FROM outside_surveys")


def said_endoscopic(store: Store, case: Case) -> bool | None:
    """What a person said that the case is. None leaves it to what was said of the library."""
    query = "SELECT is_endoscopic FROM cases WHERE id = ? AND is_endoscopic IS NOT NULL"
    rows = store.catalogue.query(query, [case.id])
    return bool(rows[0][0]) if rows else None


def said_endoscopic_of_all(store: Store) -> dict[int, bool]:
    """By case id, for every case of which something was said."""
    query = "SELECT id, is_endoscopic FROM cases WHERE is_endoscopic IS NOT NULL"
    return {case_id: bool(said) for case_id, said in store.catalogue.query(query)}


def say_endoscopic(store: Store, case: Case, said: bool | None) -> None:
    store.catalogue.execute("UPDATE cases SET is_endoscopic = ? WHERE id = ?", [said, case.id])


def exemplars(store: Store) -> NDArray[np.float32]:
    """A row for each exemplar."""
    rows = store.catalogue.query("SELECT examples FROM outside_lessons ORDER BY case_id")
    return _decoded(tuple(examples for (examples,) in rows))


def replace_exemplars(store: Store, rows_by_case: Mapping[int, Rows]) -> None:
    with store.catalogue.writing() as db:
        db.execute("DELETE FROM outside_lessons")
        db.executemany(
            f"INSERT INTO outside_lessons (case_id, examples) SELECT id, ? {_IF_CASE_EXISTS}",
            [(json.dumps(rows), case_id) for case_id, rows in rows_by_case.items()],
        )


@lru_cache(maxsize=1)  # each seek of a viewer's, and each moment of a reel, asks for them
def _decoded(texts: tuple[str, ...]) -> NDArray[np.float32]:
    return np.array([example for text in texts for example in json.loads(text)], np.float32)
