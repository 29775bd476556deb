import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.made_up_features import InMemory, drifting
from trocar.index import ranking
from trocar.index.codes import pack_descriptors
from trocar.index.ranking import Match, gap_s, rank, refined
from trocar.index.scope import Scope, Stretches
from trocar.index.shard import Shard, gather_codes


def shelved(rows_by_case, step_s=1.0):
    cases = [
        InMemory(case_id, pack_descriptors(rows), len(rows), len(rows) * step_s)
        for case_id, rows in enumerate(rows_by_case)
    ]
    groups = [cases[at : at + 3] for at in range(0, len(cases), 3)]
    return [Shard(group, gather_codes(group), step_s=step_s) for group in groups]


def literally(rows_by_case, query, *, steps, top, per_case, wanted=None, barred=()):
    windows = []
    for case, rows in enumerate(rows_by_case):
        length = min(steps, len(rows))
        for start in range(len(rows) - length + 1):
            end, mean = start + length, rows[start : start + length].mean(axis=0)
            inside = [c == case and a <= (start + end) / 2 < b for c, a, b in wanted or ()]
            touches = [c == case and a < end and start < b for c, a, b in barred]
            if (wanted is None or any(inside)) and not any(touches):
                windows.append((mean @ query / np.linalg.norm(mean), case, start, end))
    hits = []
    for score, case, start, end in sorted(windows, reverse=True):
        others = [hit for hit in hits if hit[1] == case]
        apart = all(max(start - hit[3], hit[2] - end) >= gap_s(steps) for hit in others)
        if apart and len(others) < per_case and len(hits) < top:
            hits.append((score, case, start, end))
    return hits


stretches = st.lists(
    st.tuples(st.integers(0, 4), st.integers(0, 150), st.integers(1, 60)).map(
        lambda drawn: (drawn[0], drawn[1], drawn[1] + drawn[2])
    ),
    max_size=8,
)


@given(
    lengths=st.lists(st.integers(1, 160), min_size=1, max_size=5),
    steps=st.integers(1, 130),
    top=st.integers(1, 12),
    per_case=st.integers(1, 4),
    wanted=st.none() | stretches,
    barred=stretches,
)
def test_a_small_library_is_ranked_exactly(lengths, steps, top, per_case, wanted, barred):
    chance = np.random.default_rng(lengths)
    rows, query = [drifting(chance, length) for length in lengths], drifting(chance, 1)[0]
    scope = Scope(None, () if wanted is None else (Stretches.of(wanted),), Stretches.of(barred))
    asked = {"top": top, "per_case": per_case}

    found = rank(shelved(rows), query, length_s=steps, step_s=1, scope=scope, **asked)

    expected = literally(rows, query, steps=steps, wanted=wanted, barred=barred, **asked)
    assert [(m.case_id, m.start_s, m.end_s) for m in found] == [hit[1:] for hit in expected]
    assert [m.score for m in found] == pytest.approx([hit[0] for hit in expected], abs=1e-3)


@pytest.fixture(scope="module")
def large():
    chance = np.random.default_rng(0)
    return [drifting(chance, 1000, memory=0.97) for _ in range(12)]


@pytest.mark.parametrize("steps", [1, 10, 45])
def test_the_codes_find_the_exact_hits_while_few_rows_are_read(large, steps, monkeypatch):
    monkeypatch.setattr(ranking, "_FIRST_CANDIDATES", 1)
    read, rows_read = InMemory.read, []
    shards = shelved(large)
    monkeypatch.setattr(InMemory, "read", lambda *a: rows_read.append(len(read(*a))) or read(*a))
    query = drifting(np.random.default_rng(steps), 1)[0]

    found = rank(shards, query, length_s=steps, step_s=1, scope=Scope(), top=5)

    expected = literally(large, query, steps=steps, top=5, per_case=5)
    assert [(m.case_id, m.start_s) for m in found] == [hit[1:3] for hit in expected]
    assert sum(rows_read) < 12_000 / 4


def test_filters_apply_before_the_cut(large):
    worst = -large[7][500:510].mean(axis=0)
    scope = Scope(wanted=(Stretches.of([(7, 505, 505.5)]),))
    found = rank(shelved(large), worst, length_s=10, step_s=1, scope=scope, top=3)
    assert [(m.case_id, m.start_s) for m in found] == [(7, 500)]


def test_one_case_full_of_good_moments_does_not_crowd_out_the_rest(large):
    query = large[0][0]
    rows = [np.tile(query, (8000, 1)), *large[1:4]]
    found = rank(shelved(rows), query, length_s=10, step_s=1, scope=Scope(), top=4, per_case=1)
    assert sorted(m.case_id for m in found) == [0, 1, 2, 3]


def test_hits_keep_away_from_a_given_first_one(large):
    first, query = Match(2, 300.0, 310.0, 1.0), large[2][300:310].mean(axis=0)
    scope = Scope(frozenset([2]))
    found = rank(shelved(large), query, length_s=10, step_s=1, scope=scope, top=4, first=first)
    assert found[0] == first
    assert [m.end_s <= 290 or m.start_s >= 320 for m in found[1:]] == [True] * 3


def test_times_are_seconds_at_any_rate(large):
    query = large[1][400:420].mean(axis=0)
    (best,) = rank(shelved(large, 0.2), query, length_s=4, step_s=0.2, scope=Scope(), top=1)
    assert (best.case_id, best.start_s, best.end_s) == pytest.approx((1, 80, 84))


def test_marks_move_the_query():
    query, right, wrong = np.eye(3, dtype=np.float32)
    moved = refined(query, right=[right], wrong=[wrong])
    assert moved == pytest.approx(np.array([1, 1, -1]) / 3**0.5)
