import csv
import inspect
import itertools
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from tests.footage import scenes_clip
from tests.serving import client_of, serving
from trocar import Library
from trocar.actor import Actor, acting_as
from trocar.errors import UsageError
from trocar.library.aliases import alias_of
from trocar.library.audit import events
from trocar.library.audit.rules import RULES
from trocar.timeline import Span

NAME = "Zebedee"  # stands for whatever may name a patient


@pytest.fixture
def alias(library, tmp_path):
    library.add(scenes_clip(tmp_path / NAME / f"{NAME}.mp4"))
    return alias_of(library.case(NAME))


def test_every_verb_has_a_rule():
    verbs = dict(inspect.getmembers(Library, inspect.isfunction))
    assert set(RULES) == {name for name in verbs if name[0] != "_"}
    assert all(verbs[name].__name__ == name for name in RULES)  # by which its rule is found


def test_work_is_logged_once_by_alias_and_outlives_the_case(library, alias, trocar, tmp_path):
    library.set_labels(NAME, [Span(0, 4, NAME)], annotator=NAME)
    library.set_fields(iter([NAME]), {NAME: NAME})
    assert library.fields()[NAME]  # the log's look at the iterator did not use it up
    library.share_note(library.add_note(NAME, time=1, text=NAME).id)
    library.collect(NAME, moments=[(NAME, 0, 2)])
    library.change_collection(NAME, shared=True)
    library.correct_outside(NAME, start=0, end=12, outside=False)
    library.search(NAME, start=0, end=3)
    library.find(NAME)
    library.phases(NAME), library.labels(NAME)
    library.export_labels(tmp_path / f"{NAME}.csv", cases=[NAME])
    with pytest.raises(UsageError):
        library.add_note(f"{NAME}-2", time=1, text=NAME)
    assert trocar("remove", "--yes", NAME).code == 0

    listed = trocar("audit", "--json").json["events"]
    actions = "add edit edit edit access edit access access search search view export remove"
    assert [one["action"] for one in listed] == actions.split()
    assert [one["case"] for one in listed] == [alias] * 9 + [None] + [alias] * 3
    assert [one["interface"] for one in listed] == ["python"] * 12 + ["cli"]
    assert len(library.audit(case=alias.lower())) == 12
    assert alias in trocar("audit", "--action", "remove").out
    stored = b"".join(file.read_bytes() for file in library.path.glob("audit*")).lower()
    assert alias.lower().encode() in stored
    assert NAME.lower().encode() not in stored
    library.add(scenes_clip(tmp_path / NAME / f"{NAME}.mp4", seed=1))
    assert alias_of(library.case(NAME)) != alias
    with closing(sqlite3.connect(library.path / "audit.sqlite")) as db:
        for statement in ("DELETE FROM events", "UPDATE events SET user = 'other'"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                db.execute(statement)


def test_a_viewing_is_one_event_and_leaves_the_catalogue_alone(library, alias, monkeypatch):
    revision = library.store.catalogue.revision
    for _ in range(31):
        library.thumbnail(NAME, 1)
    assert not library.audit(action="view")
    library.thumbnail(NAME, 1), library.labels(NAME)
    assert len(library.audit(action="view")) == 1
    with monkeypatch.context() as patch:
        patch.setattr(events, "VIEWING_ENDS_AFTER_S", -1)
        library.labels(NAME)
    assert len(library.audit(action="view")) == 2
    assert library.store.catalogue.revision == revision

    token = library.add_user("editor-1", role="editor", token=True).token
    with serving(library) as server, client_of(f"{server.url}?token={token}") as client:
        for path in ("", "/playback", "/pieces/0", "/pieces/1", "/picture?t=1"):
            assert client.get(f"/api/cases/{alias}{path}").is_success
    assert not library.audit(action="search")  # a server warms up by searching
    seen = library.audit(user="EDITOR-1")
    assert [(one.action, one.case) for one in seen if one.case] == [("view", alias)]


def test_thumbnails_through_the_day_neither_make_a_viewing_nor_hide_one(
    library, alias, monkeypatch
):
    minutes = itertools.count()
    monkeypatch.setattr(events, "time", SimpleNamespace(monotonic=lambda: 60 * next(minutes)))
    for viewings in range(3):
        for _ in range(40):  # the list of cases, once a minute
            library.thumbnail(NAME, 1)
        assert len(library.audit(action="view")) == viewings
        library.labels(NAME)


def test_filters_paging_export_and_backup(library, tmp_path, monkeypatch):
    monkeypatch.setattr("trocar.store.audit_log._BATCH", 2)
    with acting_as(Actor("=1+1", "python")):  # five events of one moment, across three batches
        events.record_aliases(library.store, "edit", "x", [f"case-0000-000{n}" for n in range(5)])
    every, today = library.audit(), date.today()
    assert [one.case[-1] for one in every] == list("01234")
    assert library.audit(last=2, skip=1) == every[2:4]
    assert library.audit(since=today, until=str(today)) == every
    assert library.audit(until=every[0].time) == every
    assert not library.audit(since=today + timedelta(1)) + library.audit(user="other")
    assert library.audit(case="oooo ooo1") == every[1:2]
    assert not library.audit(case="case-0000-0009")
    for wrong in ({"since": "01/02/2027"}, {"action": "eat"}, {"case": "patient1"}):
        with pytest.raises(UsageError):
            library.audit(**wrong)

    library.export_audit(tmp_path / "log.csv", action="edit")
    rows = csv.DictReader((tmp_path / "log.csv").read_text("utf-8-sig").splitlines())
    assert [row["user"] for row in rows] == ["'=1+1"] * 5
    library.backup(tmp_path / "backup.zip")
    library.restore(tmp_path / "backup.zip")
    assert library.audit(action="edit") == every


def test_a_log_that_cannot_be_written_stops_no_work_and_catches_up(library, alias, caplog):
    log = library.path / "audit.sqlite"
    aside = log.rename(log.with_name("aside"))
    log.mkdir()
    library.set_fields(NAME, {"site": "A"})
    assert "not being recorded" in caplog.text
    assert any("audit log" in one.problem for one in library.check())
    log.rmdir()
    aside.rename(log)
    assert [one.action for one in library.audit()] == ["add", "edit"]
    log.unlink()  # a process that goes on running starts a new one
    library.set_fields(NAME, {"site": "B"})
    assert [one.action for one in Library(library.path).audit()] == ["edit"]
