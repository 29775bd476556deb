"""Jobs that a stop cuts off, whose they are, and what they say when they are done."""

import threading

import pytest

from tests.footage import scenes_clip
from tests.serving import client_of, finished, serving
from trocar import Library
from trocar.jobs.queue import JobQueue
from trocar.jobs.tally import Tally


def stored(library):
    return "".join(file.read_text("utf-8") for file in library.path.glob("jobs/*"))


def test_a_job_that_was_cut_off_starts_again_as_its_new_user_without_a_removed_case(
    library, tmp_path
):
    folder = tmp_path / "theatre"
    library.add(scenes_clip(folder / "Zyxwv.mp4", [0]))
    scenes_clip(folder / "new.mp4", [1])
    token = library.add_user("editor-1", role="editor", token=True).token
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trocar.jobs.queue.JobQueue._run", lambda *_: None)
        with serving(library, folders=[folder]) as server, client_of(server.owner_url) as owner:
            owner.post("/api/jobs/add", json={"places": [{"folder": 0}]})
            owner.post("/api/jobs/add", json={"places": [{"folder": 0}], "case": "Zyxwv"})
            owner.post("/api/jobs/backup", json={})
            given_up = owner.post("/api/jobs/train", json={}).json()
            owner.delete(f"/api/jobs/{given_up['id']}")
    assert "Zyxwv" in stored(library)
    Library(library.path).remove("Zyxwv")
    assert "Zyxwv" not in stored(library)

    with (
        serving(library) as server,
        client_of(server.owner_url) as owner,
        client_of(f"{server.url}?token={token}") as editor,
    ):
        add, backup = owner.get("/api/jobs").json()["jobs"]
        assert (add["title"], add["state"], add["user"]) == ("Adding new.mp4", "cut_off", "owner")
        assert editor.post(f"/api/jobs/{backup['id']}/again").status_code == 400
        owner.delete(f"/api/jobs/{backup['id']}")
        again = finished(editor, editor.post(f"/api/jobs/{add['id']}/again").json())
        assert (again["state"], again["summary"], again["user"]) == ("done", "1 added", "editor-1")
        assert editor.get("/api/jobs").json() == {"jobs": [again]}
    assert [case.name for case in library.cases()] == ["new"]
    assert stored(library) == ""
    assert "editor-1" in {event.user for event in library.audit() if event.action == "add"}


@pytest.mark.parametrize(
    ("kind", "role", "state"),
    [
        ("outside", None, "failed"),
        ("outside", "viewer", "failed"),
        ("outside", "editor", "done"),
        ("backup", "editor", "failed"),
    ],
)
def test_a_waiting_job_starts_only_if_its_user_may_still_do_it(
    ward, monkeypatch, kind, role, state
):
    its_turn, run = threading.Event(), JobQueue._run
    monkeypatch.setattr(JobQueue, "_run", lambda *given: its_turn.wait(60) and run(*given))
    token = ward.library.add_user("Admin-2", role="admin", token=True).token
    with client_of(f"{ward.server.url}?token={token}") as user:
        job = user.post(f"/api/jobs/{kind}", json={}).json()
    if role:
        ward.library.set_role("Admin-2", role=role)
    else:
        ward.library.remove_user("Admin-2")
    its_turn.set()
    job = finished(ward.owner, job)
    assert job["state"] == state
    assert ("Admin-2 no longer has" in str(job["error"])) == (state == "failed")


def test_a_backup_goes_with_any_case_and_restores_onto_offered_recordings_only(ward, tmp_path):
    ward.library.add(scenes_clip(ward.offered / "offered.mp4", [0]))
    job = finished(ward.owner, ward.owner.post("/api/jobs/backup", json={}).json())
    backup = ward.owner.get(f"/api/backups/{job['id']}").content
    downloaded = [one.case for one in ward.library.audit() if one.detail == "downloaded a backup"]
    assert downloaded == list(ward.library.aliases())
    ward.library.remove("offered")
    assert ward.owner.get(f"/api/backups/{job['id']}").status_code == 404
    assert not list(ward.library.path.glob("outbox/*/*/*.zip"))

    new = Library(tmp_path / "new")
    with serving(new, folders=[ward.offered]) as server, client_of(server.owner_url) as owner:
        job = finished(owner, owner.post("/api/jobs/restore", content=backup).json())
    assert (job["summary"], job["needs_a_look"]) == ("1 of 4 cases restored", True)
    assert [case.name for case in new.cases()] == ["offered"]


def test_done_counts_duplicates_and_files_that_are_cut_short(library, tmp_path):
    whole = scenes_clip(tmp_path / "in" / "a.mkv", [0, 1, 2]).read_bytes()
    tally = Tally()
    library.add(tmp_path / "in", on_outcome=tally.count)
    assert (tally.summary, tally.needs_a_look) == ("1 added", False)
    (tmp_path / "b.mkv").write_bytes(whole)
    (tmp_path / "c.mkv").write_bytes(whole[: len(whole) * 2 // 3])
    library.add([tmp_path / "b.mkv", tmp_path / "c.mkv"], on_outcome=tally.count)
    assert tally.summary.startswith("2 added, 1 left out as a duplicate, 1 cut short")
    assert tally.needs_a_look
