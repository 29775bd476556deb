"""The confusion matrix, and average precision by class."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from trocar.figures.style import COLUMN_IN, add_key, new_figure, short
from trocar.metrics import Spread

_CELL_IN, _LETTER_IN = 0.27, 0.062
_MOST_NUMBERED = 20  # classes; the cells of more are too small for their numbers
_BARS = ("#0072b2", "#e69f00")


def draw_confusion(confusion_s: Mapping[str, Mapping[str, float]]) -> Figure:
    """Each true phase's time, in percent, by what was predicted. See `PhaseScores`."""
    guessed = [label for row in confusion_s.values() for label, time_s in row.items() if time_s]
    columns = list(dict.fromkeys([*confusion_s, *guessed]))
    times_s = np.array([[row.get(label, 0) for label in columns] for row in confusion_s.values()])
    shares = 100 * times_s / times_s.sum(axis=1, keepdims=True)
    names_in, cells_in = _width_of(columns), _CELL_IN * min(max(len(columns), 5), _MOST_NUMBERED)
    with new_figure(cells_in + names_in + 0.95, cells_in + 0.72 * names_in + 0.4) as figure:
        axes = figure.subplots()
        edges = [np.arange(count + 1) - 0.5 for count in shares.shape[::-1]]
        cells = axes.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=100)
        for (row, column), share in np.ndenumerate(shares):
            if share >= 0.5 and len(columns) <= _MOST_NUMBERED:
                ink = "white" if share > 55 else "black"
                axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=ink, size=7)
        names = [short(label) or "(none)" for label in columns]
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(shares)), names[: len(shares)])
        axes.set(xlabel="Predicted phase", ylabel="True phase")
        axes.invert_yaxis()
        axes.spines[:].set_visible(True)
        figure.colorbar(cells, label="Share of the true phase (%)", aspect=25)
    return figure


def draw_average_precision(series: Mapping[str, Mapping[str, Spread]]) -> Figure:
    """Bars of each class's average precision, for one or two named series, with their SD."""
    labels = list(dict.fromkeys(label for by_label in series.values() for label in by_label))
    width_in = max(COLUMN_IN, _width_of(labels) + 2.2)
    with new_figure(width_in, 0.8 + 0.125 * len(labels) * len(series)) as figure:
        axes, height, marks = figure.subplots(), 0.8 / len(series), {}
        for index, (name, by_label) in enumerate(series.items()):
            scores = [by_label.get(label, Spread(math.nan, math.nan)) for label in labels]
            axes.barh(
                np.arange(len(labels)) - 0.4 + (index + 0.5) * height,
                [score.mean for score in scores],
                height,
                xerr=[score.sd for score in scores],
                color=_BARS[index],
                error_kw={"linewidth": 0.7},
            )
            mean = Spread.of(score.mean for score in scores).mean
            marks[f"{name} (mean {mean:.1f})"] = Patch(color=_BARS[index])
        axes.set_yticks(range(len(labels)), list(map(short, labels)))
        axes.set(xlim=(0, 100), ylim=(len(labels) - 0.5, -0.5), xlabel="Average precision (%)")
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x", linewidth=0.4, color="0.85")
        axes.set_axisbelow(True)
        add_key(figure, marks)
    return figure


def _width_of(labels: Sequence[str]) -> float:
    return _LETTER_IN * max(len(short(label)) for label in labels)
