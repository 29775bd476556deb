// @ts-check
// The dialog in which a note is written or edited.

import { askText, checkbox, h } from "../parts/dom.js";
import { clock } from "../parts/format.js";

/**
 * The text and its sharing are saved together, as they stand in the dialog. So no words reach
 * viewers unless whoever typed them saw the box ticked, even if a colleague shares it meanwhile.
 * @param {{ time_s: number, text?: string, shared?: boolean }} note with no text if it is new
 * @param {(words: { text: string, shared: boolean }) => unknown} save
 */
export function askNote({ time_s, text = "", shared = false }, save) {
  const warning = h("p.callout", { hidden: !shared }, "Viewers read it as typed. Name nobody.");
  const box = checkbox("Show it to read-only viewers", shared, (/** @type {boolean} */ isOn) => {
    warning.hidden = !isOn;
  });
  askText(`Note at ${clock(time_s)}`, {
    label: "Note",
    value: text,
    extra: [box, warning],
    action: text ? "Save" : "Pin",
    onsubmit: (/** @type {string} */ typed) => save({ text: typed, shared: box.control.checked }),
  });
}
