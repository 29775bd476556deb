import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar import Span, Timeline
from trocar.tasks.phases.default.decoder import STAGES, Decoder, TransitionCounts, by_phase


def timeline(labels, length_s=20):
    return Timeline(Span(n * length_s, (n + 1) * length_s, one) for n, one in enumerate(labels))


def evidence_for(classes, *, phases, odds):
    return np.where(np.eye(phases)[classes], odds, 1.0).repeat(STAGES, 1)


def test_counts_order_and_durations_across_gaps_and_split_spans():
    gappy = Timeline([Span(0, 4, "a"), Span(4, 10, "a"), Span(30, 35, "b")])
    order = TransitionCounts.counted([gappy, timeline("aba")], labels="abc")
    assert order.moves.tolist() == [[0, 2, 0], [1, 0, 0], [0, 0, 0]]
    assert (order.starts.tolist(), order.ends.tolist()) == ([2, 0, 0], [1, 1, 0])
    assert order.usual_s == pytest.approx([50 / 3, 12.5, 15])


def test_clips_of_one_phase_forbid_no_change():
    order = TransitionCounts.counted([timeline(label) for label in "aabbcc"], labels="abc")
    classes = np.repeat([2, 0, 1], 10)
    evidence = evidence_for(classes, phases=3, odds=5)
    beliefs = Decoder(order, pseudocount=1e-8).smooth(evidence, np.arange(30.0))
    assert by_phase(beliefs).argmax(1).tolist() == classes.tolist()


@pytest.mark.parametrize(("pseudocount", "found"), [(1e-8, 0), (0.1, 2)])
def test_a_phase_out_of_its_order_is_believed_as_leniency_says(pseudocount, found):
    order = TransitionCounts.counted([timeline("abc")] * 4, labels="abc")
    evidence = evidence_for(np.repeat([0, 2, 0, 1, 2], [20, 8, 20, 20, 20]), phases=3, odds=20)
    beliefs = Decoder(order, pseudocount=pseudocount).smooth(evidence, np.arange(88.0))
    assert by_phase(beliefs)[24].argmax() == found


@given(st.integers(0, 1000))
def test_smoothing_is_the_sum_over_every_path(seed):
    random = np.random.default_rng(seed)
    order = TransitionCounts.counted([timeline("abab", 3), timeline("ba", 2)], labels="ab")
    decoder, states, frames = Decoder(order, pseudocount=0.1), 2 * STAGES, 4
    times_s = random.uniform(0.2, 4, frames).cumsum()
    evidence = random.uniform(0.05, 1, (frames, states))
    expected = np.zeros((frames, states))
    for path in itertools.product(range(states), repeat=frames):
        weight = decoder._start[path[0]] * decoder._end[path[-1]]
        for (state, then), wait_s in zip(itertools.pairwise(path), np.diff(times_s), strict=True):
            leaves = 1 - 1 / (1 + wait_s * STAGES / order.usual_s[state // STAGES])
            weight *= leaves * decoder._jumps[state, then] + (1 - leaves) * (state == then)
        expected[range(frames), path] += weight * evidence[range(frames), path].prod()
    assert decoder.smooth(evidence, times_s) == pytest.approx(expected / expected[0].sum())


def test_a_whole_phase_may_pass_between_two_scattered_frames():
    order = TransitionCounts.counted([timeline("abcd")] * 4, labels="abcd")
    evidence = evidence_for([0, 2, 3], phases=4, odds=50)
    beliefs = Decoder(order, pseudocount=1e-8, pace_s=1).smooth(evidence, np.array([5.0, 45, 70]))
    assert by_phase(beliefs).argmax(1).tolist() == [0, 2, 3]
