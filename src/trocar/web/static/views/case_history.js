// @ts-check
// A case's history: who changed what and when, with a way back to earlier labels.

import { api } from "../parts/api.js";
import { signature } from "../parts/authors.js";
import { button, fill, h, openDialog, toast } from "../parts/dom.js";
import { capitalised, clock, stretch } from "../parts/format.js";
import { ribbon } from "../parts/library.js";
import { OUTSIDE_TRACK, PHASE_TRACK } from "../parts/timeline_drawing.js";

/**
 * @typedef {{ kind: "labels" | "note" | "box" | "field", action: string, author: string,
 *   saved_at: string, subject: string, start_s: number | null, end_s: number | null,
 *   revision: number | null, annotator: string, counts: boolean, phases: object[] | null }} Change
 */

/** @type {Record<string, string>} */
const VERBS = {
  drafted: "Edited",
  accepted: "Accepted the prediction of",
  undone: "Undid a change to",
  redone: "Redid a change to",
  renamed: "Renamed a label in",
  chosen: "Chose",
  drawn: "Drew",
};
/** @type {Record<string, string>} */
const TRACKS = { [PHASE_TRACK]: "phases", [OUTSIDE_TRACK]: "hidden stretches" };

/** @param {any} open The case on screen. */
export async function showHistory(open) {
  const path = `cases/${open.case.id}`;
  const list = h("ol.history");
  const more = button("Show older changes", () => load(list.children.length), { look: "quiet" });

  /** @param {number} offset */
  async function load(offset) {
    const { changes, has_more } = await api(`${path}/history`, { query: { offset } });
    fill(list, offset > 0 && [...list.children], changes.map(row));
    if (!list.firstChild) fill(list, h("li.muted", "Nobody has changed this case yet."));
    more.hidden = !has_more;
  }

  /** @param {Change} change */
  function row(change) {
    const { kind, subject, revision, counts, phases } = change;
    async function restore() {
      await open.change("POST", `${path}/labels/restore`, { revision });
      await load(0);
      toast("Restored. The labels that this replaced stay in the history.");
    }
    // Showing what is hidden is done in the Privacy tab, where its effect can be seen.
    const canRestore = kind === "labels" && subject !== OUTSIDE_TRACK && !counts;
    return h(
      "li",
      h(
        "div.grow",
        h("div", described(change), " ", h("span.time.muted", placeOf(change))),
        h("div.muted", signature(change) || "From before authors were kept"),
        phases && ribbon({ phases, duration_s: open.case.duration_s }),
      ),
      h("div.way-back", counts && h("span.chip", "Now"), canRestore && button("Restore", restore)),
    );
  }

  await load(0);
  openDialog("History", list, more).classList.add("wide");
}

/** @param {Change} change */
function described({ kind, action, subject, annotator }) {
  if (kind === "note") return `Pinned the note “${subject}”`;
  if (kind === "field") return `Set the field ${subject}`;
  if (kind === "box") return action === "hidden" ? "Put a box on the picture" : "Took a box away";
  const whose = annotator ? `${annotator}'s` : "the";
  return `${VERBS[action] ?? capitalised(action)} ${whose} ${TRACKS[subject] ?? subject}`;
}

/** @param {Change} change */
function placeOf({ start_s, end_s }) {
  if (start_s == null) return "";
  return start_s === end_s ? clock(start_s) : stretch({ start_s, end_s });
}
