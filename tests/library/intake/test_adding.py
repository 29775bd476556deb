import os
import shutil

import pytest

from tests.advice import raises_advised
from tests.footage import scenes_clip
from tests.snapshots import snapshot
from tests.systems import WINDOWS, posix_only
from trocar import InputError, Library, LibraryError, UsageError
from trocar.library.intake import batch
from trocar.library.recordings import open_recording
from trocar.permissions import is_private
from trocar.video import Recording


def statuses(outcomes):
    return {outcome.path.name: outcome.status for outcome in outcomes}


@pytest.fixture
def videos(tmp_path):
    folder = tmp_path / "videos"
    folder.mkdir()
    scenes_clip(folder / "first.mp4", [0, 1])
    scenes_clip(folder / "second.mp4", [2, 3, 4])
    return folder


def test_a_folder_becomes_cases_and_adding_it_again_does_nothing(library, videos):
    assert statuses(library.add(videos)) == {"first.mp4": "added", "second.mp4": "added"}
    assert [(case.name, case.duration_s) for case in library.cases()] == [
        ("first", pytest.approx(8)),
        ("second", pytest.approx(12)),
    ]
    written = {path: path.stat().st_mtime_ns for path in library.path.glob("cases/**/*.*")}
    assert set(statuses(library.add([videos])).values()) == {"unchanged"}
    assert {path: path.stat().st_mtime_ns for path in written} == written


def test_a_bad_file_is_named_and_the_rest_go_on(library, videos):
    (videos / "empty.mp4").touch()
    if not WINDOWS:
        os.mkfifo(videos / "pipe")
    outcomes = library.add(videos, videos / "absent.mp4", videos / "pipe")
    failed = {each.path.name: each.notes[0] for each in outcomes if each.status == "failed"}
    assert set(failed) == {"empty.mp4", "absent.mp4", "pipe"}
    assert all(name in note for name, note in failed.items())
    assert len(library.cases()) == len(list(library.path.glob("cases/*"))) == 2


def test_a_copy_is_not_a_second_case(library, videos):
    shutil.copy(videos / "first.mp4", videos / "first again.mp4")
    assert sorted(statuses(library.add(videos)).values()) == ["added", "added", "duplicate"]
    assert len(library.cases()) == 2


def test_a_moved_recording_is_relinked(library, videos, tmp_path):
    library.add(videos)
    moved = (videos / "first.mp4").rename(tmp_path / "renamed.mp4")
    assert [(each.status, each.case) for each in library.add(moved)] == [("relinked", "first")]
    assert library.recordings("first") == [moved]


def test_a_taken_name_gets_its_folders_in_front(library, tmp_path):
    for scene, folder in enumerate(["monday", "tuesday", "spare/tuesday"]):
        (tmp_path / folder).mkdir(parents=True)
        scenes_clip(tmp_path / folder / "VID001.mp4", [scene])
    outcomes = library.add(tmp_path / "monday", tmp_path / "tuesday", tmp_path / "spare")
    assert [each.case for each in outcomes] == ["VID001", "tuesday-VID001", "tuesday-VID001-2"]
    assert "is taken" in outcomes[1].notes[-1]


def test_a_recorder_reusing_a_file_name_overwrites_no_case(library, videos):
    library.add(videos)
    scenes_clip(videos / "first.mp4", [5])
    library.add(videos)
    durations_s = {case.name: round(case.duration_s) for case in library.cases()}
    assert durations_s == {"first": 8, "second": 12, "videos-first": 4}


def test_names_are_found_however_their_accents_were_written(library, videos):
    library.add((videos / "first.mp4").rename(videos / "Ve\u0301sicule 1.MP4"))
    assert library.recordings("v\u00e9sicule 1")[0].exists()


@posix_only("file names that are not Unicode")
def test_a_name_in_an_old_encoding_is_taken(library, videos):
    library.add((videos / "second.mp4").rename(videos / os.fsdecode(b"caf\xe9.mp4")))
    assert library.recordings("caf_")[0].exists()


def test_progress_rises_to_the_end_and_can_cancel(library, videos):
    def cancel(stage, done, total):
        raise KeyboardInterrupt

    before = snapshot(library)
    with pytest.raises(KeyboardInterrupt):
        library.add(videos, progress=cancel)
    assert snapshot(library) == before

    shares = []
    library.add(videos, progress=lambda stage, done, total: shares.append(done / total))
    assert shares == sorted(shares)
    assert 0 < shares[-1] <= 1


@posix_only("/dev/fd")
def test_many_files_leave_no_handle_open(library, tmp_path):
    clips = [scenes_clip(tmp_path / f"{n}.mp4", [n], scene_s=0.6, size=(64, 48)) for n in range(21)]
    library.add(clips[0])
    handles = len(os.listdir("/dev/fd"))  # noqa: PTH208
    library.add(clips)
    assert len(library.cases()) == 21
    assert len(os.listdir("/dev/fd")) <= handles  # noqa: PTH208


def test_only_its_owner_can_read_a_library(library):
    assert is_private(library.path)


def test_a_folder_of_other_things_is_not_taken_over(make_library, videos):
    with pytest.raises(LibraryError, match="holds other files"):
        make_library(videos)
    assert sorted(path.name for path in videos.iterdir()) == ["first.mp4", "second.mp4"]


def test_a_folder_with_no_recordings_makes_no_library(tmp_path):
    with pytest.raises(InputError, match="no recordings"):
        Library(tmp_path / "library").add(tmp_path)
    assert not (tmp_path / "library").exists()


def test_init_never_changes_a_library(library):
    library.init(rate_hz=1)
    with raises_advised(UsageError, match="resample --rate 5"):
        library.init(rate_hz=5)
    with pytest.raises(UsageError, match="not 0"):
        library.init(rate_hz=0)


@pytest.mark.parametrize("ending", ["mkv", "ts"])
def test_a_large_file_with_no_index_is_read_through_only_once(
    library, tmp_path, monkeypatch, ending
):
    monkeypatch.setattr("trocar.video.packets.READ_THROUGH_BYTES", 0)
    library.add(file := scenes_clip(tmp_path / f"large.{ending}", [0, 1]))
    expected = Recording(file).frame_at(5.3)
    monkeypatch.delattr("trocar.video.video_file.index_packets")
    assert open_recording(library.store, library.case("large")).frame_at(5.3) == expected


def test_a_full_library_refuses_more_cases_and_still_knows_its_own(library, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "MOST_CASES", 2)
    clips = [scenes_clip(tmp_path / f"{n}.mp4", [n], scene_s=2, fps=2) for n in range(3)]
    library.add(clips)
    assert [case.name for case in library.cases()] == ["0", "1"]
    assert library.add(clips[2])[0].notes == ("2: a library holds at most 2 cases",)
    assert library.add(clips[0])[0].status == "unchanged"
