// @ts-check
// How far each address was scrolled. Browsers keep that only for the window, which never scrolls.

/** @type {Map<string, number[]>} */
const tops = new Map();

const panes = () => [...document.querySelectorAll(".view, .results")];

/** @param {string} address That of the view on screen, which is being left. */
export function noteScrolling(address) {
  tops.set(
    address || "#/library",
    panes().map((pane) => pane.scrollTop),
  );
}

/** @param {string} address */
export function restoreScrolling(address) {
  for (const [at, pane] of panes().entries()) pane.scrollTop ||= tops.get(address)?.[at] ?? 0;
}
