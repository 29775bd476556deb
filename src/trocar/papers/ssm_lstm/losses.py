"""The loss of Ban et al. (IV-4)."""

from torch import Tensor
from torch.nn import functional

from trocar.timeline import UNLABELLED


def lagged_cross_entropy(
    log_probabilities: Tensor,
    classes: Tensor,
    *,
    previous: Tensor | None = None,
    lag_weight: float | Tensor = 2.0,
) -> Tensor:
    """Cross-entropy, plus the squared distance from the `previous` epoch's probabilities.

    The statistics were computed from those, so the penalty keeps them valid through an epoch.
    Shapes are (window, step, phase), and (window, step) for `classes`, where -1 is unlabelled.
    """
    flat = log_probabilities.flatten(0, 1)
    cross_entropy = functional.nll_loss(flat, classes.flatten(), ignore_index=UNLABELLED)
    if previous is None:
        return cross_entropy
    return cross_entropy + lag_weight * (log_probabilities.exp() - previous).square().sum(-1).mean()
