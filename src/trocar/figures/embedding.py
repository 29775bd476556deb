"""A map of an embedding, by t-SNE."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from trocar.figures.style import COLUMN_IN, add_key, key_layout, new_figure
from trocar.palette import colour_of

MOST_POINTS = 1500

_MARKERS = "osD^v"  # so that classes stay apart in grey print
_FEWEST_FOR_TSNE = 5


def draw_embedding(
    panels: Mapping[str, ArrayLike], *, classes: Sequence[str], labels: Sequence[str] = ()
) -> Figure:
    """A map for each named (point, dimension) array of the same points, coloured by their classes.

    Of more than `MOST_POINTS`, that many are drawn, evenly spread. `labels` orders the colours.
    """
    kept = np.unique(np.linspace(0, len(classes) - 1, MOST_POINTS).round().astype(int))
    shown, labels = np.array(classes)[kept], list(dict.fromkeys([*labels, *classes]))
    width_in = COLUMN_IN * len(panels)
    with new_figure(width_in, 2.9 + key_layout(labels, width_in=width_in)[1]) as figure:
        marks = {}
        for index, (name, vectors) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(1, len(panels), index, title=name, xticks=[], yticks=[])
            axes.spines[:].set(visible=True, color="0.7")
            places = _t_sne(np.asarray(vectors, np.float32)[kept])
            for at, label in enumerate(labels):
                if (own := shown == label).any():
                    (marks[label],) = axes.plot(
                        *places[own].T,
                        _MARKERS[at % len(_MARKERS)],
                        color=colour_of(at),
                        markersize=3 if len(kept) > 400 else 4,
                        markeredgecolor="0.25",
                        markeredgewidth=0.2,
                    )
        add_key(figure, marks)
    return figure


def _t_sne(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    from sklearn.manifold import TSNE

    if len(vectors) < _FEWEST_FOR_TSNE or not np.ptp(vectors, axis=0).any():
        left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
        return np.pad(left * sizes, ((0, 0), (0, 2)))[:, :2]
    tsne = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), metric="cosine", random_state=0)
    return np.asarray(tsne.fit_transform(vectors))
