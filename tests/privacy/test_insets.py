from concurrent.futures import CancelledError, ThreadPoolExecutor

import av
import numpy as np
import pytest
from PIL import Image

from tests.footage import write_video
from tests.theatre import operation, operation_clip, room, skin, tissue
from trocar import Library
from trocar.library.privacy.insets import insets_of
from trocar.privacy.insets import find_insets
from trocar.store import outside
from trocar.video import Frame


def full_frame(time_s):
    return np.asarray(Image.fromarray(tissue(time_s)).resize((320, 180)))


def with_inset(paint, inset, place):
    left, top, right, bottom = place

    def painted(time_s):
        pixels = paint(time_s).copy()
        if 3.5 <= time_s < 10.5:
            pixels[top:bottom, left:right] = inset(0)[: bottom - top, : right - left]
        return pixels

    return painted


@pytest.mark.parametrize(
    ("paint", "inset", "place"),
    [
        pytest.param(full_frame, room, (230, 10, 310, 64), id="over the picture"),
        pytest.param(full_frame, skin, (0, 120, 96, 180), id="flush with a corner"),
        pytest.param(operation(), room, (200, 110, 290, 170), id="across the edge of the view"),
    ],
)
def test_an_inset_is_black_and_the_tissue_is_not(library, tmp_path, paint, inset, place):
    library.set_endoscopic(True)
    painted = with_inset(paint, inset, place)
    # At 15 s the drawn mottle happens to trace the corner inset, which is then taken to be back.
    library.add(write_video(tmp_path / "case.mp4", painted, duration_s=15, fps=2))
    with av.open(library.clip("case", output=tmp_path / "clip.mp4").file) as video:
        pictures = np.array([frame.to_ndarray(format="gray") for frame in video.decode(video=0)])
    left, top, right, bottom = place
    assert pictures[7:21, top:bottom, left:right].max() < 24
    assert pictures[:, 92:108, 130:170].min() > 24
    for box in insets_of(library.store, library.case("case")):
        assert box.end_s < 15
        assert (box.right - box.left) * (box.bottom - box.top) < 0.2


def test_a_second_view_of_tissue_is_no_inset(library, tmp_path):
    painted = with_inset(full_frame, lambda time_s: tissue(9) // 2, (230, 10, 310, 64))
    library.add(write_video(tmp_path / "case.mp4", painted, duration_s=12, fps=2))
    assert insets_of(library.store, library.case("case")) == []


def test_those_who_ask_at_once_share_one_look(library, tmp_path):
    painted = with_inset(full_frame, room, (230, 10, 310, 64))
    library.add(write_video(tmp_path / "case.mp4", painted, duration_s=12, fps=2))
    lookers = set()

    def ask(who):
        return insets_of(library.store, library.case("case"), progress=lambda *_: lookers.add(who))

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(ask, range(4))
    assert first
    assert others == [first] * 3
    assert len(lookers) == 1


@pytest.mark.parametrize("stopped_in", ["Looking for insets", "Checking insets"])
def test_a_look_that_was_cancelled_does_not_count_as_finding_none(library, tmp_path, stopped_in):
    painted = with_inset(full_frame, room, (230, 10, 310, 64))
    library.add(write_video(tmp_path / "case.mp4", painted, duration_s=12, fps=2))

    def cancel(stage, done, total):
        if stage == stopped_in:
            raise CancelledError

    with pytest.raises(CancelledError):
        library.clip("case", output=tmp_path / "clip.mp4", progress=cancel)
    assert "inset" in {box.kind for box in library.boxes("case")}


def test_a_captions_edge_does_not_keep_a_faint_outline_alive():
    def frame(time_s):
        pixels = np.full((224, 224, 3), (170, 80, 80), np.uint8)
        pixels[179:181, :64] = 255
        if 12 <= time_s < 15:  # half of a second side, by chance
            pixels[180:199, 63:65] = 255
        return Frame.from_pixels(time_s, pixels).jpeg

    times_s = np.arange(30.0)
    boxes = find_insets(
        list(map(frame, times_s)), times_s, duration_s=30, content_of=lambda parts: ["room"]
    )
    assert {(box.start_s, box.end_s) for box in boxes} == {(11, 15)}


def test_the_evidence_of_an_older_detector_is_not_used(library, tmp_path):
    library.set_endoscopic(True)
    library.add(operation_clip(tmp_path / "case.mp4", [(4, 8)], fps=2))
    files = library.store.files(library.case("case"))
    outline = outside.read_cues(files)["outline"]
    outside.write_cues(files, {"outline": outline, "cues": np.ones((12, 85), np.float32)})
    outside.forget_surveys(library.store)
    assert [library.privacy("case").hides(time_s) for time_s in (1, 5)] == [False, True]


def test_tissue_between_a_robots_banners_is_no_inset(real_data, tmp_path):
    library = Library(tmp_path / "library")
    library.add(real_data.parent / "inputs/video/robot-overlay.mp4")
    # Its panel of messages, at the bottom, may count as one.
    assert all(box.top > 0.8 for box in insets_of(library.store, library.case("robot-overlay")))
