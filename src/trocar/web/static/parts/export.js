// Exporting a clip, and showing what was hidden in it.

import { apiUrl } from "./api.js";
import { fill, h, icon, openDialog, openForm } from "./dom.js";
import { capitalised, clock } from "./format.js";
import { closedSignal, jobRow, jobs, onJobs, startJob } from "./jobs.js";
import { bare, lengthOf } from "./spans.js";

/** Each choice has a `title` and its `moments`. */
export function showExport(choices) {
  let chosen = choices[0];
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
        "p.muted",
        "An MP4 with no sound, name or metadata. Views outside the body become black, and so do text and everything around the picture.",
      ),
    ],
    {
      action: "Export",
      onsubmit: async () =>
        followExport((await startJob("export", { moments: chosen.moments.map(bare) })).id),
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
