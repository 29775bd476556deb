import pytest

from tests.footage import scenes_clip
from tests.snapshots import snapshot
from tests.systems import open_to_everybody
from trocar import Library
from trocar.permissions import is_private


@pytest.fixture
def video(library, tmp_path):
    library.add(path := scenes_clip(tmp_path / "case.mp4", [0, 1]))
    return path


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[-20] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize(
    "harm", [flip_a_bit, lambda file: file.write_bytes(b""), lambda file: file.unlink()]
)
@pytest.mark.parametrize(
    "name", ["frames.mjpeg", "frames.safetensors", "features-*", "outside.*", "results-*"]
)
def test_any_damaged_derived_file_is_rebuilt_as_it_was(library, video, name, harm):
    sound = snapshot(library)
    harm(next(library.path.rglob(name)))
    assert [(each.case, each.mended) for each in library.check()] == [("case", True)]
    assert snapshot(library) == sound
    assert library.check() == []


def test_a_damaged_export_is_made_again_from_the_weights(library, video):
    flip_a_bit(next(library.path.rglob("network.onnx")))
    assert [each.mended for each in library.check()] == [True]
    assert Library(library.path).check() == []


def test_a_lost_recording_is_reported_and_its_frames_are_kept(library, video):
    video.unlink()
    flip_a_bit(frames := next(library.path.rglob("frames.mjpeg")))
    findings = library.check()
    assert [each.mended for each in findings] == [False, False]
    assert str(video) in findings[0].problem
    assert frames.exists()


def test_a_folder_opened_to_others_is_closed_again(library):
    open_to_everybody(library.path)
    assert [each.mended for each in library.check()] == [True]
    assert is_private(library.path)
    assert library.check() == []


def test_a_drive_without_permissions_is_not_called_mended(library, video, monkeypatch):
    open_to_everybody(library.path)
    monkeypatch.setattr("trocar.permissions.make_private", lambda folder: None)
    flip_a_bit(next(library.path.rglob("frames.mjpeg")))
    assert {each.case: each.mended for each in library.check()} == {None: False, "case": True}


def test_a_damaged_model_is_a_finding(library, video):
    next(library.path.rglob("manifest.json")).write_text("{}")
    (finding,) = Library(library.path).check()
    assert (finding.problem[:31], finding.mended) == ("model 1, for search, is damaged", False)
