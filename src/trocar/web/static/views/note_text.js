// @ts-check
// The dialog in which a note is written or edited.

import { checkbox, h, openForm } from "../parts/dom.js";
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
  const words = h("textarea", { value: text, rows: 4, required: true, onkeydown: saveOnEnter });
  openForm(`Note at ${clock(time_s)}`, [h("label.field", "Note", words), box, warning], {
    action: text ? "Save" : "Pin",
    onsubmit: () => save({ text: words.value, shared: box.control.checked }),
  });
}

/**
 * A note is one paragraph.
 * @param {KeyboardEvent & { target: HTMLTextAreaElement }} event
 */
function saveOnEnter(event) {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  /** @type {HTMLElement | undefined} */ (event.target.form?.querySelector(".primary"))?.click();
}
