"""The catalogue's cases, and where their recordings are."""

import difflib
import json
import os
import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from trocar.errors import UsageError
from trocar.store.catalogue import Catalogue
from trocar.store.sources import Source

# The rate is read with the row, so that a case and its files agree while the library is resampled.
_SELECT = """
    SELECT id, name, fingerprint, duration_s, width, height, frame_rate, codec, picture_area,
    damage, (SELECT value FROM settings WHERE name = 'rate_hz') AS rate_hz FROM cases
"""
_SELECT_SOURCES = "SELECT path, size, modified_ns, fingerprint FROM recordings"


@dataclass(frozen=True, slots=True, kw_only=True)
class Footage:
    """What indexing learns about a recording."""

    fingerprint: str
    rate_hz: float  # at which it was sampled
    duration_s: float
    width: int
    height: int
    frame_rate: float
    codec: str
    picture_area: Mapping[str, float]
    damage: Sequence[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Case(Footage):
    id: int
    name: str


class Cases:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def __iter__(self) -> Iterator[Case]:
        return iter(self._where("1 ORDER BY name"))

    def __len__(self) -> int:
        return int(self._catalogue.query("SELECT count(*) FROM cases")[0][0])

    def __getitem__(self, name: str) -> Case:
        if case := self.named(name):
            return case
        close = difflib.get_close_matches(name, [case.name for case in self])
        hint = f"the closest are {', '.join(close)}" if close else "`trocar cases` lists them"
        raise UsageError(f"there is no case {name!r}; {hint}")

    def named(self, name: str) -> Case | None:
        return next(iter(self._where("name = ?", printable(name))), None)

    def with_id(self, case_id: int) -> Case | None:
        return next(iter(self._where("id = ?", case_id)), None)

    def holding(self, fingerprint: str) -> Case | None:
        """The case that a recording with this content belongs to."""
        owner = "id IN (SELECT case_id FROM recordings WHERE fingerprint = ?)"
        return next(iter(self._where(owner, fingerprint)), None)

    def fingerprints(self) -> dict[int, str]:
        """By case id."""
        return dict(map(tuple, self._catalogue.query("SELECT id, fingerprint FROM cases")))

    def sources(self, case: Case) -> list[Source]:
        """The files of a case, in order, as they were when last seen."""
        rows = self._catalogue.query(
            f"{_SELECT_SOURCES} WHERE case_id = ? ORDER BY position", [case.id]
        )
        return [_source(row) for row in rows]

    def seen_at(self, path: Path) -> list[Source]:
        """The recordings that were last seen at a path: several if a recorder reuses names."""
        rows = self._catalogue.query(f"{_SELECT_SOURCES} WHERE path = ?", [os.fsencode(path)])
        return [_source(row) for row in rows]

    def identify(self, path: Path) -> Source:
        """A file with its fingerprint. One that is known and untouched is not read again."""
        path = path.absolute()
        return next(filter(Source.is_untouched, self.seen_at(path)), None) or Source.read(path)

    def insert(self, name: str, footage: Footage, sources: Sequence[Source]) -> Case:
        with self._catalogue.writing() as db:
            case_id = db.execute(
                "INSERT INTO cases (name, fingerprint, duration_s, width, height, frame_rate, "
                "codec, picture_area, damage) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    printable(name),
                    footage.fingerprint,
                    footage.duration_s,
                    footage.width,
                    footage.height,
                    footage.frame_rate,
                    footage.codec,
                    json.dumps(footage.picture_area),
                    json.dumps(footage.damage),
                ],
            ).lastrowid
            db.executemany(
                "INSERT INTO recordings (case_id, position, path, size, modified_ns, fingerprint) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                [(case_id, position, *_columns(source)) for position, source in enumerate(sources)],
            )
            return self[name]

    def relink(self, source: Source) -> None:
        """Record where the recording with this fingerprint now is."""
        with self._catalogue.writing() as db:
            db.execute(
                "UPDATE recordings SET path = ?, size = ?, modified_ns = ? WHERE fingerprint = ?",
                _columns(source),
            )

    def rename(self, case: Case, name: str) -> Case:
        with self._catalogue.writing() as db:
            db.execute("UPDATE cases SET name = ? WHERE id = ?", [printable(name), case.id])
            return self[name]

    def delete(self, case: Case) -> None:
        with self._catalogue.writing() as db:
            db.execute("DELETE FROM cases WHERE id = ?", [case.id])

    def _where(self, condition: str, *values: object) -> list[Case]:
        rows = self._catalogue.query(f"{_SELECT} WHERE {condition}", values)
        decoded = ("rate_hz", "picture_area", "damage")
        return [Case(**dict(row) | {key: json.loads(row[key]) for key in decoded}) for row in rows]


def printable(name: str) -> str:
    """A name in one spelling, whatever system wrote its accents, and safe for a terminal."""
    return "".join(
        "_" if unicodedata.category(letter) in ("Cc", "Cs") else letter
        for letter in unicodedata.normalize("NFC", name)
    )


def _source(row: sqlite3.Row) -> Source:
    path = Path(os.fsdecode(row["path"]))
    return Source(path, row["size"], row["modified_ns"], row["fingerprint"])


def _columns(source: Source) -> tuple[bytes, int, int, str]:
    return os.fsencode(source.path), source.size, source.modified_ns, source.fingerprint
