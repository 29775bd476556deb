// @ts-check
// Importing label files: what would be replaced is shown first, and can be brought back.

import { adviceFor } from "../parts/advice.js";
import { api, Refusal, send } from "../parts/api.js";
import { button, chooseFiles, h, openDialog, openForm } from "../parts/dom.js";
import { count } from "../parts/format.js";
import { announceChange } from "../parts/library.js";
import { askAboutTable } from "./table_question.js";

const MOST_FILES = 500;
const MOST_NAMED = 8;

/**
 * @typedef {object} Replaced A person's labels on one track of one case.
 * @property {string} case_id
 * @property {string} case
 * @property {string} track
 * @property {string} file The file that replaces them.
 * @property {string[]} labels
 * @property {number} revision
 *
 * @typedef {{ cases: string[], notes: string[], failures: string[], codes: string[],
 *   replaced: Replaced[], questions: import("./table_question.js").Question[],
 *   previews: import("./table_question.js").Preview[] }} Report
 * @typedef {import("./table_question.js").Answer} Answer
 */

export function importLabels() {
  chooseFiles(previewThenImport, { multiple: true });
}

/**
 * @param {File[]} files
 * @param {Answer} [answer] What the person has said of these files.
 * @returns {Promise<void>}
 */
async function previewThenImport(files, answer) {
  if (files.length > MOST_FILES)
    throw new Refusal(`Import at most ${MOST_FILES} files at once, not ${files.length}.`);
  async function store() {
    showResult(await post(files, false, answer));
    await announceChange();
  }
  const preview = await post(files, true, answer);
  if (preview.questions.length && !answer) return ask(files, preview.questions);
  if (!preview.replaced.length) return store();
  openForm(
    "Replace these labels?",
    [
      h("p", "Nothing has been imported yet. These labels would be replaced:"),
      preview.replaced.map((one) => h("div.lines", describe(one))),
      preview.failures.map((failure) => h("span.problem", failure)),
    ],
    { action: "Replace", look: "danger", onsubmit: store },
  );
}

/**
 * One answer serves all the tables with the same headings. The other files follow.
 * @param {File[]} files
 * @param {Report["questions"]} questions
 */
function ask(files, questions) {
  const [first] = questions;
  const needsCase = first.code === "no_case_fits" || first.code === "ambiguous_case";
  const alike = (needsCase ? [first] : questions)
    .filter((one) => one.code === first.code && `${one.header}` === `${first.header}`)
    .map((one) => files[one.index]);
  const rest = files.filter((file) => !alike.includes(file));
  return askAboutTable(first, {
    fileCount: alike.length,
    preview: (answer) => post(alike.slice(0, 1), true, answer),
    onanswer: (answer) => previewThenImport(alike, answer),
    onclose: () => rest.length && previewThenImport(rest),
  });
}

/**
 * The files go in one call, so that the server sees when two of them are for one case.
 * @param {File[]} files
 * @param {boolean} isDryRun
 * @param {Answer} [answer]
 * @returns {Promise<Report>}
 */
function post(files, isDryRun, answer) {
  const query = {
    ...answer,
    name: files.map((file) => file.name),
    size: files.map((file) => file.size),
    dry_run: isDryRun,
  };
  return api("labels", { method: "POST", query, body: new Blob(files) });
}

/** @param {Report} report */
function showResult({ cases, notes, failures, codes, replaced }) {
  const labelled = cases.length > 3 ? count(cases.length, "case") : cases.join(", ");
  openDialog(
    "Import labels",
    h(
      "div.stack",
      cases.length > 0 && h("strong", `Labelled ${labelled}.`),
      replaced.map((one) => h("div.row", h("div.lines.grow", describe(one)), bringBack(one))),
      h(
        "div.lines",
        notes.map((note) => h("span.muted", note)),
        failures.map((failure) => h("span.problem", failure)),
        adviceFor(codes).map((advice) => h("span", advice)),
      ),
    ),
  );
}

/** @param {Replaced} one */
function describe({ case: name, track, file, labels }) {
  const more = labels.length > MOST_NAMED ? ` and ${labels.length - MOST_NAMED} more` : "";
  return [
    h("strong", `The ${track} labels of ${name}, replaced by ${file}`),
    h("span.muted", labels.slice(0, MOST_NAMED).join(", ") + more),
  ];
}

/** @param {Replaced} one */
function bringBack({ case_id, revision }) {
  const control = button("Bring them back", async () => {
    await send("POST", `cases/${case_id}/labels/restore`, { revision });
    control.replaceWith(h("span.good", "Brought back"));
    await announceChange();
  });
  return control;
}
