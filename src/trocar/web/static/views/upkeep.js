// @ts-check
// An admin's screen for backing up, restoring and checking the library.

import { apiUrl, Refusal, upload } from "../parts/api.js";
import { button, checkbox, chooseFiles, fill, h, icon, openForm } from "../parts/dom.js";
import { size } from "../parts/format.js";
import {
  closedSignal,
  isFinished,
  jobRow,
  jobs,
  onJobs,
  startJob,
  watchJobs,
} from "../parts/jobs.js";
import { library } from "../parts/library.js";

/**
 * @param {HTMLElement} root
 * @param {{ signal: AbortSignal }} visit
 */
export function showUpkeep(root, { signal }) {
  const uploads = checkbox("With the uploaded recordings", true);
  const backUp = () => startJob("backup", { uploads: uploads.control.checked });
  const restore = () => chooseFiles(askToRestore, { accept: ".zip" });
  const check = () => startJob("check", {});

  /** @type {(kind: string, title: string, text: string, start: any, option?: Node) => Node} */
  function card(kind, title, text, start, option) {
    const latest = h("div.stack.latest");
    let shown = "";
    onJobs(() => {
      const job = jobs.findLast((each) => each.kind === kind);
      start.disabled = Boolean(job && !isFinished(job));
      if (shown === (shown = `${job?.id} ${job?.state === "done"}`)) return;
      fill(latest, job && [jobRow(job.id, signal), job.state === "done" && download(job)]);
    }, signal);
    const controls = h("div.row.wraps", start, option);
    return h("section.card.stack", h("h2", title), h("p.muted", text), controls, latest);
  }

  root.append(
    card(
      "backup",
      "Back up",
      "One file with all labels, fields, notes, collections and models. Recordings in the server's own folders are not in it. It names patients and is not encrypted, so keep it as safe as the recordings.",
      button("Make a backup", backUp, /** @type {any} */ ({ look: "primary" })),
      uploads,
    ),
    card(
      "restore",
      "Restore",
      "Brings back what a backup holds and this library lacks. Nothing here is lost.",
      button("Choose a backup", restore),
    ),
    card(
      "check",
      "Check",
      "Reads everything in the library against its checksum, and mends what can be mended.",
      button("Check the library", check),
    ),
  );
}

/** @param {{ id: number, kind: string, result: { size_bytes: number } }} job */
function download({ id, kind, result }) {
  if (kind !== "backup") return null;
  const link = { href: apiUrl(`backups/${id}`), download: "" };
  return h(
    "div.row.wraps",
    h("a.button.primary", link, icon("export"), `Download, ${size(result.size_bytes)}`),
    h("span.muted", "It is no backup until it is on another disk."),
  );
}

/** @param {File[]} files */
function askToRestore([file]) {
  const limit = /** @type {any} */ (library).upload_limit_bytes;
  if (file.size > limit) throw new Refusal(`${file.name} is over the limit of ${size(limit)}.`);
  const progress = h("progress", { max: file.size, value: 0, hidden: true });
  const text =
    "Its cases, labels and models join those that are here. A case that was removed since comes back too, unless its consent was withdrawn or the retention rule erased it.";
  const dialog = openForm(`Restore ${file.name}?`, [h("p", text), progress], {
    action: "Restore",
    async onsubmit() {
      progress.hidden = false;
      const onprogress = (/** @type {number} */ bytes) => (progress.value = bytes);
      await upload("jobs/restore", file, { query: {}, onprogress, signal: closedSignal(dialog) });
      await watchJobs();
    },
  });
}
