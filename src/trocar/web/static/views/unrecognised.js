// @ts-check
// The cases of no known procedure, in groups that look alike, to be named many at once.

import { button, h } from "../parts/dom.js";
import { count } from "../parts/format.js";
import { momentLink, picture } from "../parts/library.js";
import { askProcedure } from "../parts/procedures.js";

/** @typedef {{ id: string, case: string, aspect: number }} Case */

/**
 * @param {{ unrecognised: Case[][], unrecognised_count: number }} listed
 */
export function unrecognisedGroups({ unrecognised, unrecognised_count }) {
  if (!unrecognised_count) return null;
  return [
    h("header.page-head", h("h2", "Unrecognised"), h("span.muted", count(unrecognised_count, "case"))),
    h(
      "p.muted",
      "These look like no procedure that has been taught, so they have no phases. Those that look alike are together: untick any that differ, and name the rest.",
    ),
    unrecognised.map(group),
  ];
}

/** @param {Case[]} cases */
function group(cases) {
  const chosen = new Set(cases.map(({ id }) => id));
  const name = button("Name the procedure", () => askProcedure([...chosen]));
  const total = h("strong.grow", count(cases.length, "case"));

  /** @param {Case} case_ */
  function tile(case_) {
    /** @param {{ target: HTMLInputElement }} event */
    function onchange({ target }) {
      if (target.checked) chosen.add(case_.id);
      else chosen.delete(case_.id);
      total.textContent = `${chosen.size} of ${count(cases.length, "case")}`;
      name.disabled = !chosen.size;
    }
    return h(
      "div.stack.alike-case",
      h("a", { href: momentLink(case_.id, 0), "aria-label": `Open ${case_.case}` }, picture(case_, null)),
      h(
        "label.check",
        h("input", { type: "checkbox", checked: true, onchange }),
        h("span.clipped", { title: case_.case }, case_.case),
      ),
    );
  }
  return h("section.card.stack", h("div.row", total, name), h("div.alike", cases.map(tile)));
}
