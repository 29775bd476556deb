// A case's fields and recording.

import { apiUrl, send } from "../parts/api.js";
import { askText, button, fill, h, openForm } from "../parts/dom.js";
import { capitalised, clock } from "../parts/format.js";
import { startJob } from "../parts/jobs.js";
import { isAdmin, isOwner, library, refreshLibrary } from "../parts/library.js";
import { askToRemove } from "./case_removal.js";

export function detailsPanel(open) {
  const panel = h("section.panel");
  open.on("case", () => {
    const { id, fields, duration_s, recording } = open.case;
    const facts = [
      ...Object.entries(fields).map(([name, value]) => [
        capitalised(name),
        [value, h("span.signature", open.case.field_authors[name])],
      ]),
      ["Duration", clock(duration_s)],
      ...(recording
        ? [
            ["Alias", id],
            [
              "Video",
              `${recording.codec}, ${recording.width}×${recording.height}, ${Number(recording.frame_rate.toFixed(2))} frames/s`,
            ],
            ...recording.paths.map((path) => ["File", path]),
          ]
        : []),
    ];
    fill(
      panel,
      h(
        "dl.facts",
        facts.map(([name, value]) => [h("dt", name), h("dd", value)]),
      ),
      recording?.damage.map((line) => h("p.callout", line)),
      isOwner() &&
        h(
          "div.row.wraps",
          button("Edit fields", () => editFields(open), { icon: "edit" }),
          button("Rename case", () => rename(open), { look: "quiet" }),
          h(
            "a.button.quiet",
            { href: apiUrl(`cases/${id}/arrays`), download: "" },
            "Data for research",
          ),
          h("span.grow"),
          recording?.paths.length > 1 &&
            button("Undo the join", () => split(open.case), { icon: "split", look: "quiet" }),
          isAdmin() && button("Remove case", () => askToRemove(open.case), { look: "quiet" }),
        ),
    );
  });
  return panel;
}

function rename(open) {
  askText("Rename the case", {
    label: "Name",
    value: open.case.case,
    extra: h(
      "p.muted",
      "Its files and its links stay, and label files with its old name still find it.",
    ),
    action: "Rename",
    onsubmit: (name) => open.change("PUT", `cases/${open.case.id}/name`, { name }),
  });
}

function editFields(open) {
  const { id, fields } = open.case;
  const names = new Set([
    "procedure",
    "surgeon",
    "date",
    ...library.fields.map(({ name }) => name),
    ...Object.keys(fields),
  ]);
  const inputs = new Map(
    [...names].map((name) => [name, h("input", { value: fields[name] ?? "" })]),
  );
  const other = ["Another field", "Its value"].map((text) =>
    h("input.grow", { placeholder: text, "aria-label": text }),
  );
  openForm(
    "Fields",
    [
      [...inputs].map(([name, input]) => h("label.field", capitalised(name), input)),
      h("div.row", other),
    ],
    {
      action: "Save",
      async onsubmit() {
        // Only what was changed here, so that another tab's change to another field stands.
        const changed = [...inputs]
          .map(([name, input]) => [name, input.value])
          .filter(([name, value]) => value !== (fields[name] ?? ""));
        if (other[1].value) changed.push([other[0].value, other[1].value]);
        await open.change("PATCH", `cases/${id}/fields`, Object.fromEntries(changed));
        await refreshLibrary();
      },
    },
  );
}

function split({ id, case: name }) {
  openForm(
    `Undo the join of ${name}?`,
    [
      h(
        "p",
        "Its parts become separate cases again. Labels, hidden stretches, notes and collected moments stay with their pictures.",
      ),
    ],
    {
      action: "Split",
      async onsubmit() {
        await startJob("split", { case_id: id });
        location.hash = "#/library";
      },
    },
  );
}
