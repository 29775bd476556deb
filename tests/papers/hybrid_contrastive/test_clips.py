import numpy as np

from trocar.papers.hybrid_contrastive.clips import Clip, cut_into

CLIPS = [Clip(0, 3, "short"), Clip(3, 1000, "long")]


def test_with_no_room_for_more_each_clip_gives_one_window_as_in_the_paper():
    assert cut_into(CLIPS, 2) == CLIPS


def test_further_windows_lie_all_along_a_long_clip_and_inside_it():
    random = np.random.default_rng(0)
    short, *long = (part.window(4, random) for part in cut_into(CLIPS, 11))
    assert short.tolist() == [0, 0, 1, 2]
    assert [(window[0] - 3) * 10 // 997 for window in long] == list(range(10))
    assert all(np.diff(window).tolist() == [1, 1, 1] for window in long)
    assert long[-1][-1] < 1003


def test_a_stretched_window_repeats_fewer_frames():
    random = np.random.default_rng(0)
    windows = [CLIPS[1].window(4, random, stretched=1) for _ in range(40)]
    assert {len(window) for window in windows} == {4}
    assert {len(set(window)) for window in windows} == {1, 2, 3, 4}
