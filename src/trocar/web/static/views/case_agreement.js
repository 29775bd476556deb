// @ts-check
// Labelling a case apart from colleagues, seeing how far the results agree, and choosing one.

import { api, linkTo } from "../parts/api.js";
import { button, fill, h, openDialog, select } from "../parts/dom.js";
import { clock, stretch } from "../parts/format.js";
import { ribbon, swatch } from "../parts/library.js";
import { copy } from "../parts/shell.js";

/**
 * @typedef {{ start_s: number, end_s: number, first: string | null, second: string | null }} Gap
 * @typedef {{ first_s: number, second_s: number, percent: number }} PhaseScores
 * @typedef {{ first: string, second: string, agreement: { percent: number, kappa: number | null,
 *   phases: Record<string, PhaseScores>, disagreements: Gap[] } }} Pair
 * @typedef {{ annotator: string, is_reference: boolean, phases: object[] }} LabelSet
 */

const nameOf = (/** @type {string} */ annotator) => annotator || "Shared labels";
const apartLink = (/** @type {string} */ id) => linkTo(`case/${id}`, { apart: 1 });

/**
 * Says that one's own set is on screen, and leads out of it.
 * @param {any} open The case on screen.
 */
export const apartNotice = (open) =>
  h(
    "p.callout",
    "You are labelling apart. Predictions, notes and other people's labels are hidden. ",
    h("a", { href: linkTo(`case/${open.case.id}`, { apart: 0 }) }, "Leave for now"),
  );

/**
 * @param {any} open
 * @param {() => unknown} [onclose]
 */
export async function showAgreement(open, onclose) {
  const { id, duration_s } = open.case;
  const body = h("div.stack.agreement");

  async function load() {
    /** @type {{ sets: LabelSet[], pairs: Pair[], unfinished: string[] }} */
    const { sets, pairs, unfinished } = await api(`cases/${id}/agreement`);
    const scores = h("div.stack");
    const show = (/** @type {number} */ at) => fill(scores, pairScores(pairs[at], goTo));
    const names = pairs.map((one, at) => [at, `${nameOf(one.first)} and ${nameOf(one.second)}`]);
    // Two named people first: the shared labels may be a corrected prediction.
    const named = pairs.findIndex((one) => one.first && one.second);
    const chosen = Math.max(named, 0);
    if (pairs.length) show(chosen);
    fill(
      body,
      h("ol.history", sets.map(setRow)),
      unfinished.length > 0 && h("p.muted", `Still labelling: ${unfinished.join(", ")}.`),
      pairs.length > 1 && select("Pair", names, chosen, show),
      scores,
      !pairs.length &&
        h(
          "p",
          "Two people can each label this case without seeing the prediction or each other's work. ",
          "Once both have finished, this shows how far they agree, and you choose whose labels count.",
        ),
      h(
        "div.row.wraps",
        !open.isApart &&
          button("Label it apart", () => {
            dialog.close();
            location.hash = apartLink(id);
          }),
        button(
          "Copy a link for a colleague",
          () => copy(new URL(apartLink(id), location.href).href),
          { icon: "link", look: "quiet" },
        ),
      ),
    );
  }

  /** @param {LabelSet} set */
  function setRow({ annotator, is_reference, phases }) {
    const choose = () => open.change("PUT", `cases/${id}/reference`, { annotator }).then(load);
    return h(
      "li",
      h("div.grow", h("strong", nameOf(annotator)), ribbon({ phases, duration_s })),
      h("div.way-back", is_reference ? h("span.chip", "These count") : button("Use these", choose)),
    );
  }

  /** @param {number} time_s */
  function goTo(time_s) {
    dialog.close();
    open.player.seek(time_s);
  }

  await load();
  const dialog = openDialog("Second opinion", body);
  dialog.classList.add("wide");
  if (onclose) dialog.addEventListener("close", onclose);
}

/**
 * @param {Pair} pair
 * @param {(time_s: number) => void} goTo
 */
function pairScores({ first, second, agreement }, goTo) {
  const { percent, kappa, phases, disagreements } = agreement;
  const phase = (/** @type {string | null} */ label) =>
    label ? h("span.row", swatch(label), label) : h("span.muted", "No label");
  const names = [nameOf(first), nameOf(second)];
  return [
    h(
      "p",
      h("strong", `They agree on ${Math.floor(percent)}% of the time that either labelled. `),
      kappa != null &&
        `Cohen's kappa is ${kappa.toFixed(2)}: 1 is full agreement, and 0 is chance.`,
    ),
    table(
      ["Phase", ...names, "Agreement"],
      Object.entries(phases).map(([label, its]) => [
        phase(label),
        clock(its.first_s),
        clock(its.second_s),
        `${Math.floor(its.percent)}%`,
      ]),
    ),
    disagreements.length > 0 &&
      table(
        ["Where they differ", ...names],
        disagreements.map((gap) => [
          button(stretch(gap), () => goTo(gap.start_s), { icon: "play", look: "quiet" }),
          phase(gap.first),
          phase(gap.second),
        ]),
      ),
  ];
}

/**
 * @param {string[]} headings
 * @param {unknown[][]} rows
 */
function table(headings, rows) {
  const head = h("tr", ...headings.map((text) => h("th.muted", text)));
  const lines = rows.map((cells) => h("tr", ...cells.map((cell) => h("td", cell))));
  return h("table", h("thead", head), h("tbody", lines));
}
