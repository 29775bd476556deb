import pytest
from pydicom import uid

from tests.deliveries import write_dicom
from tests.footage import counter_clip, read_counter
from trocar import InputError
from trocar.video import Recording, find_recordings, follow
from trocar.video.opening import open_bytes


@pytest.mark.parametrize(
    ("name", "codec", "syntax", "fragments"),
    [
        ("inner.mp4", "libx264", uid.MPEG4HP41, 1),
        ("inner.mp4", "libx264", uid.MPEG4HP41F, 7),
        ("inner.ts", "libx264", uid.MPEG4HP41BDF, 3),
        ("inner.mpg", "mpeg2video", uid.MPEG2MPML, 1),
        ("inner.m2v", "mpeg2video", uid.MPEG2MPHLF, 2),
        ("inner.mp4", "libx265", uid.HEVCMP51, 4),
    ],
)
def test_dicom_gives_what_the_video_inside_gives(tmp_path, name, codec, syntax, fragments):
    inner = counter_clip(tmp_path / name, codec=codec, duration_s=2, keyframe_every=12)
    path = write_dicom(tmp_path / "IM000001", inner, syntax=syntax, fragments=fragments)
    recording = Recording(path)
    assert list(recording.sample(3)) == list(Recording(inner).sample(3))
    assert (recording.duration_s, recording.damage) == (Recording(inner).duration_s, [])
    assert read_counter(recording.frame_at(1.4)) == pytest.approx(1.4, abs=0.041)
    assert list(follow(path, 2)) == list(follow(inner, 2))


def test_a_stream_with_no_clock_takes_the_headers_rate(tmp_path):
    untimed = {"x265-params": "log-level=none:pools=none:vui-timing-info=0:bframes=0"}
    inner = counter_clip(
        tmp_path / "a.hevc", codec="libx265", duration_s=2, fps=10, options=untimed
    )
    path = write_dicom(tmp_path / "a.dcm", inner, syntax=uid.HEVCMP51, CineRate=10)
    assert (Recording(inner).duration_s, Recording(path).duration_s) == (0.8, 2)


def test_any_stretch_is_read_alone_across_fragments(tmp_path):
    inner = tmp_path / "inner"
    inner.write_bytes(content := bytes(range(250)) * 4)
    with open_bytes(write_dicom(tmp_path / "a.dcm", inner, fragments=10)) as file:
        assert file.seek(0, 2) == len(content)
        for start, size in (0, 1), (95, 310), (990, 50), (2000, 1):
            file.seek(start)
            assert file.read(size) == content[start : start + size]


def test_only_the_videos_of_a_dicom_disc_are_found(tmp_path):
    inner, disc = counter_clip(tmp_path / "inner.mp4", duration_s=0.2), tmp_path / "disc"
    videos = [write_dicom(disc / "DICOM" / name, inner) for name in ("1.2.3.4", "a.DCM", "IM2")]
    for still in "DICOMDIR", "DICOM/IM1", "DICOM/still.dcm":
        write_dicom(disc / still)
    (disc / "README").write_text("A viewer is on this disc.")
    assert find_recordings([disc]) == videos


def test_a_still_or_a_broken_file_is_refused_and_a_short_one_read(tmp_path):
    with pytest.raises(InputError, match=r"not MPEG-2, H\.264 or HEVC video"):
        Recording(write_dicom(tmp_path / "still.dcm"))
    inner = counter_clip(tmp_path / "inner.ts", keyframe_every=10)
    whole = (path := write_dicom(tmp_path / "a.dcm", inner)).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    assert 1 < Recording(path).duration_s < 3
    path.write_bytes(whole[:400])
    with pytest.raises(InputError, match="DICOM file is damaged"):
        Recording(path)
