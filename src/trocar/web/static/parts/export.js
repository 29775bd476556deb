// Exporting a clip, and showing what was hidden in it.

import { apiUrl } from "./api.js";
import { checkbox, fill, h, icon, openDialog, openForm, select } from "./dom.js";
import { capitalised, clock } from "./format.js";
import { closedSignal, jobRow, jobs, onJobs, startJob } from "./jobs.js";
import { bare, lengthOf } from "./spans.js";

const SUMMARIES_S = [15, 30, 60, 120, 300, 600];

const labelOf = ({ track, label }) => (track && track !== "note" ? label : "");

/** Each choice has a `title` and its `moments`. */
export function showExport(choices) {
  let chosen = choices[0];
  let [captions, summary_s] = [false, null];
  const lengths = [["", "In full"], ...SUMMARIES_S.map((s) => [s, `A summary of ${clock(s)}`])];
  openForm(
    "Export a clip",
    [
      choices.map((choice) =>
        h(
          "label.check",
          h("input", {
            type: "radio",
            name: "what",
            checked: choice === chosen,
            onchange: () => (chosen = choice),
          }),
          h("span.grow", choice.title),
          h("span.muted.time", clock(lengthOf(choice.moments))),
        ),
      ),
      h(
        "div.row",
        select("Length", lengths, "", (seconds) => (summary_s = Number(seconds) || null)),
        h("span.grow"),
        checkbox("Captions with the labels", captions, (isOn) => (captions = isOn)),
      ),
      h(
        "p.muted",
        "An MP4 with no sound, name or metadata. Views outside the body become black, and so do text and everything around the picture.",
      ),
    ],
    {
      action: "Export",
      onsubmit: async () => {
        const moments = chosen.moments.map((one) => ({ ...bare(one), label: labelOf(one) }));
        followExport((await startJob("export", { moments, captions, summary_s })).id);
      },
    },
  );
}

export function followExport(id) {
  const outcome = h("div.stack");
  const dialog = openDialog("Your clip", outcome);
  const signal = closedSignal(dialog);
  fill(outcome, jobRow(id, signal));
  onJobs(() => {
    const job = jobs.find((each) => each.id === id);
    if (job?.state !== "done" || dialog.classList.contains("wide")) return;
    dialog.classList.add("wide");
    fill(
      outcome,
      h(
        "ul.plain-list",
        job.notes.map((note) => h("li", capitalised(note))),
      ),
      h(
        "div.sheet",
        { tabIndex: 0 },
        h("img", { src: apiUrl(`exports/${id}/sheet`), alt: "Contact sheet of the clip" }),
      ),
      h(
        "footer",
        h(
          "span.muted.grow",
          "Check the sheet before you show the clip: some text may have been missed.",
        ),
        h(
          "a.button.primary",
          { href: apiUrl(`exports/${id}/video`), download: "" },
          icon("export"),
          "Download the clip",
        ),
      ),
    );
  }, signal);
}
