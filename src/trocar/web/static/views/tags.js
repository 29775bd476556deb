// @ts-check
// Teaching a tag from the marks of a search, and the list of tags with their scores.

import { api, send } from "../parts/api.js";
import { askText, h, iconButton, openForm, toast } from "../parts/dom.js";
import { count } from "../parts/format.js";
import { announceChange } from "../parts/library.js";
import { bare } from "../parts/spans.js";

/**
 * @typedef {{ case_id: string, start_s: number, end_s: number }} Moment
 * @typedef {{ name: string, right: number, wrong: number, cases: number,
 *   estimate: Record<string, number> | null, notes: string[] }} Tag
 */

/** The tag that was last taught, since marks often come in several rounds. */
let lastName = "";

/** @returns {Promise<Tag[]>} */
export const loadTags = async () => (await api("tags")).tags;

/**
 * @param {Moment[]} right
 * @param {Moment[]} wrong
 */
export function askTag(right, wrong) {
  askText("Save the marks as a tag", {
    label: "A new tag, or one to improve",
    value: lastName,
    // @ts-expect-error: a promise will do
    suggestions: loadTags().then((tags) => tags.map(({ name }) => name)),
    extra: h(
      "p.muted",
      `${right.length} right and ${wrong.length} wrong. Trocar then looks for the tag in every case `,
      "of the same procedure. Ten of each, from several cases, are a good start.",
    ),
    action: "Save the tag",
    onsubmit: async (/** @type {string} */ name) => {
      /** @type {Tag} */
      const tag = await send("POST", "tags", {
        name,
        right: right.map(bare),
        wrong: wrong.map(bare),
      });
      lastName = tag.name;
      const score =
        tag.estimate &&
        `On marks kept from it, it scores ${tag.estimate.AP.toFixed(0)} out of 100 for putting right ones first.`;
      toast(`${tag.name} has ${marksOf(tag)}. ${score ?? tag.notes.join(" ")}`);
    },
  });
}

/** @param {Tag[]} tags */
export function tagTable(tags) {
  return (
    tags.length > 0 &&
    h(
      "section.stack.scores",
      h("h3", "Tags"),
      h(
        "p",
        "Tried on the marks of cases kept from it. Ranks is how well it puts right marks above ",
        "wrong ones (AP). Finds is how well it picks the right ones, and only those (F1). ",
        "Expect less in whole cases.",
      ),
      h(
        "table",
        h("thead", h("tr", h("th", "Out of 100"), h("td", "Ranks"), h("td", "Finds"), h("td"))),
        h("tbody", tags.map(tagRow)),
      ),
    )
  );
}

/** @param {Tag} tag */
function tagRow(tag) {
  const remove = () =>
    openForm(`Remove ${tag.name}?`, h("p", `Its ${marksOf(tag)} go, and all that it has found.`), {
      action: "Remove",
      look: "danger",
      onsubmit: async () => {
        await api("tags", { method: "DELETE", query: { name: tag.name } });
        await announceChange();
      },
    });
  return h(
    "tr",
    { title: tag.notes.join(" ") },
    h("th", tag.name, h("div.muted", `${marksOf(tag)} in ${count(tag.cases, "case")}`)),
    ["AP", "F1"].map((name) => h("td", h("strong", tag.estimate?.[name].toFixed(1) ?? "–"))),
    h("td", iconButton("trash", `Remove ${tag.name}`, remove)),
  );
}

/** @param {Tag} tag */
const marksOf = ({ right, wrong }) => `${right} right and ${count(wrong, "wrong mark")}`;
