// Adding recordings, by upload or from the server's folders.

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
  openForm,
} from "../parts/dom.js";
import { size } from "../parts/format.js";
import { closedSignal, startJob } from "../parts/jobs.js";
import { library } from "../parts/library.js";

const UNREADABLE = 422;
const MOST_ENTRIES = 2000;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
// A GoPro puts the chapter before the recording's number: GH020155 comes before GH010156.
const GOPRO = /(?:G[HXLSP](\d\d)|GOPR)(\d{4})(?!\d)/i;
const sortName = ({ name }) =>
  name.replace(GOPRO, (_, chapter, recording) => `GOPR${recording}-${chapter ?? "00"}`);
const keyOf = (place) => JSON.stringify(place);

export function showAdding(dropped = []) {
  // All that will be added, in order: each has a `file` still to be sent, or a `place`.
  const items = [];
  let beside; // the first upload, whose folder the others share
  const chosen = h("ol.entries", { "aria-label": "Chosen recordings" });
  const browser = h("div");
  const progress = h("progress", { hidden: true });
  const caseName = h("input", {
    placeholder: "Name of the case",
    "aria-label": "Name of the case",
    hidden: true,
  });
  const asOne = checkbox("These are the parts of one operation", false, (isOn) => {
    caseName.hidden = !(caseName.required = isOn);
    showChosen();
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

  const ticks = new Map(); // the folder's checkboxes, by place
  let isSending = false;

  function take(files) {
    const sorted = [...files].sort((a, b) => byName(sortName(a), sortName(b)));
    items.push(...sorted.map((file) => ({ name: file.name, bytes: file.size, file })));
    showChosen();
  }

  function leaveOut(isMeant) {
    items.splice(0, items.length, ...items.filter((item) => !isMeant(item)));
    showChosen();
  }

  function choose(entry, isOn) {
    leaveOut((item) => keyOf(item.place) === keyOf(entry.place));
    if (isOn) items.push({ name: entry.name, bytes: entry.size_bytes, place: entry.place });
    showChosen();
  }

  function mover(item, by, name, words) {
    const from = items.indexOf(item);
    const control = iconButton(name, `Move ${item.name} ${words}`, () => {
      items.splice(from + by, 0, ...items.splice(from, 1));
      showChosen();
      const [earlier, later] = chosen.children[from + by].querySelectorAll("button");
      (by < 0 ? [earlier, later] : [later, earlier]).find((one) => !one.disabled)?.focus();
    });
    control.disabled = isSending || !items[from + by];
    return control;
  }

  function showChosen() {
    const isOneCase = !caseName.hidden;
    fill(
      chosen,
      items.map((item, index) =>
        h(
          "li",
          isOneCase && h("span.muted", `${index + 1}.`),
          icon(item.bytes == null ? "folder" : "file"),
          h("span.grow.clipped", item.name),
          h("span.muted", item.bytes == null ? "all in it, by name" : size(item.bytes)),
          isOneCase && [mover(item, -1, "up", "earlier"), mover(item, 1, "down", "later")],
          iconButton("close", `Leave out ${item.name}`, () => leaveOut((one) => one === item)),
        ),
      ),
    );
    const keys = new Set(items.map((item) => keyOf(item.place)));
    for (const [key, tick] of ticks) tick.checked = keys.has(key);
  }

  function askToErase(entry, trail) {
    openForm(`Erase ${entry.name}?`, h("p", "This upload may be the only copy of the recording."), {
      action: "Erase",
      look: "danger",
      onsubmit: async () => {
        await api("uploads", { method: "DELETE", query: { path: entry.place.path } });
        choose(entry, false);
        await browse(trail.slice(0, 1)); // its folder goes with the last file
      },
    });
  }

  async function browse(trail) {
    const { entries } = await api("folders", { query: trail.at(-1)?.place });
    ticks.clear();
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
          const isFolder = entry.size_bytes == null;
          const tick = checkbox(
            [icon(isFolder ? "folder" : "file"), h("span.clipped", entry.name)],
            items.some((item) => keyOf(item.place) === keyOf(entry.place)),
            (isOn) => choose(entry, isOn),
          );
          ticks.set(keyOf(entry.place), tick.control);
          return h(
            "li",
            tick,
            isFolder
              ? iconButton("frameOn", `Open ${entry.name}`, () => browse([...trail, entry]))
              : h("span.muted", size(entry.size_bytes)),
            entry.is_upload &&
              iconButton("trash", `Erase ${entry.name}`, () => askToErase(entry, trail)),
          );
        }),
      ),
      entries.length >= MOST_ENTRIES &&
        h("p.muted", "Only the first are listed. To add them all, go back and tick the folder."),
      !trail.length &&
        entries.length < 2 &&
        h(
          "p.muted",
          "Choose files above to copy them in. To leave recordings where they lie, ask whoever set up Trocar to offer their folder here.",
        ),
    );
  }

  /** Gives the refusals. A file that is sent stays in the list, and one that is refused leaves. */
  async function sendFiles() {
    const unsent = () => items.filter((item) => !item.place);
    const tooLarge = unsent().find((item) => item.bytes > library.upload_limit_bytes);
    if (tooLarge)
      throw new Refusal(
        `${tooLarge.name} is over the limit of ${size(library.upload_limit_bytes)}.`,
      );
    Object.assign(progress, {
      hidden: !unsent().length,
      max: unsent().reduce((sum, item) => sum + item.bytes, 1),
      value: 0,
    });
    const refusals = [];
    for (let item; (item = unsent()[0]);) {
      const sent = progress.value;
      const onprogress = (bytes) => (progress.value = sent + bytes);
      try {
        item.place = await upload("uploads", item.file, { query: { beside }, signal, onprogress });
        beside ??= item.place.path;
      } catch (error) {
        if (error.status !== UNREADABLE) throw error;
        refusals.push(error.message);
        leaveOut((one) => one === item);
      }
    }
    return refusals;
  }

  async function add() {
    if (!items.length) throw new Refusal("Choose some recordings first.");
    isSending = true;
    showChosen();
    const refusals = await sendFiles().finally(() => {
      isSending = false;
      progress.hidden = true;
      showChosen();
    });
    // One bad file holds up no others, unless it is a part of their operation.
    const isOneCase = !caseName.hidden;
    if (items.length && !(isOneCase && refusals.length)) {
      const added = [...items];
      await startJob("add", {
        places: added.map((item) => item.place),
        case: isOneCase ? caseName.value : null,
        fps: rate.hidden ? null : rate.valueAsNumber,
      });
      leaveOut((item) => added.includes(item));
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
