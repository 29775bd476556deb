// Adding recordings, by upload or from the server's folders, and importing label files.

import { api, Refusal, upload } from "../parts/api.js";
import {
  acceptDrops,
  button,
  checkbox,
  chooseFiles,
  fill,
  h,
  icon,
  iconButton,
  openDialog,
  openForm,
  said,
} from "../parts/dom.js";
import { count, size } from "../parts/format.js";
import { closedSignal, startJob } from "../parts/jobs.js";
import { announceChange, library } from "../parts/library.js";

const UNREADABLE = 422;
const MOST_ENTRIES = 2000;

export function showAdding(dropped = []) {
  const files = [];
  const places = new Map();
  let beside; // the first upload, whose folder the others share
  const chosen = h("ul.entries");
  const browser = h("div");
  const progress = h("progress", { hidden: true });
  const caseName = h("input", {
    placeholder: "Name of the case",
    "aria-label": "Name of the case",
    hidden: true,
  });
  const asOne = checkbox("These are the parts of one operation", false, (isOn) => {
    caseName.hidden = !(caseName.required = isOn);
  });

  const rate = h("input", {
    type: "number",
    min: 0.01,
    step: "any",
    placeholder: "Frames a second",
    "aria-label": "Frames a second",
    hidden: true,
  });
  const asFrames = checkbox("These are folders of frames", false, (isOn) => {
    rate.hidden = !(rate.required = isOn);
  });

  function take(more) {
    files.push(...more);
    fill(
      chosen,
      files.map((file) =>
        h(
          "li",
          icon("file"),
          h("span.grow.clipped", file.name),
          h("span.muted", size(file.size)),
          iconButton("close", `Leave out ${file.name}`, () => {
            files.splice(files.indexOf(file), 1);
            take([]);
          }),
        ),
      ),
    );
  }

  async function browse(trail) {
    const { entries } = await api("folders", { query: trail.at(-1)?.place });
    fill(
      browser,
      h("h3", "Or from a folder"),
      trail.length > 0 &&
        button(trail.map((entry) => entry.name).join(" / "), () => browse(trail.slice(0, -1)), {
          icon: "back",
          look: "quiet",
        }),
      h(
        "ul.entries",
        entries.map((entry) => {
          const key = JSON.stringify(entry.place);
          const isFolder = entry.size_bytes == null;
          return h(
            "li",
            checkbox(
              [icon(isFolder ? "folder" : "file"), h("span.clipped", entry.name)],
              places.has(key),
              (isOn) => (isOn ? places.set(key, entry.place) : places.delete(key)),
            ),
            isFolder
              ? iconButton("frameOn", `Open ${entry.name}`, () => browse([...trail, entry]))
              : h("span.muted", size(entry.size_bytes)),
          );
        }),
      ),
      entries.length >= MOST_ENTRIES &&
        h("p.muted", "Only the first are listed. To add them all, go back and tick the folder."),
      !trail.length &&
        entries.length < 2 &&
        h(
          "p.muted",
          "To add recordings where they lie, name their folder at the start: ",
          h("code", "trocar serve FOLDER"),
        ),
    );
  }

  async function add() {
    if (!files.length && !places.size) throw new Refusal("Choose some recordings first.");
    const tooLarge = files.find((file) => file.size > library.upload_limit_bytes);
    if (tooLarge)
      throw new Refusal(
        `${tooLarge.name} is over the limit of ${size(library.upload_limit_bytes)}.`,
      );
    const isOneCase = !caseName.hidden;
    Object.assign(progress, {
      hidden: !files.length,
      max: files.reduce((sum, file) => sum + file.size, 1),
      value: 0,
    });
    const refusals = [];
    for (const file of [...files]) {
      if (!files.includes(file)) continue; // it has been left out meanwhile
      const sent = progress.value;
      const onprogress = (bytes) => (progress.value = sent + bytes);
      try {
        const place = await upload("uploads", file, { query: { beside }, signal, onprogress });
        beside ??= place.path;
        places.set(JSON.stringify(place), place);
        if (files.includes(file)) files.splice(files.indexOf(file), 1);
        take([]);
      } catch (error) {
        if (error.status !== UNREADABLE) throw error;
        refusals.push(error.message);
      }
    }
    progress.hidden = true;
    // One bad file holds up no others, unless it is a part of their operation.
    if (places.size && !(isOneCase && refusals.length)) {
      await startJob("add", {
        places: [...places.values()],
        case: isOneCase ? caseName.value : null,
        fps: rate.hidden ? null : rate.valueAsNumber,
      });
      places.clear();
    }
    if (refusals.length) throw new Refusal(refusals.join(". "));
  }

  const zone = h(
    "div.drop-zone",
    icon("upload"),
    h("span", "Drop recordings here, or"),
    button("Choose files", () => chooseFiles(take, { multiple: true })),
    h(
      "span.muted",
      `Up to ${size(library.upload_limit_bytes)} each. They are copied into the library's folder.`,
    ),
  );
  const dialog = openForm(
    "Add recordings",
    [zone, chosen, browser, h("div.row", asOne, caseName), h("div.row", asFrames, rate), progress],
    { action: "Add", onsubmit: add },
  );
  const signal = closedSignal(dialog);
  acceptDrops(dialog, take);
  take(dropped);
  browse([]);
}

export function importLabels() {
  chooseFiles(
    async (files) => {
      const report = h("div.stack");
      openDialog("Import labels", report);
      for (const file of files) {
        const { cases, notes, failures } = await api("labels", {
          method: "POST",
          query: { name: file.name },
          body: file,
        }).catch((error) => ({ cases: [], notes: [], failures: [error.message] }));
        report.append(
          h(
            "div.lines",
            h("strong", file.name),
            cases.length > 0 &&
              h(
                "span",
                `Labelled ${cases.length > 3 ? count(cases.length, "case") : cases.join(", ")}.`,
              ),
            notes.map((note) => h("span.muted", said(note))),
            failures.map((failure) => h("span.problem", said(failure))),
            failures.some((failure) => failure.includes(" --")) &&
              h(
                "span.muted",
                "Here, a file goes to the case that it is named after. The options are those of ",
                h("code", "trocar labels import"),
                ".",
              ),
          ),
        );
      }
      await announceChange();
    },
    { multiple: true },
  );
}
