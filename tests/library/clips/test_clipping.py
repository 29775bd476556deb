import io
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from tests.footage import counter, counter_clip, read_counter, write_video
from tests.theatre import NAME, operation, operation_clip, room, tissue
from trocar.errors import InputError, UsageError
from trocar.store import collections
from trocar.timeline import Span, Timeline

# With no keyframe at a change of scene, samples fall on whole seconds.
EVEN = {"keyframe_every": 10, "options": {"sc_threshold": "0"}}
COUNTERS = {
    "h264.mp4": {},
    "hevc.mp4": {"codec": "libx265", "pix_fmt": "yuv420p10le", "keyframe_every": 40},
    "mpeg2.mpg": {},
    "mpeg4.avi": {},
    "offset.ts": {"start_s": 10},
    "late.mp4": {"start_s": 0.5},
}


@pytest.fixture(scope="module")
def counters(make_library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("counters")
    library = make_library(folder / "library")
    library.set_endoscopic(False)  # a counter is no view of tissue
    library.add(counter_clip(folder / name, duration_s=6, **how) for name, how in COUNTERS.items())
    library.add(counter_clip(folder / "slow.mp4", duration_s=12, fps=0.25))
    library.add(counter_clip(folder / "uneven.mkv", times_s=[0, 0.04, 0.08, 1.5, 1.54, 3, 3.04]))
    return library


@pytest.fixture
def theatre(library):
    return library


def decoded(video):
    """Each picture's time and pixels."""
    with av.open(io.BytesIO(video) if isinstance(video, bytes) else video) as container:
        return [(f.time, f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]


def counts(video):
    return [(round(time_s, 3), read_counter(pixels)) for time_s, pixels in decoded(video)]


def black_times(video):
    return [round(time_s, 2) for time_s, pixels in decoded(video) if pixels.max() <= 6]


def steps(start_s, end_s, step_s=0.04):
    return [round(time_s, 3) for time_s in np.arange(start_s, end_s - 1e-6, step_s).tolist()]


@pytest.mark.parametrize("name", COUNTERS)
def test_clips_and_pieces_are_cut_to_the_frame(counters, tmp_path, name):
    case = name.partition(".")[0]
    clip = counters.clip(case, start=2.12, end="0:03.4", output=tmp_path)
    assert counts(clip.file) == list(zip(steps(0, 1.28), steps(2.12, 3.4), strict=True))
    with av.open(clip.file) as container:
        assert container.duration / 1e6 == clip.duration_s == pytest.approx(1.28)
    for start_s in (2, 4):
        piece = counters.piece(case, start_s, start_s + 2, safe=False)
        assert counts(piece) == [(time_s, time_s) for time_s in steps(start_s, start_s + 2)]


@settings(max_examples=25)
@given(
    case=st.sampled_from(["h264", "slow", "uneven"]),
    edges_ms=st.lists(st.integers(0, 3080), min_size=2, max_size=4, unique=True),
    safe=st.booleans(),
)
def test_pieces_join_without_a_gap_and_show_what_a_player_would(counters, case, edges_ms, safe):
    source_s = np.array([count for _, count in counts(counters.recordings(case)[0])])
    for start_s, end_s in pairwise(np.sort(edges_ms) / 1000):
        piece = counters.piece(case, start_s, end_s, safe=safe)
        shown = counts(piece)
        assert shown[0][0] == start_s
        for time_s, count in shown:
            assert count == source_s[source_s <= time_s + 1e-6][-1]
        with av.open(io.BytesIO(piece)) as container:
            *_, last = (packet for packet in container.demux() if packet.size)
            assert (last.pts + last.duration) * last.time_base == pytest.approx(end_s, abs=1e-4)


def test_pieces_can_be_asked_for_at_once(counters):
    starts_s = [0, 1, 2, 3, 4, 5] * 2
    with ThreadPoolExecutor(4) as pool:
        pieces = pool.map(lambda start_s: counters.piece("hevc", start_s, start_s + 1), starts_s)
    assert [counts(piece)[0] for piece in pieces] == [(start_s, start_s) for start_s in starts_s]


def test_only_plain_h264_is_played_as_it_is(counters):
    assert [case.name for case in counters.cases() if counters.playable_file(case.name)] == [
        "h264",
        "slow",
    ]


def test_a_clip_of_slow_video_lasts_as_long_as_asked(counters, tmp_path):
    clip = counters.clip("slow", start=3, end=9, output=tmp_path)
    assert counts(clip.file) == [(0, 0), (1, 4), (5, 8)]
    with av.open(clip.file) as container:
        assert container.duration == 6_000_000


def test_a_glimpse_between_two_samples_is_black_with_a_margin(theatre, tmp_path):
    theatre.add(operation_clip(tmp_path / "case.mp4", [(2.3, 2.7)], duration_s=5, **EVEN))
    assert not theatre.privacy("case").hidden
    clip = theatre.clip("case", start=1, output=tmp_path)
    assert black_times(clip.file) == steps(0.8, 2.2, 0.1)
    assert [(b.start_s, b.end_s, b.case_start_s) for b in clip.hidden] == [(0.8, 2.2, 1.8)]
    # The margin reaches into pieces that do not hold the glimpse themselves.
    assert black_times(theatre.piece("case", 3, 4)) == [3, 3.1]
    assert black_times(theatre.piece("case", 1, 2)) == [1.8, 1.9]
    assert black_times(theatre.piece("case", 2, 3, safe=False)) == []


def test_a_jump_to_a_doubtful_picture_is_black_too(theatre, tmp_path):
    def half_out(time_s):
        return np.concatenate([tissue(time_s)[:100], room(time_s)[100:]])

    theatre.add(operation_clip(tmp_path / "case.mp4", [(2.3, 2.7, half_out)], duration_s=5, **EVEN))
    assert set(black_times(theatre.clip("case", output=tmp_path).file)) >= {2.3, 2.4, 2.5, 2.6}


def test_a_correction_takes_effect_in_the_very_next_piece(theatre, tmp_path):
    theatre.add(operation_clip(tmp_path / "case.mp4", [(4.3, 4.7)], duration_s=6, **EVEN))
    assert black_times(theatre.piece("case", 0, 2)) == []
    theatre.correct_outside("case", start=2, end=2.25, outside=True)
    theatre.correct_outside("case", start=4.3, end=4.7, outside=False)
    assert black_times(theatre.piece("case", 2, 6)) == [2, 2.1, 2.2]


def test_the_mask_follows_a_view_that_is_round_for_one_minute_only(theatre, tmp_path):
    def paint(time_s):
        zoomed_in = np.asarray(Image.fromarray(tissue(time_s)).resize((320, 180)))
        with_a_logo = operation()(time_s).copy()
        with_a_logo[6:9, 6:70] = 255
        return with_a_logo if time_s >= 60 else zoomed_in

    theatre.add(write_video(tmp_path / "case.mp4", paint, duration_s=70, fps=0.5))
    pictures = decoded(theatre.clip("case", start=56, end=64, output=tmp_path).file)
    assert [bool(pixels[:20, :75].max() > 6) for _, pixels in pictures] == [True] * 2 + [False] * 2
    assert all(pixels[90, 160, 0] > 90 for _, pixels in pictures)


def test_names_in_the_corner_the_tags_and_the_sound_are_gone(theatre, tmp_path):
    def tag(stream):
        stream.container.metadata["title"] = stream.metadata["handler_name"] = NAME

    silent = operation_clip(tmp_path / "silent.mkv", duration_s=2, name=NAME, prepare=tag)
    with av.open(silent) as source, av.open(path := tmp_path / "Doe Jane.mkv", "w") as out:
        picture, sound = out.add_stream_from_template(source.streams[0]), out.add_stream("aac")
        tag(picture)
        noise = av.AudioFrame.from_ndarray(np.ones((1, 48_000), np.float32), "fltp", "mono")
        noise.sample_rate, noise.pts = 48_000, 0
        out.mux(sound.encode(noise) + sound.encode(None))
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = picture
            out.mux(packet)
    theatre.add(path)
    assert NAME.encode() in path.read_bytes()
    assert decoded(path)[0][1][:20, :75].max() > 200

    clip = theatre.clip("Doe Jane", output=tmp_path)
    assert "doe" not in clip.file.name.lower()
    assert not clip.notes
    assert clip.masked_share == pytest.approx(0.5, abs=0.03)
    for video in (clip.file.read_bytes(), theatre.piece("Doe Jane", 0, 2)):
        assert b"Jane" not in video
        with av.open(io.BytesIO(video)) as container:
            assert [stream.codec_context.name for stream in container.streams] == ["h264"]
            assert set(container.metadata) == {"major_brand", "minor_version", "compatible_brands"}
        for time_s, pixels in decoded(video):
            assert pixels[:20, :75].max() <= 6
            middle = np.s_[40:140, 110:210]
            assert np.abs(pixels[middle] - operation()(time_s)[middle].astype(int)).mean() < 6
    assert clip.file.read_bytes().index(b"moov") < clip.file.read_bytes().index(b"mdat")
    assert "gives away" in theatre.clip("Doe Jane", output=tmp_path / "doe jane 2.mp4").notes[0]


@pytest.mark.parametrize(
    ("size", "pix_fmt", "matrix", "full_range"),
    [
        ((160, 120), "yuv420p", 1, False),
        ((160, 120), "yuv420p", 2, True),
        ((161, 121), "yuv444p", 2, False),
        ((1280, 720), "yuv420p", 6, False),
    ],
)
def test_colours_survive(library, tmp_path, size, pix_fmt, matrix, full_range):
    def tag(stream):
        stream.codec_context.colorspace = matrix
        stream.codec_context.color_range = 2 if full_range else 1

    def paint(time_s):
        return np.full((*size[::-1], 3), (200, 60, 90), np.uint8)

    library.set_endoscopic(False)  # a flat colour is no view of tissue
    path = tmp_path / "plain.mp4"
    library.add(write_video(path, paint, duration_s=0.2, pix_fmt=pix_fmt, prepare=tag))
    _, pixels = decoded(library.clip("plain", output=tmp_path).file)[0]
    assert pixels.shape[1::-1] == (size[0] // 2 * 2, size[1] // 2 * 2)
    assert np.abs(pixels - np.array([200, 60, 90])).max() <= 7  # a wrong matrix or range: over 10


def test_clips_and_pieces_cross_the_joins_of_a_case_in_parts(library, tmp_path):
    parts = [
        write_video(tmp_path / name, lambda time_s, by=by: counter()(time_s + by), duration_s=2)
        for name, by in (("1.mp4", 0), ("2.mp4", 2))
    ]
    library.set_endoscopic(False)  # a counter is no view of tissue
    library.add(parts, case="whole")
    clip = library.clip("whole", start=1, end=3, output=tmp_path)
    assert counts(clip.file) == list(zip(steps(0, 2), steps(1, 3), strict=True))
    assert counts(library.piece("whole", 1, 3)) == [(time_s, time_s) for time_s in steps(1, 3)]
    assert library.playable_file("whole") is None


def test_a_phase_is_all_its_stretches(counters, tmp_path):
    spans = [Span(0, 1, "Clip"), Span(1, 4, "Dissect"), Span(4, 5, "Clip")]
    counters.set_labels("mpeg4", Timeline(spans))
    clip = counters.clip("mpeg4", phase="clip", output=tmp_path)
    assert [count for _, count in counts(clip.file)] == steps(0, 1) + steps(4, 5)
    with pytest.raises(UsageError, match="it has: Clip, Dissect"):
        counters.clip("mpeg4", phase="Pack", output=tmp_path)


def test_a_collection_of_unlike_recordings_becomes_one_reel(theatre, tmp_path):
    theatre.add(operation_clip(tmp_path / "wide.mp4", [(4, 6)]), counter_clip(tmp_path / "n.mp4"))
    theatre.set_endoscopic(False, cases=["n"])
    moments = [(theatre.case("n"), 1, 2), (theatre.case("wide"), 5, 8)]
    collections.extend(theatre.store, "Teaching", moments)
    reel = theatre.clip_collection("teaching", output=tmp_path)
    pictures = decoded(reel.file)
    assert [round(time_s, 2) for time_s, _ in pictures] == steps(0, 1) + steps(1, 4, 0.1)
    assert [read_counter(pixels[:, 52:268]) for _, pixels in pictures[:25]] == steps(1, 2)
    assert pictures[0][1][:, :46].max() <= 6
    assert [(b.case, b.start_s, b.end_s) for b in reel.hidden] == [("wide", 1, 2.5)]
    assert reel.masked_share
    assert reel.notes == (
        "n is marked as not endoscopic, so out-of-body views were not looked for",
        "the view of n fills the frame, so only boxes are masked in it",
    )
    sheet = np.asarray(Image.open(reel.sheet)).astype(int)
    assert (sheet[..., 0] - sheet[..., 1] > 60).any()  # tissue
    assert not (sheet[..., 2] - sheet[..., 0] > 40).any()  # the room


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"start": 6}, "past the end"),
        ({"start": 3, "end": 2}, "ends after it starts"),
        ({"start": "soon"}, "is not a time"),
        ({"output": "clip.avi"}, r"ends in \.mp4"),
        ({"output": "nowhere/clip.mp4"}, "no folder"),
    ],
)
def test_a_wrong_call_writes_nothing(counters, tmp_path, monkeypatch, asked, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=message):
        counters.clip("h264", **asked)
    assert not list(tmp_path.iterdir())


def test_only_an_earlier_export_is_replaced(theatre, tmp_path):
    theatre.add(recording := operation_clip(tmp_path / "case.mp4", duration_s=2))
    with pytest.raises(UsageError, match="exists"):
        theatre.clip("case", output=recording)
    theatre.clip("case", output=tmp_path / "talk.mp4")
    assert len(decoded(theatre.clip("case", end=1, output=tmp_path / "talk.mp4").file)) == 10
    theatre.add(tmp_path / "talk.mp4")
    with pytest.raises(UsageError, match="a recording of this library"):
        theatre.clip("case", output=tmp_path / "talk.mp4")


def test_a_random_name_is_not_taken_for_a_cases(theatre, tmp_path):
    theatre.add(operation_clip(tmp_path / "clip.mp4", duration_s=1))
    assert theatre.clip("clip", output=tmp_path).notes == ()


def test_a_reel_is_refused_before_any_of_it_is_made(theatre, tmp_path):
    paths = [operation_clip(tmp_path / f"{n}.mp4", duration_s=n) for n in (1, 2)]
    theatre.add(*paths, counter_clip(tmp_path / "bench.mp4", duration_s=1))
    paths[1].unlink()
    for last, message in (("2", "no longer at"), ("bench", "nearly all")):
        with pytest.raises((InputError, UsageError), match=message):
            theatre.reel([("1", 0, 1), (last, 0, 1)], output=tmp_path, progress=pytest.fail)


def test_a_cancelled_export_leaves_nothing(counters, tmp_path):
    def cancel(stage, done, total):
        if done > total / 2:
            raise CancelledError

    with pytest.raises(CancelledError):
        counters.clip("h264", output=tmp_path, progress=cancel)
    assert not list(tmp_path.iterdir())


def test_a_recording_that_was_replaced_is_not_played(theatre, tmp_path):
    theatre.add(operation_clip(tmp_path / "case.mp4", duration_s=2))
    theatre.piece("case", 0, 2)
    operation_clip(tmp_path / "case.mp4", [(0, 3)], duration_s=3)
    assert theatre.playable_file("case") is None
    with pytest.raises(InputError, match="no longer at"):
        theatre.piece("case", 0, 2)
