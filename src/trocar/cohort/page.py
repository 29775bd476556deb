"""A report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from trocar.clock import format_time
from trocar.cohort import charts
from trocar.cohort.durations import CaseFigures, Spread
from trocar.cohort.in_step import in_step
from trocar.cohort.markup import Content, tag
from trocar.cohort.report import GENERATOR, WHOLE, Report
from trocar.cohort.summary import Place, Standing, count_of_cases, percent
from trocar.cohort.trend_chart import trend_chart
from trocar.cohort.trends import CASE_NUMBER, Trends
from trocar.cohort.unusual import FEWEST_TO_JUDGE, Outlier
from trocar.palette import colour_of

MOST_RIBBONS = 300
_MOST_DOTS = 40
_GREY = "#c9cfd6"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def page(report: Report) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="generator", content=GENERATOR),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", report.title),
        tag("style", files(__package__).joinpath("page.css").read_text(encoding="utf-8")),
    )
    html = tag("html", head, tag("body", *_Body(report).parts()), lang="en")
    return f"<!doctype html>\n{tostring(html, encoding='unicode', method='html')}\n"


class _Body:
    def __init__(self, report: Report) -> None:
        self._report, self._cohort = report, report.cohort
        self._colours = {phase: colour_of(at) for at, phase in enumerate(report.colour_order)}
        shown = [*self._cohort.cases, *(standing.case for standing in report.standings)]
        seconds = [
            s
            for case in shown
            for s in (case.duration_s, *case.phases_s.values(), *case.tools_s.values())
        ]
        self._scale = charts.Scale(min(seconds), max(seconds))
        self._dots = self._cohort.cases if len(self._cohort.cases) <= _MOST_DOTS else ()

    def parts(self) -> Iterator[Element]:
        report, cases = self._report, count_of_cases(len(self._cohort.cases))
        yield tag("h1", report.title)
        yield _aside(f"{cases} · {report.made_on.isoformat()} · times are [h:]mm:ss")
        if self._cohort.notes:
            yield tag("ul", *(tag("li", note) for note in self._cohort.notes), class_="notes")
        yield tag("section", *self._durations())
        if self._cohort.tools:
            yield tag("section", *self._tools())
        if (trends := self._cohort.trends) and trends.by:
            yield tag("section", *self._groups(trends))
        if trends and trends.against:
            yield tag("section", *self._trends(trends))
        for standing in report.standings:
            yield tag("section", *self._standing(standing))
        if len(report.standings) == 2:
            yield tag("section", *self._in_step(*(one.case for one in report.standings)))
        if len(self._cohort.cases) >= FEWEST_TO_JUDGE:
            yield tag("section", *self._unusual())
        yield tag("section", tag("h2", "Every case"), *self._ribbons(self._cohort.cases))
        yield tag(
            "footer",
            "Cases appear under aliases, which the library's owner can look up. "
            "Made by Trocar, which is not a medical device. "
            "A long or unusual operation is not thereby a poor one.",
        )

    def _durations(self) -> Iterator[Element]:
        yield tag("h2", "Phase durations")
        spreads = [spread for spread in (*self._cohort.phases, self._cohort.length) if spread]
        yield _table(
            ["Phase", "Cases", "Median", "Middle half", "By model", charts.axis(self._scale)],
            (self._spread_row(spread, self._dots) for spread in spreads),
        )
        yield _aside(
            "A phase's repeats are summed, and cases that lack it are not counted. The box holds "
            "the middle half, the bar is the median, and the line runs from shortest to longest, "
            "on a logarithmic scale."
            + " A dot is a case: hollow where mostly a model marked it."
            * bool(self._dots)
        )

    def _tools(self) -> Iterator[Element]:
        dots = [case.of_tools() for case in self._dots]
        yield tag("h2", "Tool time")
        yield _table(
            ["Tool", "Cases", "Median", "Middle half", "By model", charts.axis(self._scale)],
            (self._spread_row(spread, dots) for spread in self._cohort.tools),
        )

    def _groups(self, trends: Trends) -> Iterator[Element]:
        yield tag("h2", f"By {trends.by}")
        header: list[Content] = ["Cases", "Median", "Middle half", "By model"]
        for kind, name in self._measures():
            rows = (
                [tag("bdi", group.name or "Not given"), *self._spread_row(spread, ())[1:]]
                for group in trends.groups
                for spread in (group.tools if kind == "tool" else (group.length, *group.phases))
                if spread.phase == name
            )
            yield _table([tag("b", self._phase(name)), *header, charts.axis(self._scale)], rows)

    def _trends(self, trends: Trends) -> Iterator[Element]:
        colours = {group.name: colour_of(at) for at, group in enumerate(trends.groups)}
        axis = "case number" if trends.against == CASE_NUMBER else trends.against
        yield tag("h2", f"Against {axis}")
        if trends.by:
            key = (_named(name or "Not given", colour) for name, colour in colours.items())
            yield tag("p", *key, class_="key")
        figures = (
            tag("figure", tag("p", tag("bdi", name or WHOLE)), chart)
            for kind, name in self._measures()
            if (chart := trend_chart(trends, kind, name, colours=colours)) is not None
        )
        yield tag("div", *figures, class_="trends")
        yield _aside(" ".join(["A dot is a case, and a line is a running median.", *trends.notes]))

    def _measures(self) -> list[tuple[str, str | None]]:
        """The kind and name of each duration. The whole recording is the phase with no name."""
        phases = [("phase", spread.phase) for spread in self._cohort.phases]
        return [("phase", None), *phases, *(("tool", one.phase) for one in self._cohort.tools)]

    def _spread_row(self, spread: Spread, dots: Sequence[CaseFigures]) -> list[Content]:
        colour = self._colours.get(spread.phase or "", _GREY)
        return [
            self._phase(spread.phase),
            f"{spread.cases:,}",
            tag("b", format_time(spread.median_s)),
            "\N{EN DASH}".join(
                map(format_time, (spread.lower_quartile_s, spread.upper_quartile_s))
            ),
            spread.phase and percent(spread.model_share),
            charts.box_plot(spread, self._scale, colour=colour, dots=dots),
        ]

    def _standing(self, standing: Standing) -> Iterator[Element]:
        yield tag("h2", tag("code", standing.case.case), " against the others")
        yield _table(
            ["Phase", "This case", "Median", "Longer than", "By model", charts.axis(self._scale)],
            map(self._place_row, (*standing.phases, standing.length)),
        )
        yield _findings(standing.findings)
        yield from (_aside(note) for note in standing.notes if note not in self._cohort.notes)

    def _place_row(self, place: Place) -> list[Content]:
        others, colour = place.others, self._colours.get(place.phase or "", _GREY)
        return [
            self._phase(place.phase),
            tag("b", format_time(place.seconds)) if place.seconds else "none",
            format_time(others.median_s) if others else None,
            f"{place.longer_than:,} of {others.cases:,}" if others and place.seconds else None,
            percent(place.model_share) if place.phase and place.seconds else None,
            charts.box_plot(others, self._scale, colour=colour, marked_s=place.seconds),
        ]

    def _in_step(self, first: CaseFigures, second: CaseFigures) -> Iterator[Element]:
        one, other = timelines = [self._report.timelines[case.case] for case in (first, second)]
        mapping = in_step(one, other, durations_s=(first.duration_s, second.duration_s))
        yield tag("h2", "Side by side")
        yield tag(
            "figure",
            tag("p", tag("code", first.case), f" {format_time(first.duration_s)}"),
            charts.in_step_chart(timelines, mapping, colours=self._colours),
            tag("p", tag("code", second.case), f" {format_time(second.duration_s)}"),
        )

    def _unusual(self) -> Iterator[Element]:
        found = self._report.findings_by_case
        yield tag("h2", "Unusual cases")
        if found:
            cases = [case for case in self._cohort.cases if case.case in found]
            yield from self._ribbons(cases, with_findings=True)
        else:
            yield tag("p", "No case stands out in its lengths or its order.")

    def _ribbons(
        self, cases: Sequence[CaseFigures], *, with_findings: bool = False
    ) -> Iterator[Element]:
        longest = sorted(cases, key=lambda case: -case.duration_s)[:MOST_RIBBONS]
        key = (tag("span", self._phase(spread.phase)) for spread in self._cohort.phases)
        yield tag("p", *key, class_="key")
        if self._cohort.model_share:
            yield _aside("Thin bars were marked by a model.")
        if len(longest) < len(cases):
            yield _aside(f"The longest {len(longest)} of {len(cases):,}. The CSV has them all.")
        for case in longest:
            picture = charts.ribbon(
                self._report.timelines[case.case],
                duration_s=case.duration_s,
                full_s=longest[0].duration_s,
                colours=self._colours,
            )
            findings = (
                _findings(self._report.findings_by_case[case.case]) if with_findings else None
            )
            length = tag("span", format_time(case.duration_s))
            yield tag("div", tag("code", case.case), length, picture, findings, class_="case")

    def _phase(self, phase: str | None) -> Element:
        return _named(phase or WHOLE, self._colours.get(phase or "", _GREY))


def _named(name: str, colour: str) -> Element:
    return tag("span", charts.swatch(colour), tag("bdi", name), class_="phase")


def _table(header: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Element:
    return tag(
        "table",
        tag("thead", tag("tr", *(tag("th", cell) for cell in header))),
        tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows)),
    )


def _findings(findings: Iterable[Outlier]) -> Element:
    def resting_on(share: float) -> Content:
        return tag("i", f" By model: {percent(share)}.") if share else None

    items = (tag("li", found.text, resting_on(found.model_share)) for found in findings)
    return tag("ul", *items, class_="findings")


def _aside(text: str) -> Element:
    return tag("p", text, class_="aside")
