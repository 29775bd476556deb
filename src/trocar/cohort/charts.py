"""A report's pictures, as SVG that takes the width it is given."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from trocar.clock import format_time
from trocar.cohort.durations import CaseFigures, Spread
from trocar.cohort.in_step import InStep
from trocar.cohort.markup import tag
from trocar.timeline import Timeline

_TICKS = {1: "1 s", 10: "10 s", 60: "1 min", 600: "10 min", 3600: "1 h", 36000: "10 h"}
_FINER_TICKS = {3: "3 s", 30: "30 s", 180: "3 min", 1800: "30 min", 10800: "3 h"}
_ROW_PX, _RIBBON_PX = 30, 16


@dataclass(frozen=True, slots=True)
class Scale:
    """A logarithmic time axis, so that phases of seconds and of hours fit in one chart."""

    shortest_s: float
    longest_s: float

    def at(self, seconds: float) -> float:
        low, high = math.log(self.shortest_s / 1.4), math.log(self.longest_s * 1.4)
        return (math.log(seconds) - low) / (high - low)

    @property
    def ticks(self) -> dict[float, str]:
        ticks = _TICKS | (_FINER_TICKS if self.longest_s < 30 * self.shortest_s else {})
        return {self.at(s): text for s, text in ticks.items() if 0.03 < self.at(s) < 0.97}


def axis(scale: Scale) -> Element:
    labels = [tag("text", text, x=_percent(at), y=11) for at, text in scale.ticks.items()]
    return tag("svg", *labels, height=14, class_="axis", aria_hidden="true")


def box_plot(
    spread: Spread | None,
    scale: Scale,
    *,
    colour: str,
    dots: Sequence[CaseFigures] = (),
    marked_s: float | None = None,
) -> Element:
    """Range, quartiles and median; with dots for cases, or one case marked."""
    chart = tag("svg", height=_ROW_PX, aria_hidden="true")
    chart.extend(_line(at, at, top=0, bottom=_ROW_PX, class_="grid") for at in scale.ticks)
    if spread:
        lower, upper = scale.at(spread.lower_quartile_s), scale.at(spread.upper_quartile_s)
        median = scale.at(spread.median_s)
        chart.append(_line(scale.at(spread.shortest_s), scale.at(spread.longest_s), class_="range"))
        chart.append(_bar(lower, upper, top=6, height=18, fill=colour, rx=2))
        for number, case in enumerate(dots):
            if seconds := case.seconds(spread.phase):
                by_model = spread.phase is not None and case.model_share(spread.phase) > 0.5
                x, y = _percent(scale.at(seconds)), 11 + number * 5 % 9
                kind = "dot model" if by_model else "dot"
                chart.append(tag("circle", cx=x, cy=y, r=2, class_=kind))
        chart.append(_line(median, median, top=4, bottom=26, class_="median"))
    if marked_s:
        chart.append(tag("circle", cx=_percent(scale.at(marked_s)), cy=15, r=5.5, class_="marked"))
    return chart


def ribbon(
    timeline: Timeline, *, duration_s: float, full_s: float, colours: Mapping[str, str]
) -> Element:
    """A case's phases, in a picture whose width is `full_s`. The model's are half as tall."""
    bars = _ribbon_bars(timeline, duration_s=duration_s, full_s=full_s, colours=colours)
    return tag("svg", *bars, height=_RIBBON_PX, role="img", aria_label=", ".join(timeline.labels))


def in_step_chart(
    timelines: Sequence[Timeline], mapping: InStep, *, colours: Mapping[str, str]
) -> Element:
    """Two ribbons, with a band between each pair of visits to a phase."""
    durations_s = (mapping.first_s[-1], mapping.second_s[-1])
    full_s, lower_px = max(durations_s), 64
    chart = tag(
        "svg",
        height=lower_px + _RIBBON_PX,
        viewBox=f"0 0 {full_s} {lower_px + _RIBBON_PX}",
        preserveAspectRatio="none",
        aria_hidden="true",
    )
    for one, other in mapping.shared:
        above = f"{one.start_s},{_RIBBON_PX} {one.end_s},{_RIBBON_PX}"
        below = f"{other.end_s},{lower_px} {other.start_s},{lower_px}"
        chart.append(
            tag("polygon", points=f"{above} {below}", fill=colours[one.label], opacity=0.3)
        )
    for timeline, duration_s, top in zip(timelines, durations_s, (0, lower_px), strict=True):
        bars = _ribbon_bars(timeline, duration_s=duration_s, full_s=full_s, colours=colours)
        chart.append(tag("g", *bars, transform=f"translate(0 {top})"))
    return chart


def swatch(colour: str) -> Element:
    square = tag("rect", width=11, height=11, rx=2, fill=colour)
    return tag("svg", square, class_="swatch", aria_hidden="true")


def _ribbon_bars(
    timeline: Timeline, *, duration_s: float, full_s: float, colours: Mapping[str, str]
) -> Iterable[Element]:
    yield _bar(0, duration_s / full_s, top=0, height=_RIBBON_PX, class_="track")
    for span in timeline:
        height = _RIBBON_PX // 2 if span.source == "model" else _RIBBON_PX
        start, end, top = span.start_s / full_s, span.end_s / full_s, (_RIBBON_PX - height) // 2
        bar = _bar(start, end, top=top, height=height, fill=colours[span.label])
        bar.append(tag("title", f"{span.label}, {format_time(span.duration_s)}"))
        yield bar


def _bar(start: float, end: float, *, top: int, **looks: str | float) -> Element:
    return tag("rect", x=_percent(start), width=_percent(end - start), y=top, **looks)


def _line(start: float, end: float, *, class_: str, top: int = 15, bottom: int = 15) -> Element:
    return tag("line", x1=_percent(start), x2=_percent(end), y1=top, y2=bottom, class_=class_)


def _percent(share: float) -> str:
    return f"{share:.2%}"
