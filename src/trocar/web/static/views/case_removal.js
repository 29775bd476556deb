// @ts-check
// Removing a case, and telling what else holds it.

import { adviceFor } from "../parts/advice.js";
import { api, send } from "../parts/api.js";
import { checkbox, h, openDialog, openForm, toast } from "../parts/dom.js";
import { refreshLibrary } from "../parts/library.js";

/** @param {string[]} notes */
export const paragraphs = (notes) => notes.map((note) => h("p.muted.names", note));

/** @param {{ notes: string[], codes: string[] }} told */
export function tellRemoved({ notes, codes }) {
  const advice = adviceFor(codes).map((sentence) => h("p", sentence));
  if (notes.length) openDialog("Removed", h("div.stack", paragraphs(notes), advice));
  else toast("Removed.");
}

/** @param {{ id: string, case: string }} shown */
export async function askToRemove({ id, case: name }) {
  const holders = await api(`cases/${id}/holders`);
  const withLabels = checkbox("Even if it has labels or notes");
  const withdrawn = checkbox(
    "Consent was withdrawn: never take it in again",
    false,
    (/** @type {boolean} */ isTicked) =>
      Object.assign(withLabels.control, { checked: isTicked, disabled: isTicked }),
  );
  const text =
    "Its frames, labels and notes are erased from the library. So is its recording, if that was uploaded; any other stays where it is.";
  openForm(`Remove ${name}?`, [h("p", text), paragraphs(holders.notes), withLabels, withdrawn], {
    action: "Remove",
    look: "danger",
    async onsubmit() {
      const done = withdrawn.control.checked
        ? await send("POST", `cases/${id}/withdrawal`)
        : await send("DELETE", `cases/${id}?with_labels=${withLabels.control.checked}`);
      await refreshLibrary();
      // Once the library shows, since a change of screen closes dialogs.
      addEventListener("hashchange", () => tellRemoved(done ?? holders), { once: true });
      location.hash = "#/library";
    },
  });
}
