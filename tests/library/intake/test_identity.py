"""A recording is known by its pictures, whatever has happened to its bytes."""

import json
import zipfile

import av
import numpy as np
import pytest

from tests.footage import scenes, scenes_clip, write_video
from trocar import Span

BARS = np.repeat(np.random.default_rng(0).integers(0, 256, (1, 8, 3), np.uint8), 20, 1).repeat(
    128, 0
)


def padded(path, *, seed, bars_s, duration_s):
    """As a recorder writes at a constant rate: mostly null packets."""
    paint = scenes([seed], seed=seed)
    return write_video(
        path,
        lambda t: BARS if t < bars_s else paint(t),
        duration_s=duration_s,
        fps=5,
        keyframe_every=5,
        container_options={"muxrate": "1000000"},
    )


def remux(source, target):
    """The same packets, with no tags."""
    draft = target.with_name(f"draft{target.suffix}")
    with av.open(source) as old, av.open(draft, "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in (packet for packet in old.demux(video=0) if packet.size):
            packet.stream = stream
            new.mux(packet)
    source.unlink()
    return draft.rename(target)


def tagged(path, scene=0):
    return scenes_clip(path, [scene], prepare=lambda s: s.container.metadata.update(title="Doe"))


def hide(library, case):
    library.correct_outside(case, start=1, end=2, outside=True)
    return library.aliases(), library.privacy(case).hidden


@pytest.mark.parametrize("bars_s", [0, 4, 6])
def test_another_patient_under_the_same_file_name_inherits_nothing(library, tmp_path, bars_s):
    library.add(file := padded(tmp_path / "VID001.ts", seed=0, bars_s=bars_s, duration_s=6))
    library.set_labels("VID001", [Span(0, 5, "Open")])
    library.backup(tmp_path / "saved")
    padded(file, seed=1, bars_s=bars_s, duration_s=9)
    (outcome,) = library.add(file)
    library.restore(tmp_path / "saved")
    assert (outcome.status, library.labels(outcome.case)) == ("added", {})
    assert library.labels("VID001")


@pytest.mark.parametrize("backup_format", [1, 2])
def test_a_growing_recording_and_its_backup_keep_their_work(
    library, make_library, tmp_path, backup_format
):
    whole = padded(file := tmp_path / "VID001.ts", seed=0, bars_s=2, duration_s=10).read_bytes()
    file.write_bytes(whole[: len(whole) * 6 // 10 // 188 * 188])
    library.add(file)
    before = hide(library, "VID001")
    library.backup(saved := tmp_path / "saved")
    if backup_format == 1:  # which has no hashes_of
        with zipfile.ZipFile(saved) as new, zipfile.ZipFile(saved := tmp_path / "old", "w") as old:
            contents = json.loads(new.read("backup.json"))["contents"]
            del contents["cases"][0]["likenesses"]
            old.writestr("backup.json", json.dumps({"format": 1, "contents": contents}))
    file.write_bytes(whole)
    for one in library, make_library(tmp_path / "new"):
        assert one.restore(saved).missing == {}
        assert (one.aliases(), one.privacy("VID001").hidden) == before
        assert one.case("VID001").duration_s == 10


@pytest.mark.parametrize("name", ["a.mp4", "moved.mkv", "moved.ts"])
def test_a_recording_saved_anew_is_the_same_case(library, make_library, tmp_path, name):
    library.add(file := tagged(tmp_path / "a.mp4"))
    before, original = hide(library, "a"), file.read_bytes()
    library.backup(tmp_path / "saved")
    file = remux(file, tmp_path / name)
    assert [(one.status, one.case) for one in library.add(file)] == [("relinked", "a")]
    for one in library, make_library(tmp_path / "new"):
        assert one.restore(tmp_path / "saved", tmp_path / name).missing == {}
        assert (one.aliases(), one.privacy("a").hidden) == before
    assert library.check() == []
    (tmp_path / "copy.mp4").write_bytes(original)
    assert library.add(tmp_path / "copy.mp4")[0].status == "duplicate"


def test_a_lost_recording_is_not_taken_for_another_of_its_length(library, tmp_path):
    library.add(file := scenes_clip(tmp_path / "a.mp4", [0]))
    file.unlink()
    assert library.add(scenes_clip(tmp_path / "b.mp4", [0], seed=1))[0].status == "added"


def test_neither_a_rewritten_nor_a_lost_recording_blocks_resampling(library, tmp_path):
    files = [tagged(tmp_path / f"{name}.mp4", scene) for scene, name in enumerate("ab")]
    library.add(files)
    remux(files[0], files[0])
    away = files[1].rename(tmp_path / "away")

    def frame_counts():
        return [len(library.store.files(case).frames) for case in library.cases()]

    assert (library.resample(2), frame_counts()) == (["b"], [8, 4])
    assert library.search("a", start=0, end=2, within=["b"])
    away.rename(files[1])
    assert [(one.case, one.mended) for one in library.check()] == [("b", True)]
    assert (library.check(), frame_counts()) == ([], [8, 8])
