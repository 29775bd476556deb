import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trocar.training.pca import centred_sample, principal_axes, randomised_axes, scaled_to


@given(st.integers(0, 1000))
def test_both_ways_find_the_axes_of_a_singular_value_decomposition(seed):
    chance = np.random.default_rng(seed)
    turn = np.linalg.qr(chance.normal(size=(60, 60)))[0]
    rows = (chance.normal(size=(500, 60)) * 0.7 ** np.arange(60) @ turn).astype(np.float32)
    wanted = np.linalg.svd(rows, full_matrices=False).Vh[:5]
    for axes in (principal_axes(rows, 5), randomised_axes(rows, 5, chance)):
        np.testing.assert_allclose(abs(wanted @ axes), np.eye(5), atol=1e-3)
        scaled = rows @ scaled_to(rows, axes, variance=5)
        assert np.square(scaled).mean() == pytest.approx(1, rel=1e-4)


def test_a_sample_is_the_numbered_frames_less_their_mean():
    frames = np.arange(10, dtype=np.float16).reshape(-1, 1, 1, 1)
    sample, mean = centred_sample([(frames, [0, 2]), (frames[5:], []), (frames[5:], [2])])
    assert (sample.ravel().tolist(), mean.item()) == ([-3, -1, 4], 3)
