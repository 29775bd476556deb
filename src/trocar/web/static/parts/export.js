// Exporting a clip, and showing what was hidden in it.

import { apiUrl } from "./api.js";
import { fill, h, icon, openDialog, openForm } from "./dom.js";
import { clock } from "./format.js";
import { closedSignal, jobRow, jobs, onJobs, startJob } from "./jobs.js";

/** Each choice has a `title` and its `moments`. */
export function showExport(choices) {
  let chosen = choices[0];
  const length = ({ moments }) =>
    clock(moments.reduce((sum, each) => sum + each.end_s - each.start_s, 0));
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
          h("span.muted.time", length(choice)),
        ),
      ),
      h(
        "p.muted",
        "An MP4 with no sound, name or metadata. Views outside the body become black, and so does everything around the picture.",
      ),
    ],
    {
      action: "Export",
      onsubmit: async () =>
        followExport((await startJob("export", { moments: chosen.moments })).id),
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
        job.notes.map((note) => h("li", note)),
      ),
      h("img.sheet", { src: apiUrl(`exports/${id}/sheet`), alt: "Contact sheet of the clip" }),
      h(
        "footer",
        h(
          "span.muted.grow",
          "Check the sheet before you show the clip: text inside the picture is not removed.",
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
