import io
import os
import shutil
import threading
from datetime import date

import pytest

from tests.footage import scenes, scenes_clip, write_video
from tests.serving import client_of, serving
from trocar.errors import UsageError

SCRIPT = (0, 1, 2, 3, 4)


def test_withdrawn_footage_is_left_out_in_any_form(library, trocar, tmp_path):
    def film(name, paint, duration_s, **settings):
        return write_video(tmp_path / name, paint, duration_s=duration_s, fps=10, **settings)

    own, other = scenes(SCRIPT), scenes((5, 6), scene_s=5, seed=7)
    original, stranger = film("Zebedee.mp4", own, 20), film("other.mp4", other, 9)
    library.add(original)
    library.backup(tmp_path / "before.zip")
    removed = trocar("remove", "Zebedee", "--withdrawn")
    (withdrawal,) = library.withdrawn_cases()
    assert withdrawal.alias in removed.out
    assert b"Zebedee" not in (library.path / "catalogue.sqlite").read_bytes()

    forms = [
        original,
        shutil.copy(original, tmp_path / "renamed.mp4"),
        film("converted.avi", lambda t: scenes(SCRIPT, size=(120, 96))(t) // 8 * 7, 20),
        film("longer.mp4", lambda t: own(t - 7.4) if 7.4 <= t < 27.4 else other(t), 32),
        film("excerpt.mp4", lambda t: own(t + 5.5), 11),
    ]
    assert [one.status for one in library.add(forms)] == ["withdrawn"] * 5
    joined = film("part.mp4", own, 20, options={"crf": "30"})
    told = trocar("add", "--case", "joined", stranger, joined).err
    assert f"part.mp4 is left out: it holds footage of {withdrawal.alias}" in told
    restored = library.restore(tmp_path / "before.zip")
    assert (restored.cases, restored.missing, library.cases()) == ([], {}, [])
    with serving(library) as server, client_of(server.owner_url) as client:
        refusal = client.post("/api/uploads?name=a.mp4", content=original.read_bytes())
    assert "consent was withdrawn" in refusal.json()["detail"]
    assert not [*library.store.cases.uploads, *library.path.glob("cases/*")]
    alike = [film(f"{seed}.mp4", scenes(SCRIPT, seed=seed), 20) for seed in (1, 2, 3)]
    assert {one.status for one in library.add(alike, stranger)} == {"added"}


def test_a_copy_is_named_among_more_cases_of_its_length_than_are_compared(library, tmp_path):
    library.add([scenes_clip(tmp_path / f"{seed}.mp4", seed=seed) for seed in range(25)])
    library.add(scenes_clip(tmp_path / "copy.avi", seed=7, size=(120, 96)))
    told = library.remove("7", withdrawn=True).notes
    assert told[1:] == ["copy shows the same footage, and is still in the library"]


def test_a_withdrawal_outlives_a_backup_until_it_is_lifted(library, make_library, trocar, tmp_path):
    parts = [scenes_clip(tmp_path / f"{n}.mp4", (n, n + 2, n + 4), seed=n) for n in (0, 1)]
    converted = scenes_clip(tmp_path / "copy.avi", (1, 3, 5), seed=1)
    library.add(parts, case="both")
    library.add(converted)
    removal = library.remove("both", withdrawn=True)
    assert "copy shows the same footage, and is still in the library" in removal.notes
    library.remove("copy")
    library.backup(tmp_path / "after.zip")
    new = make_library(tmp_path / "new")
    new.restore(tmp_path / "after.zip")
    assert [one.status for one in new.add(parts[0], converted)] == ["withdrawn"] * 2
    assert "withdrawn" in new.audit(action="remove")[0].detail

    assert "1 added" in trocar("add", parts[0], "--lift-withdrawal", removal.aliases[0]).out
    assert library.audit(action="access")[0].case == removal.aliases[0]
    library.restore(tmp_path / "after.zip")
    assert library.add(parts[1])[0].status == "added"


def test_removal_names_the_collections_and_models_that_hold_the_case(trained, trocar, tmp_path):
    trained.collect("Talk", moments=[("patient-one", 0, 2)])
    trained.add(scenes_clip(tmp_path / "later.mp4"))
    assert not trained.holders("later").notes
    learnt = [one.number for one in trained.models() if one.origin == "trained"]
    assert [one.number for one in trained.holders("patient-one").models] == learnt
    trained.export_model("phases", tmp_path / "phases.trocar")
    assert trained.audit(case="patient-one")[-1].detail == "exported a model"
    assert not trained.audit(case="later", action="export")
    told = trocar("remove", "patient-one", "--yes").out
    assert "Collections that lose moments: Talk." in told
    assert f"Models that learnt from this footage: {learnt[0]} (" in told


def test_retention_erases_only_what_was_confirmed(library, trocar, tmp_path, monkeypatch):
    dates = {"old": "2001-03-25", "older": "2000", "taught": "2001-01-05", "new": date.today()}
    for seed, name in enumerate([*dates, "undated"]):
        library.add(scenes_clip(tmp_path / f"{name}.mp4", (0,), seed=seed))
        library.set_fields(name, {"date": dates.get(name, "unknown")})
    library.collect("Talk", moments=[("taught", 0, 2)])
    assert "Due: 2" in trocar("remove", "--due-after", "10y").out
    seen = library.retention()
    assert [one.case.name for one in seen.due + seen.kept] == ["older", "old", "taught"]
    assert trocar("remove", "--due", "--yes").code == 2

    library.store.cases.backdate(library.case("undated"), date(2002, 1, 1))
    library.set_fields("old", {"date": date.today()})
    with pytest.raises(UsageError, match="old is not due"):
        library.remove_due(one.case for one in seen.due)
    assert len(library.cases()) == 5
    library.remove_due(["older"])
    library.backup(tmp_path / "backup.zip")
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert trocar("remove", "--due").code == 0
    assert [case.name for case in library.cases()] == ["new", "old", "taught"]
    assert "retention rule erased" in " ".join(library.restore(tmp_path / "backup.zip").notes)
    library.lift_withdrawal(library.withdrawn_cases()[-1].alias)
    library.restore(tmp_path / "backup.zip")  # which does not start its time anew
    assert [one.dated for one in library.retention().due] == [date(2002, 1, 1)]


def test_what_the_retention_rule_erased_stays_out(library, make_library, trocar, tmp_path):
    old = scenes_clip(tmp_path / "archive" / "old.mp4", (0,))
    library.add(old, scenes_clip(old.with_name("new.mp4"), (1,)))
    library.set_fields("old", {"date": "2001-03-25"})
    library.set_retention(120)
    (alias,) = library.remove_due(["old"]).aliases

    added = trocar("add", old.parent)
    assert "1 expired, 1 unchanged" in added.out
    assert f"old.mp4 is left out: it holds footage of {alias}, which the retention" in added.err
    stop, watched = threading.Event(), {}

    def note(outcome):
        watched[outcome.path.stem] = outcome.status
        if len(watched) == 2:
            stop.set()

    library.watch(old.parent, settle_s=0.01, stop=stop, on_outcome=note)
    assert watched == {"old": "expired", "new": "unchanged"}
    library.backup(tmp_path / "after.zip")
    new = make_library(tmp_path / "new")
    new.restore(tmp_path / "after.zip")
    assert new.add(old)[0].status == "expired"
    assert "1 added" in trocar("add", old, "--lift-withdrawal", alias).out
    assert [one.action for one in library.audit(case=alias)][-3:] == ["remove", "access", "add"]


def test_an_upload_that_a_killed_removal_left_is_erased_and_no_other(library, monkeypatch):
    uploads = [library.store.cases.uploads.reserve(f"{name}.mp4") for name in ("case", "spare")]
    for seed, path in enumerate(uploads):
        os.utime(scenes_clip(path, (0,), seed=seed), (0, 0))
    library.add(uploads[0])
    monkeypatch.setattr("trocar.library.removing._erase_traces", lambda *_: None)
    library.remove("case")
    assert list(library.store.cases.uploads) == uploads
    library.check()
    assert list(library.store.cases.uploads) == uploads[1:]
    assert not library.store.catalogue.query("SELECT * FROM uploads_to_erase")
