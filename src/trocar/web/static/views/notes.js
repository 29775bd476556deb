// The notes of all cases.

import { api, remember, send } from "../parts/api.js";
import { fill, h, iconButton, latestOnly, searchBox } from "../parts/dom.js";
import { clock, count } from "../parts/format.js";
import { isOwner, momentLink, picture } from "../parts/library.js";
import { askNote } from "./note_text.js";

export async function showNotes(root, { params, signal }) {
  let words = params.get("words") ?? "";
  const list = h("div.rows");
  const total = h("span.muted");
  const load = latestOnly(signal, async (signal) => {
    const answer = await api("notes", { query: { words }, signal });
    const isCut = answer.notes.length < answer.total;
    total.textContent = `${isCut ? `${answer.notes.length} of ` : ""}${count(answer.total, "note")}`;
    const nothing = words
      ? "No note holds these words."
      : isOwner()
        ? "Press N in a case to pin a note, such as “critical view achieved”, to that moment."
        : "No note has been shared yet.";
    fill(list, answer.notes.map(editable), !answer.total && h("div.empty", h("p", nothing)));
  });
  function editable(note) {
    const save = (words) => send("PATCH", `notes/${note.id}`, words).then(load);
    const edit = () => askNote(note, save);
    return h("div.row", row(note), isOwner() && iconButton("edit", "Edit the note", edit));
  }
  root.classList.add("page", "narrow");
  fill(
    root,
    h(
      "header.page-head",
      h("h1", "Notes"),
      total,
      h("span.grow"),
      searchBox("Search the notes", words, (text) => {
        remember("notes", { words: (words = text) });
        load();
      }),
    ),
    list,
  );
  await load();
}

function row({ case_id, case: name, aspect, time_s, text, shared }) {
  const facts = [name, clock(time_s), ...(isOwner() && shared ? ["shared"] : [])];
  return h(
    "a.case-row.grow",
    { href: momentLink(case_id, time_s) },
    picture({ id: case_id, aspect }, time_s),
    h("div.lines.grow", h("strong", text), h("span.muted", facts.join(" · "))),
  );
}
