"""The catalogue's cases, and where their recordings are."""

import difflib
import json
import os
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date
from itertools import chain, count
from pathlib import Path
from typing import Any

from trocar.errors import UsageError
from trocar.labels.words import natural_key
from trocar.store.catalogue import Catalogue
from trocar.store.sources import Source
from trocar.store.uploads import Uploads
from trocar.video.reading import AS_STORED, Reading

# The rate is read with the row, so that a case and its files agree while the library is resampled.
_SELECT = """
    SELECT id, name, fingerprint, duration_s, width, height, frame_rate, codec, picture_area,
    damage, alias_seed, readings,
    (SELECT value FROM settings WHERE name = 'rate_hz') AS rate_hz FROM cases
"""
_SELECT_SOURCES = "SELECT path, size, modified_ns, fingerprint, rewritten FROM recordings"


@dataclass(frozen=True, slots=True, kw_only=True)
class Footage:
    """The properties of a recording that indexing finds. A `Case` adds a name and an id."""

    fingerprint: str
    rate_hz: float  # at which it was sampled
    duration_s: float
    width: int
    height: int
    frame_rate: float
    codec: str
    picture_area: Mapping[str, float]
    damage: Sequence[str]
    readings: Sequence[Reading] = ()
    """How each part was read. Empty if by Trocar 0.1.0, and not compared with a player since."""

    def reading_of(self, position: int) -> Reading:
        return self.readings[position] if self.readings else AS_STORED


@dataclass(frozen=True, slots=True, kw_only=True)
class Case(Footage):
    id: int
    name: str
    alias_seed: str | None = None
    """What its alias is made from, if not its fingerprint. A case that grows keeps its alias."""


class Cases:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.uploads = Uploads(catalogue.file.parent)

    def __iter__(self) -> Iterator[Case]:
        return iter(sorted(self._where("1"), key=lambda case: natural_key(case.name)))

    def __len__(self) -> int:
        return int(self._catalogue.query("SELECT count(*) FROM cases")[0][0])

    def __getitem__(self, name: str | Case) -> Case:
        """The case of this name; or, given a `Case`, that case as it is now."""
        if isinstance(name, Case):
            if case := self.with_id(name.id):
                return case
            raise UsageError(f"the case {name.name!r} has been removed")
        if case := self.named(name):
            return case
        close = difflib.get_close_matches(name, [case.name for case in self])
        if close:
            raise UsageError(f"there is no case {name!r}; the closest are {', '.join(close)}")
        raise UsageError(f"there is no case {name!r}", code="no_such_case")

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
        return self._sources("case_id = ? ORDER BY position", case.id)

    def every_source(self) -> list[Source]:
        return self._sources("1 ORDER BY case_id, position")

    def lasting(self, duration_s: float, *, within_s: float) -> list[Source]:
        """The recordings of about this length."""
        return self._sources(
            "duration_s BETWEEN ? AND ?", duration_s - within_s, duration_s + within_s
        )

    def seen_at(self, path: Path) -> list[Source]:
        """The recordings that were last seen at a path: several if a recorder reuses names."""
        return self._sources("path = ?", self._stored(path))

    def identify(self, path: Path) -> Source:
        """A file with its fingerprint. One that is known and untouched is not read again."""
        path = path.absolute()
        if known := next(filter(Source.is_untouched, self.seen_at(path)), None):
            return known
        read = Source.read(
            self.uploads.folder.parent / own if (own := self.uploads.own(path)) else path
        )
        for first in self._sources("rewritten = ?", read.fingerprint):
            return replace(read, fingerprint=first.fingerprint, rewritten=read.fingerprint)
        return read

    def insert(self, name: str, footage: Footage, sources: Sequence[Source]) -> Case:
        row = asdict(footage) | {"name": printable(name)}
        row |= {key: json.dumps(row[key]) for key in ("picture_area", "damage", "readings")}
        with self._catalogue.writing() as db:
            # A case that is made of earlier ones is as old as the oldest.
            earlier = "SELECT added_on FROM cases WHERE id IN (SELECT case_id FROM recordings "
            earlier += "WHERE fingerprint = ?)"
            days = [
                day for one in sources for (day,) in db.execute(earlier, [one.fingerprint]) if day
            ]
            row["added_on"] = min(days, default=date.today().isoformat())
            case_id = db.execute(
                "INSERT INTO cases (name, fingerprint, duration_s, width, height, frame_rate, "
                "codec, picture_area, damage, readings, added_on) VALUES (:name, :fingerprint, "
                ":duration_s, :width, :height, :frame_rate, :codec, :picture_area, :damage, "
                ":readings, :added_on)",
                row,
            ).lastrowid
            db.executemany(
                "INSERT INTO recordings (case_id, position, path, size, modified_ns, rewritten, "
                "fingerprint) VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(case_id, place, *self._columns(one)) for place, one in enumerate(sources)],
            )
            return self[name]

    def days_added(self) -> dict[int, date]:
        """By case id."""
        rows = self._catalogue.query("SELECT id, added_on FROM cases WHERE added_on IS NOT NULL")
        return {case_id: date.fromisoformat(day) for case_id, day in rows}

    def backdate(self, case: Case, added_on: date) -> None:
        """Record that a case was added on this day, if that is earlier than was known."""
        statement = "UPDATE cases SET added_on = :day WHERE id = :id AND added_on > :day"
        self._catalogue.execute(statement, {"day": added_on.isoformat(), "id": case.id})

    def relink(self, source: Source) -> None:
        """Record where the recording with this fingerprint now is."""
        with self._catalogue.writing() as db:
            db.execute(
                "UPDATE recordings SET path = ?, size = ?, modified_ns = ?, rewritten = ? "
                "WHERE fingerprint = ?",
                self._columns(source),
            )

    def set_readings(self, case: Case, readings: Sequence[Reading]) -> None:
        stored = json.dumps(list(map(asdict, readings)))
        self._catalogue.execute("UPDATE cases SET readings = ? WHERE id = ?", [stored, case.id])

    def perceptual_hashes(self, case: Case) -> list[dict[str, Any]]:
        """One for each part, as JSON values. Empty if the case has none yet."""
        query = "SELECT likeness FROM recordings WHERE case_id = ? ORDER BY position"
        stored = [row[0] for row in self._catalogue.query(query, [case.id])]
        return list(map(json.loads, stored)) if all(stored) else []

    def set_perceptual_hashes(self, case: Case, hashes: Sequence[Mapping[str, Any]]) -> None:
        with self._catalogue.writing() as db:
            db.executemany(
                "UPDATE recordings SET likeness = ?, duration_s = ? "
                "WHERE case_id = ? AND position = ?",
                [
                    (json.dumps(one), one["duration_s"], case.id, position)
                    for position, one in enumerate(hashes)
                ],
            )

    def seed_alias(self, case: Case, seed: str | None = None) -> Case:
        """Give a case the alias of `seed`, else its own, unless another case has that."""
        taken = "coalesce(alias_seed, fingerprint) = ? AND id != ?"
        with self._catalogue.writing() as db:
            seeds = (seed or case.fingerprint, case.fingerprint, f"{case.fingerprint} {case.id}")
            free = next(one for one in seeds if not self._where(taken, one, case.id))
            seed = None if free == case.fingerprint else free
            db.execute("UPDATE cases SET alias_seed = ? WHERE id = ?", [seed, case.id])
            return replace(case, alias_seed=seed)

    def rename(self, case: Case, name: str) -> Case:
        with self._catalogue.writing() as db:
            db.execute("UPDATE cases SET name = ? WHERE id = ?", [printable(name), case.id])
            return self[name]

    def free_name(self, *choices: str) -> str:
        """The first choice that no case has; else the last one, with a number."""
        numbered = (f"{choices[-1]}-{number}" for number in count(2))
        return next(name for name in chain(choices, numbered) if not self.named(name))

    def delete(self, case: Case) -> None:
        self._catalogue.execute("DELETE FROM cases WHERE id = ?", [case.id])

    def _where(self, condition: str, *values: object) -> list[Case]:
        rows = self._catalogue.query(f"{_SELECT} WHERE {condition}", values)
        return [_case(dict(row)) for row in rows]

    def _sources(self, condition: str, *values: object) -> list[Source]:
        rows = self._catalogue.query(f"{_SELECT_SOURCES} WHERE {condition}", values)
        library = self.uploads.folder.parent
        return [Source(library / os.fsdecode(path), *rest) for path, *rest in rows]

    def _stored(self, path: Path) -> bytes:
        """An upload's path starts at the library's folder, so that the two move together."""
        return os.fsencode(self.uploads.own(path) or path)

    def _columns(self, source: Source) -> tuple[object, ...]:
        stored = self._stored(source.path)
        return stored, source.size, source.modified_ns, source.rewritten, source.fingerprint


def _case(row: dict[str, Any]) -> Case:
    row |= {key: json.loads(row[key]) for key in ("rate_hz", "picture_area", "damage")}
    row["readings"] = tuple(map(Reading.from_json, json.loads(row["readings"])))
    return Case(**row)


def printable(name: str) -> str:
    """A name in one spelling, whatever system wrote its accents, and safe for a terminal."""
    return "".join(
        "_" if unicodedata.category(letter) in ("Cc", "Cs") else letter
        for letter in unicodedata.normalize("NFC", name)
    )
