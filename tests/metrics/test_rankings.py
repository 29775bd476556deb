import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar.errors import UsageError
from trocar.metrics import average_precision, precision_at, score_rankings


@given(st.lists(st.booleans(), max_size=30).filter(any))
def test_average_precision_follows_its_equations(relevant):
    terms = [sum(relevant[:k]) / k * relevant[k - 1] for k in range(1, len(relevant) + 1)]
    count = sum(relevant)
    assert average_precision(relevant) == pytest.approx(100 * sum(terms) / count)
    assert average_precision(relevant, kumar=True) == pytest.approx(
        100 * sum(terms[:count]) / count
    )


def test_a_short_ranking_earns_nothing_for_its_empty_places():
    assert precision_at([True, True], k=10) == 20


def test_means_over_queries_and_over_classes():
    scores = score_rankings([[1, 0], [1, 0], [0, 1], [0, 0]], labels="aabc", ks=[1])
    assert scores.per_class_ap == {"a": 100, "b": 50}
    assert (scores.queries, scores.map_over_classes) == (3, 75)
    assert (scores.map, scores.map_kumar) == pytest.approx((250 / 3, 200 / 3))
    assert scores.precision_at == {1: pytest.approx(200 / 3)}


def test_nothing_to_find_is_an_error():
    with pytest.raises(UsageError, match="no query"):
        score_rankings([[0, 0]], labels="a")
