"""Uploads are the library's own, and nothing of a removed case stays behind."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

from tests.footage import scenes_clip
from tests.serving import client_of, finished, serving
from tests.systems import posix_only
from trocar import Library
from trocar.library.aliases import alias_of
from trocar.permissions import make_private


def upload(library, file):
    """As the server keeps one."""
    kept = library.store.cases.uploads.reserve(file.name)
    kept.write_bytes(file.read_bytes())
    return kept


def holds(library, text):
    paths = list(library.path.rglob("*"))
    stored = (path.read_bytes() for path in paths if path.is_file() and path.stat().st_size)
    return any(text in path.name for path in paths) or any(text.encode() in one for one in stored)


def test_uploads_move_with_the_library_and_come_back_from_a_backup(library, make_library, tmp_path):
    file = scenes_clip(tmp_path / "Doe.mp4", [0])
    library.add(upload(library, file))
    assert library.backup(tmp_path / "saved").uploaded_recordings == 1
    assert "1 uploaded" in library.backup(tmp_path / "small", uploads=False).left_out[0]
    moved = Library(shutil.copytree(library.path, tmp_path / "moved"))
    make_private(moved.path)  # on Windows a copy does not keep its access list
    library.remove("Doe")
    assert moved.check() == []
    new = make_library(tmp_path / "new")
    assert list(new.restore(tmp_path / "small").missing) == ["Doe"]
    for _ in range(2):
        assert new.restore(tmp_path / "saved").missing == {}
    (restored,) = new.path.glob("recordings/*/*")
    assert (new.recordings("Doe"), restored.read_bytes()) == ([restored], file.read_bytes())


@posix_only("links for ordinary users")
def test_an_upload_with_no_case_goes_only_when_asked_and_a_users_file_never(library, tmp_path):
    used, spare = (upload(library, scenes_clip(tmp_path / f"{n}.mp4", [n])) for n in range(2))
    own = scenes_clip(library.path / "recordings" / "mine" / "own.mp4", [2])
    (link := used.with_name("link.mp4")).symlink_to(scenes_clip(tmp_path / "linked.mp4", [3]))
    for path in spare, own, link:
        os.utime(path, (1, 1))
    library.add(used, own, link)
    for name in "own", "link":
        library.remove(name)
    assert library.check() == []
    files = spare, used, own, link, library.path / "catalogue.sqlite"
    with serving(library) as server, client_of(server.owner_url) as owner:
        paths = [os.path.relpath(file, library.path / "recordings") for file in files]
        answers = [owner.delete("/api/uploads", params={"path": path}) for path in [*paths, "\0/"]]
    assert [answer.status_code for answer in answers] == [204, 400, 400, 400, 400, 400]
    assert [file.exists() for file in files] == [False, True, True, True, True]


def test_the_dialog_erases_an_earlier_upload(library, page, tmp_path):
    spare = upload(library, scenes_clip(tmp_path / "spare.mp4", [0]))
    with serving(library) as server:
        page.goto(server.owner_url)
        page.get_by_role("button", name="Add recordings").first.click()
        for label in "Open Earlier uploads", f"Open {spare.parent.name}", "Erase spare.mp4":
            page.get_by_label(label).click()
        with page.expect_response("**/api/folders*"):
            page.get_by_role("button", name="Erase", exact=True).click()
    assert not spare.exists()


def test_a_case_removed_elsewhere_leaves_no_trace_on_a_running_server(library, tmp_path):
    content = scenes_clip(tmp_path / "x.mp4", [0]).read_bytes()
    library.add(scenes_clip(tmp_path / "other.mp4", [1]))
    with serving(library) as server, client_of(server.owner_url) as owner:

        def run(kind, **order):
            return finished(owner, owner.post(f"/api/jobs/{kind}", json=order).json())

        def export(name):
            moment = {"case_id": alias_of(library.case(name)), "start_s": 0, "end_s": 1}
            return f"/api/exports/{run('export', moments=[moment])['id']}/video"

        places = [owner.post("/api/uploads?name=Zyxwv.mp4", content=content).json() for _ in "12"]
        run("add", places=places[:1])
        urls = export("Zyxwv"), export("other")
        assert "Zyxwv" in owner.get("/api/jobs").text
        with ExitStack() as held:  # as by downloads that are under way
            exports = library.path.glob("outbox/*/*/*.mp4")
            downloads = [held.enter_context(file.open("rb")) for file in exports]
            Library(library.path).remove("Zyxwv")
            assert sorted(bool(file.read()) for file in downloads) == [False, True]
        assert not holds(library, "Zyxwv")
        assert sum(bool(f.stat().st_size) for f in library.path.glob("outbox/*/*/*.mp4")) == 1
        assert [owner.get(url).status_code for url in urls] == [404, 200]
        assert "Zyxwv" not in owner.get("/api/jobs").text


def test_check_clears_what_a_killed_backup_left(library, tmp_path):
    library.add(upload(library, scenes_clip(tmp_path / "Doe.mp4", [0])))
    (tmp_path / "out").mkdir()
    script = "import os, sys, trocar; die = lambda *_: os._exit(1)"
    script += "; trocar.Library(sys.argv[1]).backup(sys.argv[2], progress=die)"
    subprocess.run(
        [sys.executable, "-c", script, library.path, tmp_path / "out" / "b"], check=False
    )
    assert list((tmp_path / "out").iterdir())
    assert [finding.mended for finding in library.check()] == [True]
    assert [*(tmp_path / "out").iterdir(), *library.path.glob("outbox/*")] == []


def test_the_dialog_joins_what_it_shows_in_its_order_and_the_page_undoes_it(
    library, page, tmp_path
):
    from playwright.sync_api import expect

    files = [scenes_clip(tmp_path / f"{n}.mp4", [n], scene_s=1) for n in (10, 2, 1)]
    (junk := tmp_path / "junk.mp4").write_bytes(b"junk")
    with serving(library) as server:
        page.goto(server.owner_url)
        page.get_by_role("button", name="Add recordings").first.click()
        with page.expect_file_chooser() as choosing:
            page.get_by_role("button", name="Choose files").click()
        choosing.value.set_files([*files, junk])
        page.get_by_text("These are the parts of one operation").click()
        page.get_by_label("Name of the case").fill("whole")
        page.get_by_role("button", name="Add", exact=True).click()
        expect(page.get_by_text("junk.mp4: is not a video")).to_be_visible()
        page.excuse("status of 422")
        shown = page.get_by_label("Chosen recordings").locator(".clipped")
        expect(shown).to_have_text(["1.mp4", "2.mp4", "10.mp4"])
        chapters = ["GH010155.MP4", "GH020155.MP4", "GH010156.MP4"]  # a GoPro's, in their order
        with page.expect_file_chooser() as choosing:
            page.get_by_role("button", name="Choose files").click()
        choosing.value.set_files([shutil.copy(junk, tmp_path / name) for name in sorted(chapters)])
        expect(shown).to_have_text(["1.mp4", "2.mp4", "10.mp4", *chapters])
        for name in "1.mp4", *chapters:
            page.get_by_label(f"Leave out {name}").click()
        page.get_by_label("Move 10.mp4 earlier").click()
        expect(shown).to_have_text(["10.mp4", "2.mp4"])
        page.get_by_role("button", name="Add", exact=True).click()
        page.locator(".case-card", has_text="whole").click()
        assert [path.name for path in library.recordings("whole")] == ["10.mp4", "2.mp4"]

        page.get_by_role("button", name="Details").click()
        page.excuse("/api/cases/case-")  # its pictures may be loading as it is split
        page.get_by_role("button", name="Undo the join").click()
        page.get_by_role("dialog").get_by_role("button", name="Split").click()
        expect(page.locator(".case-card")).to_have_count(2)
        page.close()
