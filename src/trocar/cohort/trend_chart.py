"""A trend's picture: a dot for each case, and a running median for each group."""

import math
from collections.abc import Mapping
from datetime import date
from statistics import median
from xml.etree.ElementTree import Element

from trocar.clock import format_time
from trocar.cohort.markup import tag
from trocar.cohort.trends import Point, Trends

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 420, 190, 50, 34, 8, 22
_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_FEWEST_FOR_A_LINE = 3
_MOST_DOTS = 600


def trend_chart(
    trends: Trends, kind: str, name: str | None, *, colours: Mapping[str | None, str]
) -> Element | None:
    """None if no case has both a place and this duration: of a phase, a tool, or the whole."""

    def seconds(point: Point) -> float | None:
        named = point.tools_s if kind == "tool" else point.phases_s
        return named.get(name) if name else point.duration_s

    placed = {point.at: point for point in trends.points if point.at is not None}
    dots = [(p.group, p.at, s) for p in trends.points if p.at is not None and (s := seconds(p))]
    if not dots:
        return None
    first, last = min(placed), max(placed)
    longest_s = max(s for _, _, s in dots)
    step_s = next((s for s in _STEPS_S if 4 * s >= longest_s), 3600 * math.ceil(longest_s / 14400))
    steps = math.ceil(longest_s / step_s)

    def x(at: float) -> float:
        share = (at - first) / (last - first) if last > first else 0.5
        return round(_LEFT + 8 + share * (_WIDTH - _LEFT - _RIGHT - 8), 1)

    def y(time_s: float) -> float:
        return round(_HEIGHT - _BOTTOM - time_s / (steps * step_s) * (_HEIGHT - _TOP - _BOTTOM), 1)

    chart = tag("svg", viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="trend", aria_hidden="true")
    for tick_s in range(0, steps * step_s + 1, step_s):
        chart.append(tag("path", d=f"M{_LEFT} {y(tick_s)}H{_WIDTH - _RIGHT}", class_="grid"))
        chart.append(tag("text", format_time(tick_s), x=_LEFT - 6, y=y(tick_s) + 4, class_="time"))
    for at in {first, last, *([round((first + last) / 2)] if last - first >= 2 else [])}:
        text = str(date.fromordinal(int(at))) if placed[first].date else f"{at:g}"
        chart.append(tag("text", text, x=x(at), y=_HEIGHT - 4))
    for group, at, time_s in dots[:: math.ceil(len(dots) / _MOST_DOTS)]:
        chart.append(tag("circle", cx=x(at), cy=y(time_s), r=2.5, fill=colours[group]))
    for group, colour in colours.items():
        own = [(at, time_s) for its, at, time_s in dots if its == group]
        if len(own) >= _FEWEST_FOR_A_LINE:
            medians_s = running_median([time_s for _, time_s in own])
            line = (f"{x(at)},{y(s)}" for (at, _), s in zip(own, medians_s, strict=True))
            chart.append(tag("polyline", points=" ".join(line), stroke=colour))
    return chart


def running_median(values: list[float]) -> list[float]:
    """Of each value and its neighbours: a tenth of all on either side, and at least one."""
    reach = max(len(values) // 10, 1)
    return [median(values[max(at - reach, 0) : at + reach + 1]) for at in range(len(values))]
