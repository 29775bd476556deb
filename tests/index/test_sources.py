import numpy as np
import pytest

from tests.made_up_features import InMemory, drifting
from trocar.index.codes import pack_sketches
from trocar.index.sketch import SKETCH_SIZE, sketch
from trocar.index.sources import find_source
from trocar.index.steps import unit


@pytest.fixture(scope="module")
def footage():
    """More cases than are compared exactly, of 1 to 119 frames, one every 4 s."""
    chance = np.random.default_rng(0)
    shared = drifting(chance, 1, size=SKETCH_SIZE)
    return [unit(shared + drifting(chance, 1 + 2 * n, size=SKETCH_SIZE)) for n in range(60)]


@pytest.fixture(scope="module")
def cases(footage):
    return [
        InMemory(n, pack_sketches(rows, 4.0 * np.arange(len(rows))), 0, 4.0 * len(rows))
        for n, rows in enumerate(footage)
    ]


@pytest.mark.parametrize(
    ("case", "first", "count"), [(0, 0, 1), (1, 0, 3), (40, 17, 1), (59, 50, 40)]
)
def test_a_noisy_copy_finds_its_place(footage, cases, case, first, count):
    noise = 0.2 * drifting(np.random.default_rng(1), count, size=SKETCH_SIZE, memory=0)
    copy = unit(footage[case][first : first + count] + noise)
    found = find_source(cases, copy, 4.0 * np.arange(count))
    assert (found.case_id, found.starts_s[0]) == (case, 4 * first)


def test_footage_from_elsewhere_has_no_source(footage, cases):
    assert find_source(cases[:59], footage[59][:3], np.arange(3.0)) is None


def test_footage_that_is_in_two_cases_is_still_found(footage, cases):
    twin = InMemory(99, cases[30].arrays, 0, cases[30].duration_s)
    copy = unit(footage[30][5:6] + 0.2 * drifting(np.random.default_rng(1), 1, size=SKETCH_SIZE))
    assert find_source([*cases, twin], copy, np.zeros(1)).starts_s[0] == 20


def test_a_sketch_keeps_angles():
    features = np.random.default_rng(0).exponential(size=(8, 3, 3, 100)).astype(np.float16)
    whole, folded = unit(features.reshape(8, -1).astype(np.float32)), sketch(features)
    assert folded @ folded.T == pytest.approx(whole @ whole.T, abs=0.15)
