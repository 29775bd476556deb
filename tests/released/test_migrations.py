import json
import sqlite3
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.released.test_format_1 import assert_whole
from trocar import InputError, Library, LibraryError
from trocar.store import migrations

LATER_FORMATS = range(2, migrations.FORMAT_VERSION + 1)

# Dies once a migration has done all its work, with the changed pages already in the file.
KILLED = """
import os, sqlite3, sys
from trocar.store import migrations
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("PRAGMA cache_size = 1")
db.set_trace_callback(lambda sql: sql == "PRAGMA user_version = " + sys.argv[2] and os._exit(9))
migrations.migrate(db)
"""


def catalogue(library):
    return closing(sqlite3.connect(library.path / "catalogue.sqlite", isolation_level=None))


def test_migrations_are_numbered_from_two_with_no_gap_or_repeat():
    files = Path(migrations.__file__).parent.glob("m*.py")
    assert sorted(int(file.name[1:4]) for file in files) == list(LATER_FORMATS)


@pytest.mark.parametrize("number", LATER_FORMATS)
def test_a_killed_migration_leaves_the_format_before_it(released, expected, number):
    library = Library(released / "library")
    command = [sys.executable, "-c", KILLED, library.path / "catalogue.sqlite", str(number)]
    assert subprocess.run(command, check=False).returncode == 9
    with catalogue(library) as db:
        assert migrations.format_of(db) == number - 1
    assert_whole(library, expected)


def test_many_may_open_an_old_library_at_once(released, expected):
    with ThreadPoolExecutor(6) as pool:
        counts = pool.map(lambda _: len(Library(released / "library").cases()), range(6))
        assert set(counts) == {len(expected["cases"])}
    assert_whole(Library(released / "library"), expected)


def test_a_library_made_without_the_log_of_changes_gains_one(released):
    library = Library(released / "library")
    with catalogue(library) as db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type='trigger'").fetchall():
            db.execute(f"DROP TRIGGER {name}")
        db.execute("DROP TABLE case_changes")
    library.timelines()
    library.set_fields("first", {"surgeon": "C"})
    assert library.timelines().by_id[library.case("first").id].fields["surgeon"] == "C"


def test_a_new_column_in_every_table_breaks_neither_reading_nor_writing(released, expected):
    library = Library(released / "library")
    library.cases()
    with catalogue(library) as db:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in db.execute(tables).fetchall():
            if table != "case_changes":  # 0.1.0's triggers fill it by position
                db.execute(f"ALTER TABLE {table} ADD COLUMN later TEXT")
    assert_whole(library, expected)
    library.remove("first", with_labels=True)
    library.restore(released / "backup.zip", released / "recordings")
    assert library.labels("first").keys() == {"phase", "tools"}


def test_a_newer_library_is_refused_by_name_and_left_alone(released):
    library = Library(released / "library")
    with catalogue(library) as db:
        db.execute("PRAGMA user_version = 99")
    before = (library.path / "catalogue.sqlite").read_bytes()
    with pytest.raises(LibraryError, match=r"library format 99.*upgrade Trocar"):
        library.cases()
    assert (library.path / "catalogue.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    ("verb", "file", "part", "kind"),
    [
        (Library.restore, "backup.zip", "backup.json", "backup"),
        (Library.import_model, "models/phases-paper.trocar", "manifest.json", "model file"),
    ],
)
def test_a_newer_file_is_refused_by_name(released, verb, file, part, kind):
    with zipfile.ZipFile(released / "newer", "w") as newer, zipfile.ZipFile(released / file) as old:
        newer.writestr(part, json.dumps(json.loads(old.read(part)) | {"format": 99}))
    with pytest.raises(InputError, match=rf"{kind} format 99.*upgrade Trocar"):
        verb(Library(released / "library"), released / "newer")
