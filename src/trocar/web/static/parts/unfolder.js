// @ts-check
// The button behind which a phone keeps controls that are seldom needed.

import { h, icon } from "./dom.js";

/** @type {Set<string>} By label, so that a button which is drawn anew stays as it was. */
const unfolded = new Set();

/**
 * Only phones show it. While it is shut, the styles hide its later siblings of class `folds`,
 * and in a toolbar the filters too.
 * @param {string} label
 * @param {string} picture The name of an icon.
 * @param {boolean} isLabelShown
 */
export function unfolder(label, picture, isLabelShown = true) {
  const element = h(
    isLabelShown ? "button.button.unfolder" : "button.button.square.unfolder",
    { type: "button", "aria-label": label, "aria-expanded": unfolded.has(label) },
    icon(picture),
    isLabelShown && label,
  );
  element.addEventListener("click", () => {
    if (!unfolded.delete(label)) unfolded.add(label);
    element.setAttribute("aria-expanded", unfolded.has(label));
  });
  return element;
}
