// @ts-check
// A case's tools, events and tags: what is there now, and for the owner, the say in it.

import { authorsOf } from "../parts/authors.js";
import { askText, button, fill, h, iconButton, select } from "../parts/dom.js";
import { capitalised, clock, percent } from "../parts/format.js";
import { isOwner } from "../parts/library.js";
import { lengthOf } from "../parts/spans.js";
import { askForMarks } from "./case_state.js";

/**
 * @typedef {{ start_s: number, end_s: number, label: string, source: string,
 *   confidence: number | null }} Span
 * @typedef {{ name: string, spans: Span[], absent: Span[], labels: string[] | null }} Track
 */

const USUAL_TRACKS = ["tags", "tools", "events"];

/** @param {any} open The case on screen. */
export function presencePanel(open) {
  const list = h("div.stack");
  const undo = iconButton("undo", "Undo the last change", () => open.edit({ kind: "undo" }));
  /** @type {{ element: HTMLElement, update: () => void }[]} */
  let rows = [];
  /** @returns {Track[]} */
  const tracks = () => open.case.tracks.filter((/** @type {Track} */ one) => one.labels?.length);

  open.on("case", () => {
    const focused = [...list.querySelectorAll("button")].indexOf(document.activeElement);
    rows = [];
    fill(
      list,
      tracks().map((track) => {
        const own = (track.labels ?? []).map((label) => labelRow(open, track, label));
        rows.push(...own);
        const elements = own.map(({ element }) => element);
        return h("div", h("h3", capitalised(track.name)), h("ol.presence-list", elements));
      }),
      !rows.length && h("p.muted", "Nobody has looked for a tool, an event or a tag in this case."),
    );
    list.querySelectorAll("button")[focused]?.focus();
    undo.disabled = !open.case.can_undo;
  });
  open.onMove(() => rows.forEach(({ update }) => update()));

  function newLabel() {
    const { marked } = open;
    if (!marked) return askForMarks();
    const names = [...new Set([...USUAL_TRACKS, ...tracks().map(({ name }) => name)])];
    const options = names.map((name) => [name, capitalised(name)]);
    const track = select("Track", options, names[0], null);
    askText("Label the marked stretch", {
      label: "What is present here",
      extra: h("label.field", "On the track", track),
      action: "Label it",
      onsubmit: (/** @type {string} */ label) =>
        judge(open, track.value, label, true, open.takeMarked(marked)),
    });
  }
  return h(
    "section.panel",
    list,
    isOwner() && [
      h("div.row", button("New label", newLabel, { icon: "add" }), h("span.grow"), undo),
      h(
        "p.muted",
        "The tick says present and the cross absent: in the marked stretch, or else in that label's stretch where the video is. The rest stays the model's.",
      ),
    ],
  );
}

/**
 * @param {any} open
 * @param {Track} track
 * @param {string} label
 */
function labelRow(open, track, label) {
  const [spans, absent] = [track.spans, track.absent].map((all) =>
    all.filter((span) => span.label === label),
  );
  const state = h("span.chip");
  const author = h("span.author.clipped");
  function update() {
    const span = open.player.spanIn(spans);
    const guess = span?.confidence == null ? "model" : `model, ${percent(span.confidence)}`;
    const said = span?.source === "person" ? span : !span && open.player.spanIn(absent);
    const { time_s } = open.player;
    const here = { start_s: time_s, end_s: time_s + 0.001, label };
    state.textContent = said ? (span ? "present" : "absent") : span ? guess : "";
    author.textContent = said ? authorsOf(open.case, track.name, here) : "";
    state.hidden = !state.textContent;
  }
  function next() {
    const span = spans.find(({ start_s }) => start_s > open.player.time_s + 0.01) ?? spans[0];
    if (span) open.player.seek(span.start_s);
  }
  /** @type {(present: boolean) => () => unknown} */
  const say = (present) => () =>
    judge(open, track.name, label, present, open.takeMarked() ?? open.player.spanIn(spans));
  update();
  const element = h(
    "li",
    h(
      "button.grow",
      { onclick: next, title: `Go to the next ${label}` },
      h("span.grow.clipped", label),
      author,
      state,
      h("span.time.muted", clock(lengthOf(spans))),
    ),
    isOwner() && [
      iconButton("check", `${label} is present`, say(true)),
      iconButton("close", `${label} is absent`, say(false)),
    ],
  );
  return { element, update };
}

/**
 * @param {any} open
 * @param {string} track
 * @param {string} label
 * @param {boolean} present
 * @param {Span} [stretch]
 */
function judge(open, track, label, present, stretch) {
  if (!stretch) return askForMarks();
  const { start_s, end_s } = stretch;
  return open.edit({ kind: "judge", start_s, end_s, label, present }, track);
}
