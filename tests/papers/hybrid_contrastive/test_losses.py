import math
from itertools import permutations
from statistics import fmean

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from trocar.papers.hybrid_contrastive import losses

CLASSES = st.lists(st.integers(0, 3), min_size=1, max_size=8)


def embeddings(count):
    raw = np.random.default_rng(count).normal(size=(count, 5))
    return torch.tensor(raw, requires_grad=True), raw / np.linalg.norm(raw, axis=1, keepdims=True)


def literal_eq_12(z, classes, temperature, may_pair):
    of_clips = []
    for j, own in enumerate(classes):
        weights = [math.exp(other @ z[j] / temperature) for other in z]
        negatives = sum(weights[n] for n, label in enumerate(classes) if label != own)
        positives = [p for p, label in enumerate(classes) if label == own and p != j]
        terms = [
            -math.log(weights[p] / (weights[p] + negatives)) for p in positives if may_pair[j, p]
        ]
        if terms:
            of_clips.append(fmean(terms))
    return fmean(of_clips or [0])


@given(classes=CLASSES, temperature=st.sampled_from([0.01, 0.1, 1.0]), narrowed=st.booleans())
def test_contrastive_loss_is_eq_12(classes, temperature, narrowed):
    raw, z = embeddings(len(classes))
    operations = torch.arange(len(classes)) % (2 if narrowed else 99)
    apart = operations[:, None] != operations
    loss = losses.supervised_contrastive(
        raw, torch.tensor(classes), temperature=temperature, positives=apart if narrowed else None
    )
    assert loss.item() == pytest.approx(literal_eq_12(z, classes, temperature, apart), abs=1e-6)
    loss.backward()
    assert raw.grad.isfinite().all()


@given(classes=CLASSES)
def test_triplet_loss_is_the_mean_broken_hinge(classes):
    raw, z = embeddings(len(classes))
    hinges = [
        math.dist(z[a], z[p]) ** 2 - math.dist(z[a], z[n]) ** 2 + 0.2
        for a, p, n in permutations(range(len(classes)), 3)
        if classes[a] == classes[p] != classes[n]
    ]
    expected = fmean([hinge for hinge in hinges if hinge > 0] or [0])
    assert losses.triplet(raw, torch.tensor(classes)).item() == pytest.approx(expected)


def test_frame_loss_is_eq_13_on_both_sides_of_the_margin():
    anchor, near, far = np.random.default_rng(0).normal(size=(3, 20, 3))
    apart = [math.dist(*pair) for pair in zip(anchor, far, strict=True)]
    assert min(apart) < 2 < max(apart)
    expected = fmean(math.dist(anchor[j], near[j]) + max(0, 2 - apart[j]) for j in range(20))
    loss = losses.frame_contrastive(*map(torch.tensor, (anchor, near, far)))
    assert loss.item() == pytest.approx(expected)


def test_repeated_frames_have_a_finite_gradient():
    frames = torch.ones(2, 4, requires_grad=True)
    losses.frame_contrastive(frames, frames, frames).backward()
    assert frames.grad.isfinite().all()


def test_near_frames_are_in_the_first_quarter_and_far_ones_in_the_last():
    numbers = torch.arange(24).expand(500, 24)[..., None]
    drawn = losses.frame_triples(numbers, np.random.default_rng(0))
    expected = [[0], list(range(7)), list(range(17, 24))]
    assert [frames.unique().tolist() for frames in drawn] == expected
