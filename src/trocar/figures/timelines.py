"""Timelines as coloured ribbons."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from trocar.figures.style import PAGE_IN, add_key, key_layout, new_figure, short
from trocar.palette import colour_of
from trocar.timeline import Timeline

_RIBBON_IN = 0.15
_MINUTES_FROM_S = 600


def draw_timelines(cases: Mapping[str, Mapping[str, Timeline]], *, labels: Sequence[str]) -> Figure:
    """For each case its named timelines, one above the other. `labels` sets the colours' order."""
    every = [timeline for timelines in cases.values() for timeline in timelines.values()]
    labels = list(dict.fromkeys([*labels, *(label for one in every for label in one.labels)]))
    end_s = max(timeline.end_s for timeline in every)
    unit, unit_s = ("min", 60) if end_s >= _MINUTES_FROM_S else ("s", 1)
    lines = len(every) + 1.3 * len(cases)
    height_in = 0.45 + _RIBBON_IN * lines + key_layout(labels, width_in=PAGE_IN)[1]
    with new_figure(PAGE_IN, height_in) as figure:
        axes, ticks, line = figure.subplots(), {}, 0.0
        for case, timelines in cases.items():
            line += 1.3
            axes.text(0, line - 0.6, short(case), va="bottom", fontweight="bold")
            for name, timeline in timelines.items():
                axes.broken_barh(
                    [(span.start_s / unit_s, span.duration_s / unit_s) for span in timeline],
                    (line - 0.42, 0.84),
                    facecolors=[colour_of(labels.index(span.label)) for span in timeline],
                    linewidth=0,
                )
                ticks[line], line = name, line + 1
        axes.set(xlim=(0, end_s / unit_s), ylim=(line - 0.2, -0.4), xlabel=f"Time ({unit})")
        axes.set_yticks(list(ticks), list(ticks.values()))
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        add_key(figure, {one: Patch(color=colour_of(at)) for at, one in enumerate(labels)})
    return figure
