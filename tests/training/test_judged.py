"""What a whole track says of the time that it leaves unlabelled."""

import numpy as np

from trocar import Span, Timeline
from trocar.training.judged import judged_whole, presence_at


def presence(spans, times_s, *, track="tools", label="Hook"):
    present = Timeline(spans)
    judged = judged_whole(track, present, duration_s=1000)
    found = presence_at(np.array(times_s, float), present, judged, labels=[label], listed=[label])
    return [None if np.isnan(value) else value for value in found[:, 0]]


def test_a_few_events_say_that_there_are_no_others():
    assert presence([Span(500, 510, "Hook")], [0, 505, 999]) == [0, 1, 0]
    assert presence([Span(500, 510, "Hook")], [505], label="Clipper") == [0]


def test_dense_labels_that_stop_early_were_left_unfinished():
    spans = [Span(at, at + 8, "Hook") for at in range(5, 205, 10)]
    assert presence(spans, [0, 10, 14, 500]) == [0, 1, 0, None]


def test_one_tag_says_nothing_of_another():
    assert presence([Span(5, 9, "Hook")], [7], track="tags", label="Smoke") == [None]
