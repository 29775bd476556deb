import shutil
from dataclasses import astuple

import pytest

from tests.advice import raises_advised
from tests.deliveries import LOSSLESS, PATIENT, write_dicom, write_frames, write_parts
from tests.footage import counter, read_counter, scenes, scenes_clip, write_still, write_video
from trocar import InputError, Library, Span, Timeline, UsageError
from trocar.video import Recording


def lengths_s(library):
    return {case.name: round(case.duration_s, 3) for case in library.cases()}


def spans(timeline):
    return [(span.start_s, span.end_s, span.label) for span in timeline]


def notes_of(outcomes):
    return "\n".join(note for outcome in outcomes for note in outcome.notes)


@pytest.fixture
def parts(tmp_path):
    """Of 2, 3 and 4 s."""
    paths = [tmp_path / "op" / f"VID{number}.mp4" for number in (9, 10, 11)]
    return write_parts(paths, counter(), [0, 2, 5, 9], fps=2)


def test_three_parts_give_the_timeline_and_hits_of_one_file(trained, tmp_path):
    other = Library(shutil.copytree(trained.path, tmp_path / "other"))
    paint = scenes([(0, 8), (1, 12), (2, 8)], seed=9)
    settings = {"fps": 4, "keyframe_every": 6, "options": LOSSLESS}
    trained.add(write_video(tmp_path / "op.mp4", paint, duration_s=28, **settings))
    paths = [tmp_path / f"part{number}.mp4" for number in (1, 2, 10)]
    other.add(sorted(write_parts(paths, paint, [0, 10.5, 18, 28], **settings)), case="op")

    def answers(library):
        from_it = library.search("op", start=9, end=19)
        into_it = library.search("patient-one", start=9, end=19, within=["op"])
        frames = library.store.files(library.case("op")).frames
        timelines = library.phases("op"), library.phases("op", online=True)
        return list(map(astuple, from_it + into_it)), timelines, list(frames), list(frames.times_s)

    assert len(other.phases("op").labels) == 3
    assert answers(other) == answers(trained)


def test_clips_playback_and_resampling_cross_the_joins(library, parts, tmp_path):
    library.set_endoscopic(False)  # a counter is no view of tissue
    library.add(parts, case="op")
    clip = library.clip("op", start=1, end=6, output=tmp_path / "out.mp4")
    shown = [read_counter(image.to_image()) for _, image in Recording(clip.file).pictures()]
    assert list(dict.fromkeys(shown)) == [1 + number / 2 for number in range(10)]
    assert library.playable_file("op") is None
    (tmp_path / "piece.mp4").write_bytes(library.piece("op", 4, 6, safe=False))
    assert read_counter(Recording(tmp_path / "piece.mp4").frame_at(1.1)) == 5
    library.resample(2)
    assert len(library.store.files(library.case("op")).frames) == 18
    assert library.check() == []


def test_loose_parts_are_joined_with_all_their_work(library, parts):
    library.add(parts[0], parts[2])
    library.set_labels("VID9", Timeline([Span(0, 2, "Open")]))
    library.set_labels("VID11", Timeline([Span(0, 1, "Guess")]))
    library.set_labels("VID11", Timeline([Span(1, 4, "Close")]))
    library.set_labels("VID11", Timeline([Span(0, 4, "Close")]), annotator="second")
    library.correct_outside("VID11", start=3, end=4, outside=True)
    library.set_fields("VID9", {"surgeon": "A"})
    library.set_fields("VID11", {"surgeon": "B", "grade": "2"})
    library.add_note("VID11", time=1, text="clip")
    library.collect("best", moments=[("VID11", 1, 2), ("VID9", 0, 2)])

    outcomes = library.add(parts, case="op")
    assert (outcomes[0].status, lengths_s(library)) == ("joined", {"op": 9})
    assert spans(library.labels("op")["phase"]) == [(0, 2, "Open"), (6, 9, "Close")]
    assert len(library.label_history("op")) == 5
    assert spans(library.privacy("op").hidden) == [(8, 9, "outside")]
    assert library.fields()["op"] == {"surgeon": "A", "grade": "2"}
    assert "the surgeon of VID11 was 'B'" in notes_of(outcomes)
    assert [note.time_s for note in library.notes()] == [6]
    assert [(m.start_s, m.end_s) for m in library.collection("best").moments] == [(6, 7), (0, 2)]
    assert len(list(library.path.glob("cases/*"))) == 1


def test_a_missing_part_is_noticed_and_fits_in_later(library, parts):
    assert "may be missing between VID9" in notes_of(library.add(parts[::2], case="op"))
    library.set_labels("op", Timeline([Span(1, 3, "Open")]))
    library.add(parts[0].parent, case="op")
    assert library.recordings("op") == parts
    assert spans(library.labels("op")["phase"]) == [(1, 2, "Open"), (5, 6, "Open")]


def test_a_name_is_not_lengthened_by_accident(library, parts, tmp_path):
    library.add(parts[:2], case="op")
    stranger = scenes_clip(tmp_path / "elsewhere" / "VID11.mp4", [1], scene_s=1)
    assert "there is a case op already" in notes_of(library.add(stranger, case="op"))
    assert "there is a case op already" in notes_of(library.add(parts[2], case="op"))
    assert "only some of the parts of op" in notes_of(library.add(parts[1:], case="op"))
    assert "only some of the parts of op" in notes_of(library.add(parts[1:], case="other"))
    assert "only some of the parts of op" in notes_of(library.add(parts[0], case="other"))
    assert lengths_s(library) == {"op": 5}


def test_one_file_takes_the_name_given(library, parts):
    assert library.add(parts[0], case="Monday")[0].case == "Monday"
    assert library.add(parts[0], case="Tuesday")[0].status == "renamed"
    assert lengths_s(library) == {"Tuesday": 2}


def test_a_bad_part_makes_no_case_and_a_copied_one_counts_once(library, parts):
    shutil.copy(parts[0], parts[0].with_name("VID9 copy.mp4"))
    (bad := parts[0].with_name("VID12.mp4")).touch()
    assert "VID12.mp4: the file is empty" in notes_of(library.add(bad.parent, case="op"))
    bad.unlink()
    assert "is a copy of VID9.mp4" in notes_of(library.add(bad.parent, case="op"))
    assert lengths_s(library) == {"op": 9}


def test_moved_parts_are_relinked_and_a_lost_one_is_named(library, parts, tmp_path):
    library.add(parts, case="op")
    moved = parts[0].parent.rename(tmp_path / "moved")
    assert [each.status for each in library.add(moved)] == ["relinked"] * 3
    assert library.add(moved, each_folder=True)[0].status == "unchanged"
    (moved / "VID10.mp4").unlink()
    with pytest.raises(InputError, match=r"no longer at .*VID10"):
        library.piece("op", 0, 1)


def test_each_folder_of_a_tree_is_an_operation(trocar, library, tmp_path):
    names = ["loose1", "loose2", "jan/a/1", "jan/a/2", "jan/b/VIDEO/1", "later/a/1"]
    for scene, name in enumerate(names):
        scenes_clip(tmp_path / "all" / f"{name}.mp4", [scene], scene_s=1)
    assert trocar("add", "--each-folder", tmp_path / "all").out == "5 added\n"
    assert lengths_s(library) == {"loose1": 1, "loose2": 1, "a": 2, "b": 1, "later-a": 1}
    scenes_clip(tmp_path / "all/later/a/2.mp4", [7], scene_s=1)
    assert trocar("add", "--each-folder", tmp_path / "all").out == "1 joined, 4 unchanged\n"
    assert lengths_s(library)["later-a"] == 2
    assert trocar("add", "--each-folder", "--case", "x", tmp_path / "all").code == 2


def test_loose_files_whose_picture_runs_on_are_pointed_out_once(library, tmp_path):
    paths = [tmp_path / "cut" / f"VID00{number}.mp4" for number in (1, 2, 3)]
    write_parts(paths, scenes([(0, 2), (1, 5), (2, 5)]), [0, 4, 9, 12], fps=2)
    assert notes_of(library.add(paths)).count("look like parts of one recording") == 1
    for seed in range(3):
        scenes_clip(tmp_path / "whole" / f"video0{seed}.mp4", [0, 1], seed=seed, fps=2)
    assert notes_of(library.add(tmp_path / "whole")) == ""


def test_dicom_is_played_and_leaves_no_tag_in_the_library(library, parts, tmp_path):
    write_dicom(tmp_path / "disc" / "1.2.840.77", parts[1], fragments=3)
    write_dicom(tmp_path / "disc" / "misnamed.mp4", parts[0])
    write_dicom(tmp_path / "disc" / "DICOMDIR")
    library.add(tmp_path / "disc")
    assert lengths_s(library) == {"1.2.840.77": 3, "misnamed": 2}
    assert [library.playable_file(case.name) for case in library.cases()] == [None, None]
    written = [library.piece("1.2.840.77", 0, 2, safe=False)]
    written += [path.read_bytes() for path in library.path.rglob("*") if path.is_file()]
    for tag in PATIENT.values():
        assert tag.encode() in (tmp_path / "disc" / "1.2.840.77").read_bytes()
        assert not any(tag.encode() in content for content in written)


def test_a_folder_of_frames_is_a_case_given_its_rate(library, tmp_path):
    folder = write_frames(tmp_path / "set" / "video01" / "frames", counter(), range(12), fps=4)
    with raises_advised(UsageError, match="--fps"):
        library.add(tmp_path / "set")
    library.set_endoscopic(False)  # a counter is no view of tissue
    library.add(tmp_path / "set", fps=4)
    assert lengths_s(library) == {"video01": 3}
    clip = library.clip("video01", start=1, end=2, output=tmp_path / "out.mp4")
    assert read_counter(Recording(clip.file).frame_at(0.5)) == 1.5
    assert "at 4 frames a second" in notes_of(library.add(folder, fps=25))
    assert library.add(folder.rename(tmp_path / "moved"))[0].status == "relinked"
    library.resample(2)
    assert library.check() == []


def test_snapshots_beside_videos_are_no_case(library, parts):
    folder = parts[0].parent
    write_frames(folder, counter(), range(4), fps=1, name="IMG{}.jpg")
    write_frames(folder / "stills", counter(), range(4), fps=1, name="IMG{}.jpg")
    write_still(folder / "consent.png", counter()(0))
    with pytest.raises(UsageError, match="there is none here"):
        library.add(parts, fps=5)
    assert [each.status for each in library.add(folder, case="op")] == ["added"]
    statuses = [each.status for each in library.add(folder, each_folder=True)]
    assert (sorted(statuses), lengths_s(library)) == (["skipped", "unchanged"], {"op": 9})
