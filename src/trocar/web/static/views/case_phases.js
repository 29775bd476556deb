// The list of a case's phases, and for the owner, the tools that label them.

import { askText, button, fill, h, iconButton, toast } from "../parts/dom.js";
import { clock, percent, rounded } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { isOwner, library, swatch } from "../parts/library.js";
import { askProcedure, phasesFor, procedures } from "../parts/procedures.js";
import { middleOf, nearestEdge } from "../parts/spans.js";
import { sourceOf } from "../parts/timeline.js";
import { PHASE_TRACK } from "../parts/timeline_drawing.js";

const DIGITS = [..."123456789"];

export function phasesPanel(open, signal) {
  const list = h("ol.span-list");
  const hint = h("p.muted");
  open.on("case", () => {
    fill(
      list,
      open.case.phases.map((span) => spanRow(open, span)),
    );
    hint.textContent = open.case.phases.length
      ? ""
      : isOwner()
        ? "Play the recording, and mark each phase where it begins."
        : "This case has no phases yet.";
  });
  open.onMove(() => {
    const current = list.children[open.spansOf(PHASE_TRACK).indexOf(open.spanAt())];
    if (current?.ariaCurrent) return;
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    current?.setAttribute("aria-current", "true");
    requestAnimationFrame(() => {
      const top = current?.offsetTop - list.scrollTop;
      if (top < 0 || top > list.clientHeight - 30) list.scrollTop += top - list.clientHeight / 3;
    });
  });
  return h(
    "section.panel.phases-panel",
    procedureRow(open),
    isOwner() && tools(open, signal),
    hint,
    list,
    h(
      "ul.legend.key",
      h("li", h("span.sample.by-person"), "Person"),
      h("li", h("span.sample.by-model"), "Model"),
      h("li", h("span.sample.doubtful"), "Doubtful"),
    ),
  );
}

/** Hidden while the library is all of one procedure, and so is this case. */
function procedureRow(open) {
  const row = h("div.row.procedure");
  open.on("case", () => {
    const { id, procedure, is_procedure_guessed } = open.case;
    const isUnknown = !procedure && procedures().some(({ is_taught }) => is_taught);
    row.hidden = !isUnknown && procedures().length < 2;
    fill(
      row,
      h(procedure ? "strong.clipped" : "span.muted", procedure ?? "Procedure not recognised"),
      is_procedure_guessed && h("span.chip", { title: "No person has named it" }, "Trocar's guess"),
      h("span.grow"),
      isOwner() &&
        button(procedure ? "Change" : "Name it", () => askProcedure([id], procedure ?? ""), {
          look: "quiet",
        }),
    );
  });
  return row;
}

function spanRow(open, span) {
  const isDoubtful =
    span.source === "model" && span.confidence != null && span.confidence < library.doubtful_below;
  const source = span.is_accepted
    ? "accepted"
    : span.confidence == null
      ? "model"
      : percent(span.confidence);
  return h(
    "li",
    h(
      "button",
      { onclick: () => open.player.seek(span.start_s), title: sourceOf(span) },
      h("span.time.muted", clock(span.start_s)),
      swatch(span.label),
      h("span.grow.clipped", span.label),
      span.source === "model" && h(isDoubtful ? "span.chip.warning" : "span.chip", source),
      span.is_open
        ? h("span.chip.warning", "no end yet")
        : h("span.time.muted", clock(span.end_s - span.start_s)),
    ),
  );
}

function tools(open, signal) {
  // Numbers keep their meaning while the case is open, even if the library's order shifts.
  const labels = [];
  let procedure = open.case.procedure;
  const palette = h("div.palette");
  const now = () => rounded(open.player.time_s);
  const isAtMark = () => now() < open.running?.end_s;
  const current = () => (isAtMark() ? open.running : (open.spanAt() ?? open.running));
  const onSpan = (act) => () => (current() ? act(current()) : toast("Nothing is labelled here."));

  function label(name) {
    const { marked } = open;
    if (marked) open.mark({ in_s: null, out_s: null });
    return open.edit(
      marked
        ? { kind: "paint", ...marked, label: name }
        : { kind: "mark", time_s: now(), label: name },
    );
  }
  function newPhase() {
    open.player.video.pause();
    askText("New phase", {
      label: "The phase that begins here",
      action: "Mark it",
      onsubmit: label,
      suggestions: library.suggested_phases,
    });
  }
  const split = onSpan(() => open.edit({ kind: "split", time_s: now() }));
  const merge = onSpan((span) => open.edit({ kind: "merge", time_s: middleOf(span) }));
  const rename = onSpan((span) =>
    askText("Rename this stretch", {
      label: `Now ${span.label}`,
      suggestions: labels,
      action: "Rename",
      onsubmit: (name) => open.edit({ kind: "rename", time_s: middleOf(span), label: name }),
    }),
  );
  const confirm = onSpan((span) =>
    open.edit({ kind: "rename", time_s: middleOf(span), label: span.label }),
  );
  const erase = onSpan(({ start_s, end_s }) => open.edit({ kind: "paint", start_s, end_s }));
  function pullBoundary() {
    const time_s = nearestEdge(open.case.phases, now());
    if (time_s != null) open.edit({ kind: "move", time_s, to_s: now() });
  }
  function nextDoubt() {
    const { doubts } = open.case;
    const doubt = doubts.find(({ start_s }) => start_s > now() + 0.01) ?? doubts[0];
    if (doubt) open.player.seek(doubt.start_s);
  }
  const undo = iconButton("undo", "Undo", () => open.edit({ kind: "undo" }), { key: "Ctrl+Z" });
  const redo = iconButton("redo", "Redo", () => open.edit({ kind: "redo" }), {
    key: "Ctrl+Shift+Z",
  });
  const accept = button("Accept the prediction", () => open.edit({ kind: "accept" }), {
    icon: "check",
    title: "Keeps it as the model's work: it is never trained on or scored against.",
  });
  const doubt = button("Next doubt", nextDoubt, { look: "quiet", key: "D" });
  const bringBack = button("Bring back the phases from before the import", () =>
    open.change("POST", `cases/${open.case.id}/labels/restore`, {}),
  );
  const review = h("div.row", accept, doubt);

  open.on("case", () => {
    // A phase that has only been begun is not yet one of the library's.
    const named = new Set([...phasesFor(open.case), ...open.case.phases.map(({ label }) => label)]);
    if (procedure !== open.case.procedure && labels.some((name) => !named.has(name))) {
      labels.length = 0;
      fill(palette);
    }
    procedure = open.case.procedure;
    const fresh = [...named].filter((name) => !labels.includes(name));
    if (fresh.length || !palette.firstChild) {
      labels.push(...fresh);
      fill(
        palette,
        labels.map((name, at) =>
          h(
            "button.button",
            { onclick: () => label(name), title: `${name} begins here` },
            DIGITS[at] && h("kbd", DIGITS[at]),
            swatch(name),
            h("span.clipped", name),
          ),
        ),
        labels.length > 0 &&
          h(
            "button.button",
            { onclick: () => label(null), title: "The phase ends here, and no other begins" },
            h("kbd", "0"),
            h("span.clipped.muted", "Ends here"),
          ),
        button("New phase", newPhase, { icon: "add", look: "quiet", key: "A" }),
      );
    }
    [undo.disabled, redo.disabled] = [!open.case.can_undo, !open.case.can_redo];
    accept.hidden = !open.case.phases.some((span) => span.source === "model" && !span.is_accepted);
    bringBack.hidden = !open.case.can_undo_import;
    doubt.hidden = !open.case.doubts.length;
    review.hidden = accept.hidden && doubt.hidden;
  });
  bindKeys(
    "Labelling",
    [
      [
        DIGITS,
        "That phase begins here, or fills the marks",
        (key) => labels[key - 1] && label(labels[key - 1]),
      ],
      [["0"], "The phase ends here", () => label(null)],
      [["a"], "A new phase begins here", newPhase],
      [["b"], "Bring the nearest boundary here", pullBoundary],
      [["c"], "Split here", split],
      [["m"], "Merge with the next", merge],
      [["r"], "Rename this stretch", rename],
      [["y"], "Yes, the model is right here", confirm],
      [["Delete", "Backspace"], "Take this label away", erase],
      [["d"], "Next doubtful stretch", nextDoubt],
      [["Ctrl+z"], "Undo", () => undo.disabled || undo.click()],
      [["Ctrl+Shift+z", "Ctrl+y"], "Redo", () => redo.disabled || redo.click()],
    ],
    signal,
  );
  return h(
    "div.label-tools",
    palette,
    h(
      "div.row.edit-tools",
      iconButton("split", "Split here", split, { key: "C" }),
      iconButton("merge", "Merge with the next", merge, { key: "M" }),
      iconButton("edit", "Rename this stretch", rename, { key: "R" }),
      iconButton("check", "Confirm this stretch as your own label", confirm, { key: "Y" }),
      iconButton("trash", "Take this label away", erase, { key: "Delete" }),
      h("span.grow"),
      undo,
      redo,
    ),
    review,
    bringBack,
    runningPhase(open),
  );
}

/** Says how to end the phase that has only begun. */
function runningPhase(open) {
  const element = h("div.row", { hidden: true });
  let shown;
  open.onMove(() => {
    const span = open.running;
    if (span === shown) return;
    shown = span;
    element.hidden = !span;
    if (!span) return;
    const { start_s, label } = span;
    const next = open.case.phases.find(
      (each) => each.start_s > (each.source === "person" ? start_s : span.end_s),
    );
    const end_s = next?.start_s ?? open.case.duration_s;
    fill(
      element,
      h("span.grow.muted", `Press the next number, or 0, where ${label} ends.`),
      button(next ? "To the next boundary" : "It lasts to the end", () =>
        open.edit({ kind: "paint", start_s, end_s, label }),
      ),
    );
  });
  return element;
}
