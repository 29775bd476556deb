import json
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.labelled import timeline
from trocar.errors import UsageError
from trocar.metrics import agreement, compare_models, phase_order, score_phases
from trocar.timeline import Span, Timeline
from trocar.workflows import CHOLEC80_PHASES

runs = st.lists(st.tuples(st.integers(0, 6), st.integers(1, 30)), min_size=1, max_size=8).map(
    lambda pairs: np.repeat(*zip(*pairs, strict=True))
)


def of_seconds(classes, labels=CHOLEC80_PHASES):
    return Timeline.from_samples(range(len(classes)), classes, labels=labels, end_s=len(classes))


def right_seconds(truth, predicted, protocol):
    """The protocols as they are stated, one second at a time."""
    right = truth == predicted
    start = 0
    for phase, seconds in groupby(truth) if protocol != "strict" else ():
        stop = start + len(list(seconds))
        margin = min(10, stop - start)
        for offset in range(margin):
            early, late = start + offset, stop - margin + offset
            right[early] |= phase - predicted[early] in ((1, 2) if phase >= 5 else (1,))
            ahead = predicted[late] - phase in ((1, 2) if phase >= 3 else (1,))
            right[late if protocol == "relaxed" else early] |= ahead
        start = stop
    return right


@pytest.mark.parametrize("protocol", ["strict", "relaxed", "official"])
@given(runs, runs)
def test_protocols_equal_their_second_by_second_statement(protocol, truth, predicted):
    predicted = np.resize(predicted, len(truth))
    right = right_seconds(truth, predicted, protocol)
    jaccards = [right[(truth == phase) | (predicted == phase)].mean() for phase in set(truth)]

    scores = score_phases(of_seconds(truth), of_seconds(predicted), protocol=protocol)

    assert scores.accuracy == pytest.approx(100 * right.mean())
    assert scores.jaccard == pytest.approx(100 * np.mean(jaccards))


@given(runs, runs)
def test_edit_score_is_levenshteins(truth, predicted):
    predicted = np.resize(predicted, len(truth))
    first, second = ([key for key, _ in groupby(side)] for side in (truth, predicted))
    row = list(range(len(second) + 1))
    for done, wanted in enumerate(first, start=1):
        above, row = row, [done]
        for at, found in enumerate(second):
            row.append(min(above[at] + (wanted != found), above[at + 1] + 1, row[-1] + 1))

    edit = score_phases(of_seconds(truth), of_seconds(predicted)).edit

    assert edit == pytest.approx(100 * (1 - row[-1] / max(len(first), len(second))))


@given(runs, runs, st.sampled_from([None, CHOLEC80_PHASES[0]]))
def test_segmental_f1_equals_a_search_of_all_pairs(truth, predicted, background):
    truth, predicted = of_seconds(truth), of_seconds(np.resize(predicted, len(truth)))
    trues, guesses = ([s for s in side if s.label != background] for side in (truth, predicted))

    def overlap(true, guess):
        shared_s = min(true.end_s, guess.end_s) - max(true.start_s, guess.start_s)
        return (
            (true.label == guess.label) * shared_s / (true.duration_s + guess.duration_s - shared_s)
        )

    best = [(max(trues, key=lambda true: overlap(true, g)), g) for g in guesses if trues]
    for least, f1 in score_phases(truth, predicted, background=background).segmental_f1.items():
        claimed = {true for true, guess in best if overlap(true, guess) >= least / 100}
        assert f1 == (200 * len(claimed) / len(trues + guesses) if trues or guesses else 100)


def test_a_worked_example():
    truth = timeline((0, 70, "a"), (70, 72, "b"), (72, 100, "c"))
    scores = score_phases(truth, timeline((0, 80, "a"), (80, 100, "c")))

    assert (scores.protocol, scores.accuracy) == ("strict", 90)
    assert scores.precision == pytest.approx((87.5 + 100) / 2)  # b is never predicted
    assert scores.recall == pytest.approx((100 + 0 + 100 * 20 / 28) / 3)
    assert scores.phases["c"]["f1"].mean == pytest.approx(100 * 40 / 48)
    assert scores.segmental_f1[50] == 80
    assert scores.transition_accuracy == 50
    assert scores.midpoint_accuracy == pytest.approx(200 / 3)
    assert scores.kappa == pytest.approx(100 * (0.9 - 0.616) / (1 - 0.616))
    assert scores.confusion_s["c"] == {"a": 8, "b": 0, "c": 20, "": 0}
    assert json.loads(json.dumps(scores.to_dict(), allow_nan=False))["accuracy_by_length"] == {
        "1-3 s": 0,
        "4-10 s": None,
        "11-30 s": pytest.approx(100 * 20 / 28),
        "31-60 s": None,
        "over 60 s": 100,
    }


def test_gaps_in_the_truth_are_not_scored_and_gaps_in_the_prediction_are_wrong():
    truth = timeline((10, 20, "a"), (50, 60, "b"))
    scores = score_phases(truth, timeline((0, 30, "a"), (30, 40, "x"), (40, 55, "b")))
    assert (scores.accuracy, scores.edit, scores.transition_accuracy) == (75, 100, 100)
    assert score_phases(truth, Timeline(), protocol="relaxed").accuracy == 0


def test_other_procedures_are_forgiven_one_step_in_their_own_order():
    truth = timeline((0, 50, "open"), (50, 100, "cut"), (100, 150, "close"))
    assert phase_order([truth]) == ("open", "cut", "close")
    late = timeline((0, 58, "open"), (58, 100, "cut"), (100, 103, "open"), (103, 150, "close"))
    assert score_phases(truth, late, protocol="relaxed").accuracy == 98


def test_agreement_counts_what_either_person_labelled():
    first, second = timeline((10, 20, "a"), (50, 60, "b")), timeline((0, 20, "a"), (50, 60, "c"))
    assert agreement(first, second) == agreement(second, first) == pytest.approx(100 / 3)


def test_spread_is_over_operations():
    truth = timeline((0, 10, "a"))
    scores = score_phases({"x": truth, "y": truth}, {"y": timeline((0, 8, "a")), "x": truth})
    assert scores.operations["y"]["accuracy"] == 80
    assert scores.sd["accuracy"] == scores.phases["a"]["recall"].sd == pytest.approx(200**0.5)


def test_the_bootstrap_is_paired():
    truths = [timeline((0, 100, "a"))] * 20
    first = [timeline((0, 40 + 3 * index, "a")) for index in range(20)]
    always_behind = [timeline((0, 38 + 3 * index, "a")) for index in range(20)]

    steady = compare_models(truths, first, always_behind)["recall"]
    by_luck = compare_models(truths, first, first[::-1])["accuracy"]

    assert (steady.low, steady.mean, steady.high) == pytest.approx((2, 2, 2))
    standard_error = np.std([6 * index for index in range(20)]) / 20**0.5
    assert (-by_luck.low, by_luck.high) == pytest.approx([1.96 * standard_error] * 2, rel=0.1)


def test_wrong_calls_are_named():
    truth = timeline((0, 1, "a"))
    with pytest.raises(UsageError, match="strict, relaxed, official"):
        score_phases(truth, truth, protocol="loose")
    with pytest.raises(UsageError, match="has b"):
        score_phases({"a": truth, "b": truth}, {"a": truth})
    with pytest.raises(UsageError, match="no labels"):
        score_phases(Timeline(), truth)


def test_segment_scores_match_those_published_for_50_salads(real_data):
    arrays = np.load(real_data / "scoring/salads50_ed_tcn.npz")
    numbers = [str(number) for number in range(20)]
    truth, predicted = (
        [of_seconds(arrays[name], numbers) for name in sorted(arrays) if name.endswith(side)]
        for side in ("truth", "predicted")
    )
    scores = score_phases(truth, predicted, background="0")
    assert [*scores.segmental_f1.values(), scores.edit, scores.accuracy] == pytest.approx(
        [68.02, 63.89, 52.55, 59.85, 64.68], abs=0.01
    )


def test_bans_f1_is_of_the_mean_precision_and_recall():
    truth = Timeline([Span(0, 10, "a"), Span(10, 20, "b")])
    scores = score_phases(truth, Timeline([Span(0, 5, "a"), Span(5, 20, "b")]))
    precision, recall = (100 + 200 / 3) / 2, (50 + 100) / 2
    assert scores.to_dict()["f1_ban"] == pytest.approx(2 / (1 / precision + 1 / recall))
    assert scores.f1 == pytest.approx((200 / 3 + 80) / 2)
    assert score_phases(truth, Timeline()).f1_ban == 0
