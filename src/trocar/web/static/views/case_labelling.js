// @ts-check
// The tools and keys that label a case's phases.

import { linkTo } from "../parts/api.js";
import { askText, button, fill, h, iconButton, toast } from "../parts/dom.js";
import { bindKeys } from "../parts/keys.js";
import { library, swatch } from "../parts/library.js";
import { phasesFor } from "../parts/procedures.js";
import { showAgreement } from "./case_agreement.js";
import { phaseActions } from "./case_edits.js";
import { sameName } from "./phase_names.js";

/** @typedef {import("../parts/stretches.js").Span} Span */

const DIGITS = [..."123456789"];

/**
 * @param {any} open The case on screen.
 * @param {AbortSignal} signal
 */
export function labellingTools(open, signal) {
  /** @type {string[]} */
  const labels = [];
  const act = phaseActions(open, labels);
  function newPhase() {
    open.player.video.pause();
    askText("New phase", {
      label: "The phase that begins here",
      extra: null,
      action: "Mark it",
      onsubmit: act.begin,
      suggestions: /** @type {any} */ (library).suggested_phases,
    });
  }
  const undo = iconButton("undo", "Undo", act.undo, { key: "Ctrl+Z" });
  const redo = iconButton("redo", "Redo", act.redo, { key: "Ctrl+Shift+Z" });
  const bringBack = button("Bring back the phases from before the import", () =>
    open.change("POST", `cases/${open.case.id}/labels/restore`, {}),
  );
  open.on("case", () => {
    [undo.disabled, redo.disabled] = [!open.case.can_undo, !open.case.can_redo];
    bringBack.hidden = !open.case.can_undo_import;
  });
  bindKeys(
    "Labelling",
    [
      [
        DIGITS,
        "That phase begins here, or fills the marks",
        (/** @type {number} */ key) => labels[key - 1] && act.begin(labels[key - 1]),
      ],
      [["0"], "The phase ends here", act.end],
      [["a"], "A new phase begins here", newPhase],
      [["b"], "Bring the nearest boundary here", act.pullBoundary],
      [["c"], "Split here", act.split],
      [["m"], "Merge with the next", act.merge],
      [["r"], "Rename this stretch", act.rename],
      [["y"], "Yes, the model is right here", act.confirm],
      [["Delete", "Backspace"], "Take this label away", act.erase],
      [["d"], "Next doubtful stretch", act.nextDoubt],
      [["Ctrl+z"], "Undo your last change", act.undo],
      [["Ctrl+Shift+z", "Ctrl+y"], "Redo", act.redo],
    ],
    signal,
  );
  return h(
    "div.label-tools.folds",
    palette(open, labels, { ...act, newPhase }),
    h(
      "div.row.edit-tools",
      iconButton("split", "Split here", act.split, { key: "C" }),
      iconButton("merge", "Merge with the next", act.merge, { key: "M" }),
      iconButton("edit", "Rename this stretch", act.rename, { key: "R" }),
      iconButton("check", "Confirm this stretch as your own label", act.confirm, { key: "Y" }),
      iconButton("trash", "Take this label away", act.erase, { key: "Delete" }),
      h("span.grow"),
      undo,
      redo,
    ),
    finishing(open, act.nextDoubt),
    bringBack,
    runningPhase(open),
    h("p.muted.for-touch", "To move a boundary, hold it on the timeline, then drag."),
  );
}

/**
 * A button for each phase. `labels` is kept in step: while the case is open a number keeps its
 * meaning, even if the library's order shifts.
 * @param {any} open
 * @param {string[]} labels
 * @param {{ begin: (label: string) => unknown, end: () => unknown, newPhase: () => void }} act
 */
function palette(open, labels, act) {
  const element = h("div.palette");
  let procedure = open.case.procedure;
  let drawn = "";
  open.on("case", () => {
    // A phase that has only been begun is not yet one of the library's.
    const own = open.case.phases.map((/** @type {Span} */ span) => span.label);
    const named = new Set([...phasesFor(open.case), ...own]);
    if (procedure !== open.case.procedure && labels.some((name) => !named.has(name)))
      labels.length = 0;
    procedure = open.case.procedure;
    for (const name of named) {
      const at = labels.findIndex((known) => sameName(known, name));
      labels[at < 0 ? labels.length : at] = name;
    }
    if (drawn === JSON.stringify(labels)) return;
    drawn = JSON.stringify(labels);
    fill(
      element,
      labels.map((name, at) =>
        h(
          "button.button",
          { onclick: () => act.begin(name), title: `${name} begins here` },
          DIGITS[at] && h("kbd", DIGITS[at]),
          swatch(name),
          h("span.clipped", name),
        ),
      ),
      labels.length > 0 &&
        h(
          "button.button",
          { onclick: act.end, title: "The phase ends here, and no other begins" },
          h("kbd", "0"),
          h("span.clipped.muted", "Ends here"),
        ),
      button("New phase", act.newPhase, { icon: "add", look: "quiet", key: "A" }),
    );
  });
  return element;
}

/**
 * The one act that ends the work on a case.
 * @param {any} open
 * @param {() => void} nextDoubt
 */
function finishing(open, nextDoubt) {
  async function finish() {
    if (!(await open.edit({ kind: "check" }))) return;
    if (!open.isApart) return toast("Checked. The next training learns from this case.");
    const leave = () =>
      (location.hash = linkTo(`case/${open.case.id}`, { t: open.player.time_s, apart: 0 }));
    await showAgreement(open, leave);
  }
  const check = button(open.isApart ? "I have finished" : "I have checked this case", finish, {
    icon: "check",
    look: "primary",
    title: open.isApart
      ? "Lets colleagues see your labels, and compares them with theirs."
      : "All its phases become a person's labels, which training learns from. You can undo it.",
  });
  const doubt = button("Next doubt", nextDoubt, { look: "quiet", key: "D" });
  const row = h("div.row", check, doubt);
  open.on("case", () => {
    const { phases, labelling, doubts, is_drafting } = open.case;
    const isGuessed = phases.some((/** @type {Span} */ span) => span.source === "model");
    const isDue = open.isApart ? is_drafting : isGuessed || labelling === "partly";
    const isUnended = phases.some((/** @type {Span} */ span) => span.is_open);
    check.hidden = !isDue || !phases.length || isUnended;
    doubt.hidden = !doubts.length;
    row.hidden = check.hidden && doubt.hidden;
  });
  return row;
}

/**
 * Says how to end a phase that has only begun, wherever the video is, since it holds up finishing.
 * @param {any} open
 */
function runningPhase(open) {
  const element = h("div.row", { hidden: true });
  /** @type {Span | undefined} */
  let shown;
  let wasRunning = false;
  open.onMove(() => {
    const { running } = open;
    const span = running ?? open.case.phases.find((/** @type {Span} */ each) => each.is_open);
    if (span === shown && Boolean(running) === wasRunning) return;
    [shown, wasRunning] = [span, Boolean(running)];
    element.hidden = !span;
    if (!span) return;
    const { start_s, label } = span;
    const next = open.case.phases.find(
      (/** @type {Span} */ each) =>
        each.start_s > (each.source === "person" ? start_s : span.end_s),
    );
    const end_s = next?.start_s ?? open.case.duration_s;
    const hint = running
      ? `Press the next number, or 0, where ${label} ends.`
      : `${label} needs an end before you can finish this case.`;
    fill(
      element,
      h("span.grow.muted", hint),
      button(next ? "To the next boundary" : "It lasts to the end", () =>
        open.edit({ kind: "paint", start_s, end_s, label }),
      ),
    );
  });
  return element;
}
