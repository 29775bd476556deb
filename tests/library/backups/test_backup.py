import json
import shutil
import subprocess
import sys
import threading
import zipfile
from dataclasses import astuple, replace

import numpy as np
import pytest

from tests.deliveries import write_frames, write_parts
from tests.footage import counter, scenes_clip
from tests.theatre import bag, operation_clip
from trocar import InputError, Library, Span, Timeline, UsageError
from trocar.library.backups.contents import contents_of
from trocar.library.backups.file import read_contents
from trocar.library.colours import colour_order, settle_colours
from trocar.permissions import is_private
from trocar.store import outside

OPEN = Timeline([Span(0, 1, "Open")])
CLOSE = Timeline([Span(1, 2, "Close")])


def work_in(library):
    store = library.store
    cases = {
        case.name: (case.fingerprint, case.duration_s, library.label_history(case.name))
        for case in library.cases()
    }
    saved = contents_of(store)
    notes = sorted(saved.notes, key=astuple)
    return cases, library.fields(), notes, saved.collections, colour_order(store)


@pytest.fixture
def videos(library, tmp_path):
    """Those of a library with a case in parts, one of frames, one plain, and work on each."""
    library.set_endoscopic(False)  # a counter is no view of tissue
    folder = tmp_path / "videos"
    parts = write_parts([folder / "1.mp4", folder / "2.mp4"], counter(), [0, 2, 4], fps=2)
    library.add(parts, case="parted")
    library.add(write_frames(folder / "stills", counter(), range(6), fps=2), fps=2)
    library.add(scenes_clip(folder / "plain.mp4", [0], scene_s=2), case="Monday")
    library.set_labels("parted", OPEN)
    library.set_labels("parted", CLOSE)
    library.set_labels("parted", OPEN, annotator="second")
    library.choose_reference("parted", annotator="second")
    library.set_labels("Monday", OPEN, track="tools")
    library.set_fields("Monday", {"surgeon": "A"})
    settle_colours(library.store, ["Close", "Open"])
    library.add_note("stills", time=1, text="here", shared=True)
    library.collect("best", moments=[("stills", 0, 1), ("parted", 1, 3), ("Monday", 0, 1)])
    library.backup(tmp_path / "saved")
    return folder


def test_everything_comes_back_on_moved_recordings_with_no_download(
    trocar, library, videos, tmp_path, monkeypatch
):
    (library.path / "access.json").write_text("secret-token")
    assert trocar("backup", tmp_path / "saved", "--json").json["label_revisions"] == 5
    assert is_private(tmp_path / "saved")
    with zipfile.ZipFile(tmp_path / "saved") as archive:
        assert not any(b"secret-token" in archive.read(name) for name in archive.namelist())
    moved = videos.rename(tmp_path / "moved")
    (moved / "1.mp4").rename(moved / "z.mp4")
    scenes_clip(moved / "stranger.mp4", [3], scene_s=1)
    monkeypatch.setenv("TROCAR_CACHE", str(tmp_path / "empty cache"))
    for _ in range(2):
        ran = trocar("restore", tmp_path / "saved", moved, "--library", tmp_path / "new")
        assert (ran.code, ran.out) == (0, "Restored. Cases: 3 of 3, models: 0.\n")
        assert work_in(new := Library(tmp_path / "new")) == work_in(library)
    assert not new.privacy("Monday").is_endoscopic
    assert new.store.encoders.stock.id == library.store.encoders.stock.id


def test_a_backup_with_no_colours_still_opens(videos, make_library, tmp_path):
    with zipfile.ZipFile(tmp_path / "saved") as new, zipfile.ZipFile(tmp_path / "old", "w") as old:
        saved = json.loads(new.read("backup.json"))
        del saved["contents"]["colour_order"]
        old.writestr("backup.json", json.dumps(saved))
    assert len(make_library(tmp_path / "new").restore(tmp_path / "old").cases) == 3


def test_a_respelled_label_comes_back_respelled(library, videos, make_library, tmp_path):
    library.rename_label("Open", to="OPEN")
    library.backup(tmp_path / "saved")
    (new := make_library(tmp_path / "new")).restore(tmp_path / "saved")
    assert new.label_names() == {"phase": {"Close": 1, "OPEN": 1}, "tools": {"OPEN": 1}}


def test_models_come_back_in_use(trained, library, make_library, tmp_path):
    trained.backup(tmp_path / "saved")
    new = make_library(tmp_path / "new")
    new.restore(tmp_path / "saved")  # the recordings are where they were
    assert [(m.id, m.active) for m in new.models()] == [(m.id, m.active) for m in trained.models()]
    assert new.phases("unlabelled") == trained.phases("unlabelled")
    hits = (one.search("unlabelled", start=9, end=19) for one in (new, trained))
    assert list(map(astuple, next(hits))) == list(map(astuple, next(hits)))


def test_models_whose_encoders_the_library_has_come_back_without_pytorch(trained, tmp_path):
    models = trained.store.models
    model = models.active()["phases"]
    spare = models.save(replace(model, about={**model.about, "notes": ["x"]}), origin="trained")
    trained.backup(tmp_path / "saved")
    trained.remove_model(spare.id)
    script = "import sys, trocar; trocar.Library(sys.argv[1]).restore(sys.argv[2])"
    script += "; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, trained.path, tmp_path / "saved"], check=True)
    assert spare.id in [one.id for one in trained.models()]


def test_what_is_missing_is_named_and_can_follow(videos, make_library, tmp_path):
    away = (videos / "2.mp4").rename(tmp_path / "away.mp4")
    new = make_library(tmp_path / "new")
    restored = new.restore(tmp_path / "saved")
    assert restored.missing == {"parted": [str(videos / "2.mp4")]}
    assert restored.cases == ["Monday", "stills"]
    assert new.restore(tmp_path / "saved", away).missing == {}
    assert new.labels("parted") == {"phase": OPEN}
    assert len(new.collection("best").moments) == 3


def test_a_librarys_own_work_and_privacy_stay(videos, make_library, tmp_path):
    new = make_library(tmp_path / "new")
    new.add(videos / "plain.mp4", videos / "2.mp4", scenes_clip(tmp_path / "own.mp4", [1]))
    new.set_labels("plain", CLOSE, track="tools")
    new.set_labels("2", OPEN, track="steps")
    new.set_fields("plain", {"surgeon": "B"})
    told = "\n".join(new.restore(tmp_path / "saved").notes)
    assert "Monday keeps its own tools labels" in told
    assert "Monday keeps its surgeon 'B'" in told
    assert [one.timeline for one in new.label_history("Monday")] == [CLOSE, OPEN, CLOSE]
    assert new.labels("parted") == {"phase": OPEN, "steps": Timeline([Span(2, 3, "Open")])}
    assert [new.privacy(name).is_endoscopic for name in ("own", "Monday")] == [True, False]
    before = work_in(new)
    new.restore(tmp_path / "saved")
    assert work_in(new) == before


def test_a_newer_backup_carries_on_and_an_older_one_undoes_nothing(
    library, videos, make_library, tmp_path
):
    new = make_library(tmp_path / "new")
    new.restore(tmp_path / "saved")
    library.set_labels("Monday", CLOSE, track="tools")
    library.backup(tmp_path / "newer")
    for file in "newer", "saved":
        assert new.restore(tmp_path / file).notes == []
        assert work_in(new) == work_in(library)


def test_work_finds_its_place_in_a_case_that_has_grown(videos, make_library, tmp_path):
    new = make_library(tmp_path / "new")
    new.add(scenes_clip(videos / "before.mp4", [2], scene_s=3), videos / "plain.mp4", case="both")
    new.restore(tmp_path / "saved")
    assert new.labels("both") == {"tools": Timeline([Span(3, 4, "Open")])}
    assert new.collection("best").moments[-1].start_s == 3


def test_corrections_teach_the_detector_again(library, make_library, tmp_path):
    library.add(operation_clip(tmp_path / "op.mp4", [(4, 8, bag)], fps=2))
    library.correct_outside("op", start=3, end=9, outside=False)
    library.learn_outside()
    library.backup(tmp_path / "saved")
    new = make_library(tmp_path / "new")
    new.restore(tmp_path / "saved")
    assert len(exemplars := outside.exemplars(library.store))
    assert np.array_equal(outside.exemplars(new.store), exemplars)


def test_a_backup_is_of_one_moment_while_others_write(library, videos, tmp_path):
    stop = threading.Event()

    def write():
        for number in range(10**6):
            with library.store.catalogue.writing():
                library.set_fields("Monday", {"count": str(number)})
                library.set_fields("stills", {"count": str(number)})
            if stop.wait(0.002):
                return

    (writer := threading.Thread(target=write)).start()
    try:
        with library.store.models_lock():  # as training holds it
            for _ in range(5):
                Library(library.path).backup(tmp_path / "saved")
                cases = {case.name: case for case in read_contents(tmp_path / "saved").cases}
                assert cases["Monday"].fields.get("count") == cases["stills"].fields.get("count")
    finally:
        stop.set()
        writer.join()


def test_no_other_file_is_overwritten_and_no_bad_one_restored(library, videos, tmp_path):
    with pytest.raises(UsageError, match="no earlier backup"):
        library.backup(videos / "plain.mp4")
    content = bytearray((tmp_path / "saved").read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "flipped").write_bytes(content)
    for file in tmp_path / "flipped", shutil.copy(videos / "plain.mp4", tmp_path / "video"):
        with pytest.raises(InputError, match="not a usable Trocar backup"):
            Library(tmp_path / "new").restore(file)
    assert not (tmp_path / "new").exists()


def test_edited_notes_and_renamed_collections_are_not_restored_twice(
    library, make_library, tmp_path
):
    def held(one):
        return [(note.text, note.shared) for note in one.notes()], [
            (collection.name, collection.shared) for collection in one.collections()
        ]

    library.add(scenes_clip(tmp_path / "case.mp4", (0,)))
    note = library.add_note("case", time=1, text="first", shared=True)
    library.collect("first", moments=[("case", 0, 2)])
    library.change_collection("first", shared=True)
    for before, after in (("first", "second"), ("second", "third")):
        library.backup(tmp_path / f"{before}.zip")
        library.edit_note(note.id, text=after, shared=False)
        library.change_collection(before, name=after, shared=False)
    new = make_library(tmp_path / "new")
    for wording in ("second", "first"):
        told = library.restore(tmp_path / f"{wording}.zip").notes
        assert f"case keeps its own note at 0:01; the backup's reads {wording!r}" in told
        new.restore(tmp_path / f"{wording}.zip")
    assert held(library) == ([("third", False)],) * 2
    assert held(new) == ([("second", False)],) * 2

    library.add_note("case", time=1, text="first")  # others, though they begin the same
    library.collect("first", moments=[("case", 1, 3)])
    library.backup(tmp_path / "both.zip")
    (last := make_library(tmp_path / "last")).restore(tmp_path / "both.zip")
    assert list(map(sorted, held(last))) == [[("first", False), ("third", False)]] * 2
