import numpy as np
import pytest

from trocar.training.pca import centred_sample, principal_axes, scaled_to


@pytest.mark.parametrize("columns", [60, 2100])
def test_the_axes_are_those_of_a_singular_value_decomposition(columns):
    random = np.random.default_rng(0)
    turn = np.linalg.qr(random.normal(size=(columns, 60)))[0].T
    rows = (random.normal(size=(200, 60)) * 0.7 ** np.arange(60) @ turn).astype(np.float32)
    rows -= rows.mean(0)
    wanted, axes = np.linalg.svd(rows, full_matrices=False).Vh[:5], principal_axes(rows, 5)
    np.testing.assert_allclose(abs(wanted @ axes), np.eye(5), atol=1e-3)
    assert np.square(rows @ scaled_to(rows, axes, variance=5)).mean() == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("count", [1, 2])
def test_too_few_rows_still_give_every_axis(count):
    rows = np.eye(count, 8, dtype=np.float32)
    axes = principal_axes(rows - rows.mean(0), 5)
    assert axes.shape == (8, 5)
    assert np.isfinite(axes).all()


def test_a_sample_is_the_numbered_frames_less_their_mean():
    frames = np.arange(10, dtype=np.float16).reshape(-1, 1, 1, 1)
    sample, mean = centred_sample([(frames, [0, 2]), (frames[5:], []), (frames[5:], [2])])
    assert (sample.ravel().tolist(), mean.item()) == ([-3, -1, 4], 3)
