// @ts-check
// Asking what an import needs to know of a file, with the timeline that the answer would give.

import { api } from "../parts/api.js";
import { checkbox, fill, h, latestOnly, openForm, select } from "../parts/dom.js";
import { clock, count, stretch } from "../parts/format.js";

/**
 * @typedef {{ index: number, cause: string, code: string | null, header: string[],
 *   rows: string[][], columns: string[] }} Question
 * @typedef {{ start_s: number, end_s: number, label: string, colour: string }} Span
 * @typedef {{ case: string, track: string, duration_s: number, spans: Span[] }} Preview
 * @typedef {{ failures: string[], codes: string[], previews: Preview[] }} Outcome
 * @typedef {{ columns?: string, unit?: string, fps?: string, case?: string, track?: string,
 *   skip_unknown?: boolean }} Answer
 */

const ROLES = [
  ["-", "Leave out"],
  ["label", "Label"],
  ["start", "Start"],
  ["end", "End"],
  ["duration", "Duration"],
  ["status", "START or STOP"],
  ["extra", "Second track"],
  ["case", "Case"],
  ["track", "Name of the track"],
  ["annotator", "Annotator"],
];
const UNITS = [
  ["", "As written"],
  ["s", "Seconds"],
  ["ms", "Milliseconds"],
  ["min", "Minutes"],
  ["frames", "Frames"],
  ["m:ss", "Minutes:seconds"],
  ["h:mm", "Hours:minutes"],
];
/** @type {Record<string, string>} By code. Any other question is about the columns. */
const TITLES = {
  no_case_fits: "Which case is it for?",
  ambiguous_case: "Which case is it for?",
  unknown_cases: "Leave out the cases that are not here?",
  needs_fps: "How many frames a second?",
  needs_track: "What do these labels describe?",
};
const MOST_IN_LEGEND = 16;

/** @param {string} reason */
const nothing = (reason) => ({ failures: [reason], codes: [], previews: [] });

/**
 * @param {Question} question
 * @param {object} actions
 * @param {number} actions.fileCount How many files the answer is for.
 * @param {(answer: Answer) => Promise<Outcome>} actions.preview
 * @param {(answer: Answer) => Promise<unknown>} actions.onanswer
 * @param {() => unknown} actions.onclose
 */
export async function askAboutTable(question, { fileCount, preview, onanswer, onclose }) {
  /** @type {{ cases: { case: string }[] }} */
  const { cases } = fileCount === 1 ? await api("cases") : { cases: [] };
  const roles = [...question.columns];
  /** @type {Answer} */
  const answer = {};
  const result = h("div.stack", { role: "status" });
  const closed = new AbortController();
  const refresh = latestOnly(closed.signal, async (/** @type {AbortSignal} */ signal) => {
    // Tables with a 0 or 1 for each tool have no column of labels, and need only a rate.
    const isAsFound = `${roles}` === `${question.columns}` && question.code !== "needs_columns";
    answer.columns = isAsFound ? undefined : roles.join();
    submit.disabled = true;
    const isWhole = isAsFound || (roles.includes("label") && roles.includes("start"));
    /** @type {Outcome} */
    const { failures, codes, previews } = isWhole
      ? await preview(answer).catch((error) => nothing(error.message))
      : nothing("Choose the columns of the label and of its start.");
    if (signal.aborted) return;
    // One answer may lead to the next question.
    skip.hidden &&= !codes.includes("unknown_cases");
    track.hidden &&= !codes.includes("needs_track");
    frameRate.hidden &&= !codes.includes("needs_fps");
    const news = failures.filter((failure) => failure !== question.cause);
    const problems = news.map((failure) => h("span.problem", failure));
    fill(result, problems, previews.map(timelineOf));
    submit.disabled = !previews.length;
  });
  /** @param {keyof Answer} key */
  const setter = (key) => (/** @type {string | boolean} */ value) => {
    Object.assign(answer, { [key]: value });
    return refresh();
  };
  /** @param {number} index */
  const menu = (index) =>
    select(`Column ${index + 1}`, ROLES, roles[index], (/** @type {string} */ role) => {
      roles[index] = role;
      return refresh();
    });
  const rate = h("input", { type: "number", min: 0, step: "any" });
  rate.oninput = () => setter("fps")(rate.value);
  const isTable = question.header.length > 0;
  const frameRate = h("label.field", { hidden: !isTable }, "Frames a second", rate);
  const trackName = h("input", { placeholder: "Tools" });
  trackName.oninput = () => setter("track")(trackName.value);
  const track = h("label.field", { hidden: true }, "Name of their track", trackName);
  const skip = checkbox("Leave out the rows that fit no case", false, setter("skip_unknown"));
  skip.hidden = true;
  const names = [["", "As the file says"], ...cases.map(({ case: name }) => [name, name])];
  const dialog = openForm(
    TITLES[question.code ?? ""] ?? "Which column is which?",
    [
      h("p", `${question.cause}.`),
      fileCount > 1 && h("p.muted", `Your answer is for ${count(fileCount, "file")} like this.`),
      skip,
      isTable && firstRows(question, menu),
      h(
        "div.row.wraps",
        isTable && h("label.field", "Times", select("Times", UNITS, "", setter("unit"))),
        frameRate,
        track,
        fileCount === 1 && h("label.field", "Case", select("Case", names, "", setter("case"))),
      ),
      result,
    ],
    { action: "Import", onsubmit: () => onanswer(answer) },
  );
  const submit = dialog.querySelector("button.primary");
  dialog.classList.toggle("wide", isTable);
  dialog.addEventListener("close", () => {
    closed.abort();
    onclose();
  });
  await refresh();
}

/**
 * @param {Question} question
 * @param {(index: number) => HTMLElement} menu
 */
function firstRows({ header, rows }, menu) {
  /** @type {(tag: string, cells: unknown[]) => HTMLElement} */
  const line = (tag, cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, cell)),
    );
  const menus = header.map((_, index) => menu(index));
  return h(
    "div.first-rows",
    h(
      "table",
      h("thead", line("th", menus), header.some(Boolean) && line("th", header)),
      h(
        "tbody",
        rows.map((row) => line("td", row)),
      ),
    ),
  );
}

/** @param {Preview} preview */
function timelineOf({ case: name, track, duration_s, spans }) {
  const share = (/** @type {number} */ seconds) => `${(100 * seconds) / duration_s}%`;
  const colours = [...new Map(spans.map((span) => [span.label, span.colour]))];
  const bars = spans.map((span) =>
    h("span.by-person", {
      title: `${span.label}, ${stretch(span)}`,
      style: {
        left: share(span.start_s),
        width: share(span.end_s - span.start_s),
        "--colour": span.colour,
      },
    }),
  );
  const legend = colours
    .slice(0, MOST_IN_LEGEND)
    .map(([label, background]) => h("li", h("span.swatch", { style: { background } }), label));
  return h(
    "div.previewed",
    h("div.row", h("strong.grow", `${name}: ${track}`), h("span.muted", clock(duration_s))),
    h("div.ribbon", bars),
    h("ul.legend", legend),
  );
}
