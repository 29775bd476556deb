// @ts-check
// A case's procedure, and naming it for one case or many.

import { askText } from "./dom.js";
import { count } from "./format.js";
import { startJob } from "./jobs.js";
import { library } from "./library.js";

/** @typedef {{ name: string, phases: string[], is_taught: boolean }} Procedure */

/** @returns {Procedure[]} */
export const procedures = () => /** @type {any} */ (library).procedures;

/**
 * The phases that the number keys give in a case.
 * @param {{ procedure: string | null }} case_
 */
export function phasesFor({ procedure }) {
  const own = procedures().find(({ name }) => name === procedure);
  const known = procedures().filter(({ phases }) => phases.length);
  if (own && (own.phases.length || known.some((one) => one.is_taught))) return own.phases;
  return known.length === 1 ? known[0].phases : [];
}

/**
 * Asks what procedure these cases are.
 * @param {string[]} caseIds
 * @param {string} value
 */
export function askProcedure(caseIds, value = "") {
  askText(`Name the procedure of ${count(caseIds.length, "case")}`, {
    label: "Procedure",
    value,
    suggestions: /** @type {never[]} */ (procedures().map(({ name }) => name)),
    extra: undefined,
    action: "Name it",
    onsubmit: (/** @type {string} */ name) => startJob("procedure", { case_ids: caseIds, name }),
  });
}
