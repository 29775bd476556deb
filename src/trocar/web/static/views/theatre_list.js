// @ts-check
// Importing a theatre list, whose rows give cases their fields. What it would do is shown first.

import { api } from "../parts/api.js";
import { chooseFiles, fill, h, latestOnly, openForm, select, toast } from "../parts/dom.js";
import { capitalised, count } from "../parts/format.js";
import { closedSignal } from "../parts/jobs.js";
import { announceChange } from "../parts/library.js";

const MOST_NAMED = 8;

/**
 * @typedef {{ cases: string[], unpaired: string[], fields: string[], changed: string[],
 *   question: string | null, headings: string[] }} Report
 */

export function importTheatreList() {
  chooseFiles((/** @type {File[]} */ [file]) => previewThenImport(file), {
    accept: ".csv,.tsv,.txt,.xlsx,.xlsm",
  });
}

/** @param {File} file */
async function previewThenImport(file) {
  let column = "";
  /** @type {(isDryRun: boolean, signal?: AbortSignal) => Promise<Report>} */
  const post = (dry_run, signal) => {
    const query = { name: file.name, case_column: column, dry_run };
    return api("fields", { method: "POST", query, body: file, signal });
  };
  const first = await post(true);
  const result = h("div.stack", { role: "status" });
  const choices = [["", "Choose a column"], ...first.headings.map((one) => [one, one])];
  const question = "Which column names the cases?";
  const menu = select(question, choices, "", (/** @type {string} */ heading) => {
    column = heading;
    refresh(); // the choice stands even if it is refused, until another is made
  });
  const dialog = openForm(
    `Import ${file.name}`,
    [first.question && h("label.field", question, menu), result],
    {
      action: "Import",
      async onsubmit() {
        toast(`Gave ${count((await post(false)).cases.length, "case")} their fields.`);
        await announceChange();
      },
    },
  );
  const submit = dialog.querySelector("button.primary");
  /** @param {Report} report */
  function show(report) {
    const hint = "Its cells must be the names of cases in the library.";
    if (!report.question) fill(result, describe(report));
    else fill(result, column ? h("p.problem", report.question) : h("p.muted", hint));
    submit.disabled = !report.cases.length;
  }
  const refresh = latestOnly(closedSignal(dialog), async (/** @type {AbortSignal} */ signal) => {
    submit.disabled = true;
    show(await post(true, signal));
  });
  show(first);
}

/** @param {Report} report */
function describe({ cases, unpaired, fields, changed }) {
  const more = (/** @type {string[]} */ all) =>
    all.length > MOST_NAMED ? [`and ${all.length - MOST_NAMED} more`] : [];
  const some = (/** @type {string[]} */ all) => [...all.slice(0, MOST_NAMED), ...more(all)];
  return [
    h(
      "div.lines",
      h("strong", `Fields for ${count(cases.length, "case")}`),
      h("span.muted", fields.map(capitalised).join(", ")),
    ),
    changed.length > 0 &&
      h(
        "div.lines.callout",
        some(changed.map(capitalised)).map((line) => h("span", line)),
      ),
    unpaired.length > 0 &&
      h(
        "div.lines",
        h("strong", `${count(unpaired.length, "row")} left out, since no case fits`),
        h("span.muted", some(unpaired).join(", ")),
      ),
  ];
}
