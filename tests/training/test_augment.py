import numpy as np
import pytest

from trocar.training.augment import Augmentation, augment, pasted_on

LIVER, FAT, STEEL, WHITE = (120, 30, 40), (220, 130, 60), (110, 110, 115), (240, 240, 235)


def view(tissue, instrument=None, rows=slice(0)):
    pixels = np.full((224, 224, 3), tissue, np.uint8)
    if instrument:
        pixels[rows] = instrument
    return pixels


@pytest.mark.parametrize(("mirrored", "least", "most"), [(0, 0, 0), (1 / 3, 10, 30), (1, 60, 60)])
def test_left_and_right_change_places_only_in_the_share_that_is_mirrored(mirrored, least, most):
    bright_on_the_right = np.tile(np.linspace(0, 120, 32, dtype=np.uint8)[:, None], (32, 1, 3))
    random, amount = np.random.default_rng(0), Augmentation(0.5, mirrored, pasted=0)
    views = np.array([augment(bright_on_the_right, random, amount) for _ in range(60)], int)
    left, right = views[:, 16, [13, 18]].sum(2).T
    assert least <= (left > right).sum() <= most


def test_a_frame_keeps_its_instrument_and_takes_another_frames_tissue_but_not_its_instrument():
    pasted = pasted_on(view(LIVER, STEEL, slice(20, 50)), view(FAT, WHITE, slice(160, 190)))
    assert (pasted[20:50] == STEEL).all()
    assert (pasted[80:140] == FAT).all()
    assert (pasted[160:190] == LIVER).all()


@pytest.mark.parametrize("background", [(0, 0, 0), STEEL, (40, 160, 60)])
def test_footage_that_is_not_red_is_neither_swapped_in_nor_out(background):
    assert (pasted_on(view(LIVER), view(background)) == LIVER).all()
    assert (pasted_on(view(background), view(LIVER)) == background).all()
