// The notes pinned to a case.

import { signature } from "../parts/authors.js";
import { button, fill, h, iconButton, openForm } from "../parts/dom.js";
import { clock, rounded } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { isOwner } from "../parts/library.js";
import { askNote } from "./note_text.js";

export function notesPanel(open, signal) {
  const list = h("ol.note-list");
  open.on("case", () =>
    fill(
      list,
      open.case.notes.map((note) => noteRow(open, note)),
      !open.case.notes.length && h("li.muted", "No notes yet."),
    ),
  );

  function pin() {
    const time_s = rounded(open.player.time_s);
    open.player.video.pause();
    askNote({ time_s }, (words) =>
      open.change("POST", `cases/${open.case.id}/notes`, { time_s, ...words }),
    );
  }
  if (isOwner()) bindKeys("Notes", [[["n"], "Pin a note to this moment", pin]], signal);
  return h(
    "section.panel",
    isOwner() && button("Pin a note here", pin, { icon: "note", key: "N" }),
    list,
  );
}

function noteRow(open, note) {
  const { id, time_s, text, shared } = note;
  const remove = () =>
    openForm("Delete this note?", h("p", text), {
      action: "Delete",
      look: "danger",
      onsubmit: () => open.change("DELETE", `notes/${id}`),
    });
  return h(
    "li",
    h(
      "button.grow",
      { onclick: () => open.player.seek(time_s) },
      h("span.time.muted", clock(time_s)),
      h("span", text, h("span.signature", signature(note))),
    ),
    isOwner() && [
      iconButton("edit", "Edit the note", () =>
        askNote(note, (words) => open.change("PATCH", `notes/${id}`, words)),
      ),
      iconButton(
        "people",
        "Shown to read-only viewers",
        () => open.change("PATCH", `notes/${id}`, { shared: !shared }),
        { "aria-pressed": String(shared) },
      ),
      iconButton("trash", "Delete the note", remove),
    ],
  );
}
