// The list of a case's phases, and for the owner, the tools that label them.

import { authorsOf } from "../parts/authors.js";
import { button, fill, h, iconButton } from "../parts/dom.js";
import { clock, percent } from "../parts/format.js";
import { isOwner, library, swatch } from "../parts/library.js";
import { askProcedure, procedures } from "../parts/procedures.js";
import { stretchAt } from "../parts/stretches.js";
import { sourceOf } from "../parts/timeline.js";
import { PHASE_TRACK } from "../parts/timeline_drawing.js";
import { unfolder } from "../parts/unfolder.js";
import { apartNotice, showAgreement } from "./case_agreement.js";
import { showHistory } from "./case_history.js";
import { labellingTools } from "./case_labelling.js";

export function phasesPanel(open, signal) {
  const list = h("ol.span-list");
  const hint = h("p.muted");
  open.on("case", () => {
    fill(
      list,
      open.stretches.map((span) => spanRow(open, span)),
    );
    hint.textContent = open.case.phases.length
      ? ""
      : isOwner()
        ? "Play the recording, and mark each phase where it begins."
        : "This case has no phases yet.";
  });
  open.onMove(() => {
    const span = open.running ?? stretchAt(open.stretches, open.player.time_s)?.parts[0];
    const current = list.children[open.stretches.findIndex(({ parts }) => parts.includes(span))];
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
    open.isApart && apartNotice(open),
    // On a phone, a tap that was meant to go to a phase must not label one.
    isOwner() && [unfolder("Label or correct", "edit"), labellingTools(open, signal)],
    hint,
    list,
    h(
      "div.row.key.phases-foot",
      h(
        "ul.legend",
        h("li", h("span.sample.by-person"), "Person"),
        h("li", h("span.sample.by-model"), "Model"),
        h("li", h("span.sample.doubtful"), "Doubtful"),
      ),
      isOwner() &&
        !open.isApart &&
        h(
          "div.row",
          iconButton("people", "Second opinion", () => showAgreement(open)),
          iconButton("history", "History", () => showHistory(open)),
        ),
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
  const guesses = span.parts.filter(({ source }) => source === "model");
  const isDoubtful = guesses.some(({ confidence }) => (confidence ?? 1) < library.doubtful_below);
  // An edit may keep the prediction beside it, which nobody has accepted by that.
  const guess = span.is_accepted || span.confidence == null ? "model" : percent(span.confidence);
  const own = span.parts.filter(({ source }) => source === "person");
  const authors = own.length && !span.is_open ? authorsOf(open.case, PHASE_TRACK, span) : "";
  const whose = own.length && guesses.length ? `partly ${authors || "labelled"}` : authors;
  const length_s = span.end_s - span.start_s;
  return h(
    "li",
    h(
      "button",
      {
        onclick: () => open.player.seek(span.start_s),
        title: [...new Set(span.parts.map((part) => sourceOf(part, authors)))].join(". "),
      },
      h("span.time.muted", clock(span.start_s)),
      swatch(span.label),
      h("span.grow.clipped", span.label),
      whose && h("span.author.clipped", whose),
      guesses.length > 0 && h(isDoubtful ? "span.chip.warning" : "span.chip", guess),
      span.is_open
        ? h("span.chip.warning", "no end yet")
        : h("span.time.muted", clock(length_s, length_s < 1 ? 1 : 0)),
    ),
  );
}
