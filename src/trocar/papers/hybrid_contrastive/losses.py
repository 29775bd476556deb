"""The losses of Kumar et al., with the paper's equation numbers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from trocar.papers.hybrid_contrastive.settings import ClipLoss
from trocar.timeline import UNLABELLED


def supervised_contrastive(
    embeddings: Tensor,
    classes: Tensor,
    *,
    temperature: float = 0.1,
    positives: Tensor | None = None,
) -> Tensor:
    """Eq. 10 to 12: each denominator holds one positive and all the negatives.

    `positives`, a (clip, clip) mask, narrows which clips of one class are drawn together, say to
    those of different operations. A clip with no positive is left out of the mean.
    """
    unit = functional.normalize(embeddings, dim=1)
    scores = unit @ unit.T / temperature
    negative = classes[:, None] != classes
    positive = _positives(classes) if positives is None else _positives(classes) & positives
    # Finite, so that a batch of one class has a loss of 0 and not an undefined gradient.
    negatives = scores.masked_fill(~negative, -1e9).logsumexp(1, keepdim=True)
    pair_losses = functional.softplus(negatives - scores)  # -log of eq. 10
    counts = positive.sum(1)
    by_clip = (pair_losses * positive).sum(1) / counts.clamp(min=1)
    return by_clip.sum() / (counts > 0).sum().clamp(min=1)


def triplet(embeddings: Tensor, classes: Tensor, *, margin: float = 0.2) -> Tensor:
    """The hinge on squared distances between unit vectors, over every triplet that breaks it."""
    unit = functional.normalize(embeddings, dim=1)
    distances = 2 - 2 * unit @ unit.T
    triplets = _positives(classes)[:, :, None] & (classes[:, None] != classes)[:, None, :]
    hinges = (distances[:, :, None] - distances[:, None, :] + margin).relu() * triplets
    return hinges.sum() / (hinges > 0).sum().clamp(min=1)


def frame_contrastive(anchor: Tensor, near: Tensor, far: Tensor, *, margin: float = 2.0) -> Tensor:
    """Eq. 13, averaged over clips: a near frame is drawn in, a far one pushed past the margin."""
    near_distance: Tensor = torch.linalg.vector_norm(anchor - near, dim=-1)
    far_distance: Tensor = torch.linalg.vector_norm(anchor - far, dim=-1)
    return (near_distance + (margin - far_distance).relu()).mean()


def frame_triples(
    features: Tensor, random: np.random.Generator | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Eq. 13's inputs: each clip's first frame, one up to T/4 later, and one of its last.

    Without a NumPy generator, the frames are drawn with PyTorch's own.
    """
    clips, frames, _ = features.shape
    reach, size = frames // 4 + 1, (2, clips)
    near, from_end = (
        torch.from_numpy(random.integers(reach, size=size))
        if random
        else torch.randint(reach, size)
    )
    rows = torch.arange(clips)
    return features[:, 0], features[rows, near], features[rows, frames - 1 - from_end]


def total_loss(
    outputs: Tensor,
    classes: Tensor,
    triples: Sequence[Tensor],
    *,
    loss: ClipLoss = "contrastive",
    temperature: float = 0.1,
    frame_weight: float = 0.1,
) -> Tensor:
    """Eq. 14: the clip-level loss of the projected descriptors, plus lambda times eq. 13."""
    if loss == "contrastive":
        of_clips = supervised_contrastive(outputs, classes, temperature=temperature)
    elif loss == "triplet":
        of_clips = triplet(outputs, classes)
    else:
        of_clips = functional.cross_entropy(outputs, classes)
    return of_clips + frame_weight * frame_contrastive(*triples)


def phase_cross_entropy(logits: Tensor, classes: Tensor) -> Tensor:
    """The first two terms of eq. 17: summed over branches and frames, averaged over clips."""
    flat, truth = logits.flatten(0, 2), classes.expand(len(logits), -1, -1).flatten()
    summed = functional.cross_entropy(flat, truth, ignore_index=UNLABELLED, reduction="sum")
    return summed / len(classes)


def _positives(classes: Tensor) -> Tensor:
    itself = torch.eye(len(classes), dtype=torch.bool, device=classes.device)
    return (classes[:, None] == classes) & ~itself
