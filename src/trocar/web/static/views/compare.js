// Phase durations across a cohort, a case against it, and the cases that stand out.

import { api, apiUrl, asProblem, linkTo, remember } from "../parts/api.js";
import { button, fill, h, icon, latestOnly, searchBox, select } from "../parts/dom.js";
import { clock, count, tickStep } from "../parts/format.js";
import {
  colourOf,
  fieldFilters,
  isOwner,
  labellingSelect,
  legend,
  library,
  ribbon,
} from "../parts/library.js";
import { trendChart } from "./trend_chart.js";

export async function showCompare(root, { params, signal }) {
  const filter = {
    text: params.get("text"),
    labelling: params.get("labelling"),
    field: params.getAll("field"),
    case: params.get("case"),
    by: params.get("by"),
    against: params.get("against"),
    measure: params.get("measure"),
  };
  const body = h("div.stack");
  const total = h("span.muted");
  const reports = h("div.row");
  const load = latestOnly(signal, async (signal) => {
    const figures = await api("compare", { query: filter, signal }).catch(asProblem);
    const isMixed = library.fields.some(({ name, values }) => name === "procedure" && values[1]);
    total.textContent = [count(figures.length?.cases ?? 0, "case"), isMixed && figures.procedure]
      .filter(Boolean)
      .join(" of ");
    fill(
      reports,
      isOwner() &&
        figures.length &&
        ["html", "csv"].map((format) =>
          h(
            "a.button.quiet",
            { href: apiUrl("report", { ...filter, format }), download: "" },
            icon("export"),
            format === "csv" ? "CSV" : "Report",
          ),
        ),
    );
    const focused = document.activeElement?.dataset.case;
    fill(
      body,
      figures.length
        ? [
            figures.trends && trend(figures, filter, change),
            durations(figures, change),
            h("div.columns", caseList(figures, change), unusual(figures, filter)),
          ]
        : h(
            "div.empty",
            h("h2", figures.problem ? "This cannot be compared" : "Nothing to compare yet"),
            h("p", figures.problem ?? "No case here has phases. Label some, or train a model to."),
            figures.notes?.map((note) => h("p.muted", note)),
            figures.status === 404 && button("Clear the case", () => change({ case: null })),
          ),
    );
    if (focused) body.querySelector(`[data-case="${focused}"]`)?.focus({ preventScroll: true });
  });
  function change(changes) {
    remember("compare", Object.assign(filter, changes));
    return load();
  }
  root.classList.add("page");
  fill(
    root,
    h("header.page-head", h("h1", "Compare"), total, h("span.grow"), reports),
    h(
      "div.toolbar",
      searchBox("Find cases", filter.text, (text) => change({ text })),
      fieldFilters(filter.field, change),
      labellingSelect(filter.labelling, (labelling) => change({ labelling })),
      h("span.grow"),
      trendControls(filter, change),
    ),
    body,
  );
  await load();
}

function trendControls(filter, change) {
  const names = library.fields.map(({ name }) => name);
  const groupings = [["", "No groups"], ...names.map((name) => [name, `By ${name}`])];
  const axes = [
    ["", "No plot"],
    ["number", "Against case number"],
    ...library.fields.flatMap((one) => (one.holds_dates ? [[one.name, `Against ${one.name}`]] : [])),
  ];
  const by = select("Group by", groupings, filter.by, (by) => change({ by }));
  const against = select("Plot against", axes, filter.against, (against) => change({ against }));
  function showLearningCurve() {
    by.value = ["trainee", "surgeon", "operator"].find((name) => names.includes(name)) ?? by.value;
    against.value = "number";
    return change({ by: by.value, against: against.value });
  }
  return h(
    "div.row.wraps.folds.trend-controls",
    (names.length > 0 || filter.by) && by,
    (isOwner() || filter.against) && against,
    isOwner() && button("Learning curve", showLearningCurve),
  );
}

/** One duration, for each group and for each case along the axis. */
function trend({ trends, phases, tools, names, colours }, filter, change) {
  const measures = [
    ["", "Whole recording"],
    ...phases.map(({ phase }) => [`phases:${phase}`, phase]),
    ...tools.map(({ phase }) => [`tools:${phase}`, `Tool: ${phase}`]),
  ];
  const [measure, title] = measures.find(([each]) => each === filter.measure) ?? measures[0];
  const [, kind, name] = measure.match(/^(\w+):(.*)$/) ?? [];
  const colourOfGroup = new Map(trends.groups.map((group, at) => [group.name, colours[at]]));
  const dots = trends.points
    .map((point) => ({
      ...point,
      id: point.case,
      name: names[point.case],
      seconds: kind ? point[`${kind}_s`][name] : point.duration_s,
      colour: colourOfGroup.get(point.group),
    }))
    .filter(({ at, seconds }) => at != null && seconds > 0);
  const spreads = trends.groups.map((group) => ({
    ...(kind ? group[kind].find(({ phase }) => phase === name) : group.length),
    phase: group.name ?? "Not given",
    colour: colourOfGroup.get(group.name),
  }));
  const axisName = trends.against === "number" ? "case number" : trends.against;
  const heading = [title, trends.by && `by ${trends.by}`, axisName && `against ${axisName}`]
    .filter(Boolean)
    .join(", ");
  return h(
    "section.card.stack",
    h(
      "div.row.card-head",
      h("h2.grow", heading),
      select("Duration", measures, measure, (measure) => change({ measure })),
    ),
    dots.length > 0 && trendChart(dots, heading),
    trends.by && h("div.scrolls", h("table.spreads", spreadHead(), spreadRows(spreads))),
    trends.against &&
      h("p.muted", "A dot is a case, and a line is a running median. ", trends.notes.join(" ")),
  );
}

function spreadHead(...more) {
  const cells = [h("td", "Median"), h("td.extra", "Middle half"), h("td.extra", "Cases")];
  return h("thead", h("tr", h("th"), h("td"), cells, more));
}

/** Rows that share one axis. */
function spreadRows(spreads, placeOf = () => null) {
  const longest = (spread) => Math.max(spread.longest_s ?? 0, placeOf(spread.phase)?.seconds ?? 0);
  const scale_s = 1.02 * Math.max(1, ...spreads.map(longest));
  return h(
    "tbody",
    spreads.map((spread) => spreadRow(spread, placeOf(spread.phase), scale_s)),
    h("tr", h("th"), h("td.plot", axis(scale_s))),
  );
}

function durations({ length, phases, tools, chosen, standing, notes }, change) {
  const places = standing ? [standing.length, ...standing.phases] : [];
  const placeOf = (phase) => places.find((place) => place.phase === phase);
  const only = places.filter(
    ({ phase }) => phase && !phases.some((spread) => spread.phase === phase),
  );
  return h(
    "section.card.stack",
    h(
      "div.row.card-head",
      h("h2", "How long each phase takes"),
      h("span.grow"),
      chosen
        ? [
            h("span.marker.inline"),
            h("a", { href: linkTo(`case/${chosen.id}`) }, chosen.case),
            button("Clear", () => change({ case: null }), { look: "quiet" }),
          ]
        : h("span.muted", "Choose a case below to see where it stands."),
    ),
    h(
      "div.scrolls",
      h(
        "table.spreads",
        spreadHead(standing && [h("td", "This case"), h("td", "Longer than")]),
        spreadRows([...phases, ...only], placeOf),
        spreadRows([length], placeOf),
        tools.length > 0 && [
          h("tbody", h("tr", h("th", h("h2", "Tool time")))),
          spreadRows(tools.map((spread) => ({ ...spread, colour: "var(--track)" }))),
        ],
      ),
    ),
    standing?.findings.map((finding) => h("p.callout", finding.text)),
    h(
      "p.muted",
      "Boxes hold the middle half of the cases, and lines reach the shortest and the longest. ",
      (standing?.notes ?? notes).join(" "),
    ),
  );
}

function spreadRow(spread, place, scale_s) {
  const at = (seconds) => `${(100 * seconds) / scale_s}%`;
  const between = (look, from_s, to_s) =>
    h(`span.${look}`, { style: { left: at(from_s), width: at(to_s - from_s) } });
  const { phase, cases, shortest_s, lower_quartile_s, median_s, upper_quartile_s, longest_s } =
    spread;
  const colour = spread.colour ?? colourOf(phase);
  const mark = phase && h("span.swatch", { style: { background: colour } });
  return h(
    "tr",
    h("th", h("span.row", mark, phase ?? "Whole recording")),
    h(
      "td.plot",
      h(
        "div.box-plot",
        {
          style: { "--colour": colour },
          title: cases && `${clock(shortest_s)} to ${clock(longest_s)}`,
        },
        cases && [
          between("whisker", shortest_s, longest_s),
          between("box", lower_quartile_s, upper_quartile_s),
          between("median", median_s, median_s),
        ],
        place?.seconds != null && h("span.marker", { style: { left: at(place.seconds) } }),
      ),
    ),
    h("td", cases && clock(median_s)),
    h("td.muted.extra", cases && `${clock(lower_quartile_s)} – ${clock(upper_quartile_s)}`),
    h("td.muted.extra", cases ?? 0),
    place && [
      h("td", h("strong", place.seconds == null ? "absent" : clock(place.seconds))),
      h(
        "td.muted",
        place.seconds != null && place.others && `${place.longer_than} of ${place.others.cases}`,
      ),
    ],
  );
}

function axis(scale_s) {
  const step_s = Math.max(tickStep(scale_s / 6), 1);
  const ticks_s = Array.from(
    { length: Math.floor(scale_s / step_s) + 1 },
    (_, tick) => tick * step_s,
  );
  return h(
    "div.axis",
    ticks_s.map((tick_s) =>
      h("span", { style: { left: `${(100 * tick_s) / scale_s}%` } }, clock(tick_s)),
    ),
  );
}

function caseList({ cases, length, chosen }, change) {
  const longest_s = Math.max(...cases.map(({ duration_s }) => duration_s));
  return h(
    "section.card.stack",
    h(
      "h2",
      cases.length < length.cases
        ? `The ${cases.length} longest cases`
        : "The cases, longest first",
    ),
    legend(),
    h(
      "ul.cohort",
      cases.map((case_) => {
        const isChosen = case_.id === chosen?.id;
        return h(
          "li",
          { "aria-current": isChosen ? "true" : null },
          h(
            "button",
            { "data-case": case_.id, onclick: () => change({ case: isChosen ? null : case_.id }) },
            h("span.clipped", case_.case),
            h(
              "div",
              h(
                "div",
                { style: { width: `${(100 * case_.duration_s) / longest_s}%` } },
                ribbon(case_),
              ),
            ),
            h("span.muted.time", clock(case_.duration_s)),
          ),
          chosen &&
            (isChosen
              ? h("a", { href: linkTo(`case/${case_.id}`) }, "Open")
              : h(
                  "a",
                  { href: linkTo("side", { first: chosen.id, second: case_.id }) },
                  "Side by side",
                )),
        );
      }),
    ),
  );
}

function unusual({ findings, finding_count }, filter) {
  return h(
    "section.card.stack",
    h("h2", "Unusual cases"),
    [...new Set(findings.map(({ case_id }) => case_id))].map((id) => {
      const found = findings.filter(({ case_id }) => case_id === id);
      return h(
        "div.lines",
        h(
          "div.row",
          h("a.clipped", { href: linkTo("compare", { ...filter, case: id }) }, found[0].case),
          found.some(({ model_share }) => model_share > 0.5) && h("span.chip", "By the model"),
        ),
        found.map(({ text }) => h("span.muted", text)),
      );
    }),
    finding_count > findings.length &&
      h("p.muted", `And ${finding_count - findings.length} more, in the report.`),
    !findings.length &&
      h("p.muted", "None is flagged for its length or for the order of its phases."),
  );
}
