import io

import av
import pytest

from tests.footage import counter, read_counter, write_video

DAY_S = 86_400
TIMES_S = [0, 0.5, 1, DAY_S, DAY_S + 0.5, DAY_S + 1]


@pytest.fixture(scope="module")
def jumped(make_library, tmp_path_factory):
    """A library with an MKV whose clock jumps by a day."""
    folder = tmp_path_factory.mktemp("jumped")
    library = make_library(folder / "library")
    library.set_endoscopic(False)  # a counter is no view of tissue
    library.add(write_video(folder / "jumped.mkv", counter(), times_s=TIMES_S, fps=2))
    return library


def shown(video):
    """When each picture comes, and which it is."""
    with av.open(io.BytesIO(video) if isinstance(video, bytes) else video) as container:
        return [(f.time, read_counter(f.to_image())) for f in container.decode(video=0)]


def test_a_clip_shortens_a_long_pause_and_says_so(jumped, tmp_path):
    clip = jumped.clip("jumped", output=tmp_path)
    assert shown(clip.file) == list(zip([0, 0.5, 1, 2, 2.5, 3], TIMES_S, strict=True))
    assert clip.duration_s == 3.5
    assert any("no new picture from 0:01 to 24:00:00" in note for note in clip.notes)


@pytest.mark.parametrize(
    ("start", "end", "duration_s"),
    [(100, 110, 10), (100, 700, 600), (100, 80_000, 1), (100, None, 2.5), (0, DAY_S, 2)],
)
def test_only_the_part_of_a_pause_that_is_asked_for_counts(
    jumped, tmp_path, start, end, duration_s
):
    assert jumped.clip("jumped", start=start, end=end, output=tmp_path).duration_s == duration_s


@pytest.mark.parametrize("start_s", [0, 40_000, DAY_S - 1])
def test_pieces_keep_the_recordings_own_times(jumped, start_s):
    pictures = shown(jumped.piece("jumped", start_s, start_s + 2))
    assert [time_s for time_s, _ in pictures] == [start_s + step / 4 for step in range(8)]
    for time_s, picture in pictures:
        assert picture == max(at_s for at_s in TIMES_S if at_s <= time_s)
