// @ts-check
// Finding stretches and notes by name. The hits play above their list.

import { api, remember } from "../parts/api.js";
import { button, fill, h, iconButton, latestOnly, searchBox } from "../parts/dom.js";
import { showExport } from "../parts/export.js";
import { count } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { fieldFilters, isOwner } from "../parts/library.js";
import { MomentPane, markPlaying, momentCard } from "../parts/moments.js";
import { playerKeys } from "../parts/player.js";
import { askCollection } from "./collections.js";

const PAGE = 48;
const MOST_KEPT = 1000; // in a collection or a reel
const TYPING_MS = 150;

/** @typedef {{ case_id: string, start_s: number, end_s: number, label: string, track: string, source: string }} Hit */

/**
 * @param {HTMLElement} root
 * @param {{ params: URLSearchParams, signal: AbortSignal }} view
 * @param {HTMLElement} invitation what shows until a name is typed
 */
export async function showFind(root, { params, signal }, invitation) {
  const filter = { name: params.get("name") ?? "", field: params.getAll("field") };
  const pane = new MomentPane("Hit", signal);
  const stage = h("div.stage.single", pane.element);
  const [grid, notes, actions] = [h("div.moment-grid"), h("div.lines"), h("div.row")];
  const more = button("More hits", () => load(hits.length));
  /** @type {Hit[]} */
  let hits = [];
  let [total, playing, offset, typing] = [0, -1, 0, 0];

  const fetchPage = latestOnly(signal, async (/** @type {AbortSignal} */ signal) => {
    const isAsked = filter.name.trim() !== "";
    const answer = isAsked
      ? await api("find", { query: { ...filter, offset, limit: PAGE }, signal }).catch((error) => {
          signal.throwIfAborted();
          return { hits: [], total: 0, notes: [error.message] };
        })
      : { hits: [], total: 0, notes: [] };
    hits = [...hits.slice(0, offset), ...answer.hits];
    ({ total } = answer);
    fill(grid, hits.map(card));
    const told = answer.notes.length || total || !isAsked ? answer.notes : ["No hits."];
    fill(
      notes,
      told.map((/** @type {string} */ note) => h(total ? "p.muted" : "p.callout", note)),
    );
    invitation.hidden = isAsked;
    stage.hidden = !total;
    more.hidden = hits.length >= total;
    drawActions();
    if (offset) return markPlaying(grid, grid.children[playing]);
    pane.player.video.pause();
    await show(0);
  });

  /** @param {number} from */
  function load(from) {
    offset = from;
    return fetchPage();
  }

  function change() {
    remember("search", filter);
    clearTimeout(typing);
    typing = setTimeout(() => signal.aborted || load(0), TYPING_MS);
  }

  /** @param {number} place */
  async function show(place) {
    if (!hits[place]) return false;
    markPlaying(grid, grid.children[(playing = place)]);
    await pane.show(hits[place]);
    return true;
  }

  /** @param {number} place */
  async function play(place) {
    grid.children[place]?.scrollIntoView({ block: "nearest" });
    if (await show(place)) pane.player.play();
  }

  /** @param {Hit} hit @param {number} place */
  function card(hit, place) {
    return momentCard(
      { ...hit, phase: hit.label },
      {
        onplay: () => play(place),
        badge: hit.track === "note" ? "Note" : hit.source === "model" && "Predicted",
        tools:
          isOwner() && iconButton("bookmark", "Save to a collection", () => askCollection([hit])),
      },
    );
  }

  function drawActions() {
    const which = total > MOST_KEPT ? `the first ${MOST_KEPT.toLocaleString("en")}` : "all";
    /** @returns {Promise<Hit[]>} */
    const kept = async () => (await api("find", { query: filter, signal })).hits;
    const exportReel = async () =>
      showExport([{ title: `One reel of ${which} hits`, moments: await kept() }]);
    fill(
      actions,
      total > 0 && h("span.muted", count(total, "hit")),
      total > 0 &&
        isOwner() && [
          button(`Save ${which}`, async () => askCollection(await kept())),
          button("Export as a reel", exportReel),
        ],
    );
  }

  const box = searchBox("Find a phase, tool, tag or note", filter.name, (/** @type {string} */ name) => {
    filter.name = name;
    change();
  });
  bindKeys(
    "Finding",
    [
      ...playerKeys(pane.player),
      [
        ["ArrowUp", "ArrowDown"],
        "Previous, next hit",
        (/** @type {string} */ key) => play(playing + (key === "ArrowDown" ? 1 : -1)),
      ],
    ],
    signal,
  );
  root.classList.add("search-view", "find-view");
  stage.hidden = more.hidden = true;
  fill(
    root,
    h("div.toolbar", box, fieldFilters(filter.field, change), h("span.grow"), actions),
    stage,
    h("div.results", notes, invitation, grid, more),
  );
  const input = box.querySelector("input");
  input.placeholder = "Phase, tool, tag or note"; // a phone has no room for more
  if (!filter.name) input.focus();
  await load(0);
}
