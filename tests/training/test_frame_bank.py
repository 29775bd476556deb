import numpy as np
import torch
from PIL import Image

from tests.paper_operations import filmed
from trocar.encoder import to_pixels
from trocar.encoder.network import best_device
from trocar.training.frame_bank import FrameBank, random_views, viewed


def test_frames_are_numbered_straight_through_and_are_those_that_inference_sees():
    first, second = filmed([("a", 0, 2)]), filmed([("a", 1, 3)], seed=1)
    pixels = FrameBank([first, second], best_device()).pixels(np.array([[4, 0], [1, 2]]))
    expected = to_pixels([second.frames[2], *first.frames, second.frames[0]])
    np.testing.assert_array_equal(pixels.flatten(0, 1).cpu(), expected)


def test_a_view_is_the_papers_resize_turn_crop_and_mirror():
    rows, columns = np.mgrid[:224, :224]
    ramps = np.stack([rows, columns, 223 - rows], axis=-1).astype(np.uint8)
    views = random_views(6, np.random.default_rng(0))
    clips = viewed(torch.from_numpy(ramps).expand(6, 2, -1, -1, -1), views)
    for clip, view in zip(clips, views.numpy() * [[140], [125]], strict=True):
        angle = np.arctan2(-view[0, 1], view[1, 1])
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        left, top = np.rint(turn.T @ view[:, 2]) + np.array([18, 8])
        picture = Image.fromarray(ramps).resize((280, 250), Image.BILINEAR)
        picture = picture.rotate(np.degrees(angle), Image.BILINEAR).crop((10, 5, 270, 245))
        expected = np.asarray(picture.crop((left, top, left + 224, top + 224)))
        expected = expected[:, ::-1] if view[0, 0] < 0 else expected
        inner = np.s_[10:-10, 10:-10]
        np.testing.assert_allclose(clip[0][inner], expected[inner], atol=2.5)
        assert torch.equal(clip[0], clip[1])


def test_views_cover_the_papers_ranges():
    views = random_views(2000, np.random.default_rng(0)).numpy() * [[140], [125]]
    degrees = np.degrees(np.arctan2(-views[:, 0, 1], views[:, 1, 1]))
    assert 4.9 < abs(degrees).max() <= 5
    assert 0.45 < (views[:, 0, 0] < 0).mean() < 0.55
    assert 18 < np.linalg.norm(views[:, :, 2], axis=1).max() <= np.hypot(18, 8)
