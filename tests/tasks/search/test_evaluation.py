from dataclasses import replace

import numpy as np
import pytest

from tests.made_up_features import acted
from trocar.errors import UsageError
from trocar.tasks.search import stock_model
from trocar.tasks.search.evaluation import score_model
from trocar.tasks.search.scoring import stretches
from trocar.tasks.search.splits import split_by_clip, split_by_group

FIVE = [acted(number, fields={"surgeon": "AABBC"[number]}) for number in range(5)]


def test_five_operations_give_ten_splits_of_three_and_two():
    folds = split_by_group(FIVE, by=None, repeats=50, seed=0)
    assert len({fold.test for fold in folds}) == len(folds) == 10
    assert all(len(fold.test) == 2 and {*fold.train} == {*FIVE} - {*fold.test} for fold in folds)


def test_a_surgeon_is_on_one_side_and_two_operations_are_tested():
    for fold in split_by_group(FIVE, by="surgeon", repeats=9, seed=0):
        train, test = ({op.fields["surgeon"] for op in side} for side in (fold.train, fold.test))
        assert train
        assert not train & test
        assert len(fold.test) > 1


def test_two_operations_are_too_few():
    with pytest.raises(UsageError, match="there are 2"):
        split_by_group(FIVE[:2], by=None, repeats=1, seed=0)


def test_by_clip_halves_each_label_and_hides_the_tested_labels():
    (fold,) = split_by_clip(FIVE[:4], repeats=1, seed=0)
    train, test = (
        {(o.name, s) for o in side for s in o.phases} for side in (fold.train, fold.test)
    )
    assert len(train | test) == len(train) + len(test) == 36
    assert sorted(span.label for _, span in test) == ["in"] * 6 + ["out"] * 6 + ["rest"] * 6


def test_windows_lie_within_one_span_and_short_spans_stay_whole():
    operation = acted(0, ["in", "out"])
    assert [s.start_s for s in stretches(operation, window_s=5)] == [0, 5, 12, 17]
    assert [s.end_s for s in stretches(operation, window_s=20)] == [12, 24]


def test_a_query_is_not_ranked_against_its_own_operation(encoder):
    def showing(number, pictures):
        features = np.eye(9, dtype=np.float16)[np.repeat(pictures, 12)].reshape(-1, 3, 3, 1)
        return replace(acted(number, ["in", "in", "out", "out"]), features=lambda _: features)

    # The same picture means one label in the first operation, and the other in the second.
    crossed = [showing(0, [0, 0, 1, 1]), showing(1, [1, 1, 0, 0])]
    apart, mixed = (
        score_model(stock_model(encoder, 1.0), crossed, same_operation=same)["clips"]
        for same in (False, True)
    )
    assert apart.map == pytest.approx(100 * (1 / 3 + 2 / 4) / 2)
    assert mixed.map > apart.map
