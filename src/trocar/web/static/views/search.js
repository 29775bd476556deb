// Searching by a moment, a clip or a still. Hits play beside the query.

import { api, Refusal, remember } from "../parts/api.js";
import {
  acceptDrops,
  button,
  checkbox,
  chooseFiles,
  fill,
  h,
  icon,
  iconButton,
  latestOnly,
  select,
} from "../parts/dom.js";
import { count, size } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { fieldFilters, isOwner, library } from "../parts/library.js";
import { MomentPane, markPlaying, momentCard } from "../parts/moments.js";
import { bare } from "../parts/spans.js";
import { askCollection } from "./collections.js";
import { showFind } from "./find.js";
import { askTag } from "./tags.js";

const PAGE = 24;
const MOST_HITS = 240;

/** A file cannot go in the address, so it waits here while the view is shown anew. */
let droppedFile = null;

function searchWith([file]) {
  droppedFile = file;
  location.hash = `#/search?file=${Date.now()}`;
}

export async function showSearch(root, { params, signal }) {
  acceptDrops(root, searchWith);
  const file = params.has("file") ? droppedFile : null;
  const asked = params.has("case") && {
    case_id: params.get("case"),
    start_s: Number(params.get("start")),
    end_s: Number(params.get("end")),
  };
  if (!file && !asked) return showFind(root, { params, signal }, invitation());

  const filter = {
    field: params.getAll("field"),
    phase: params.get("phase"),
    same: params.has("same"),
    each: params.has("each"),
  };
  const marks = new Map(); // by `keyOf`: a hit, and whether it is right
  const query = new MomentPane("Query", signal);
  const result = new MomentPane("Hit", signal);
  const grid = h("div.moment-grid");
  const status = h("span.muted");
  const marking = h("span.row");
  const more = button(
    "More hits",
    () => {
      top += PAGE;
      return search();
    },
    { hidden: true },
  );
  let [top, hits, playing] = [PAGE, [], null];
  const keyOf = (hit) => `${hit.case_id} ${hit.start_s}`;
  const placeOfPlaying = () => hits.findIndex((hit) => playing && keyOf(hit) === keyOf(playing));
  const marked = (isRight) =>
    [...marks.values()].filter((mark) => mark.isRight === isRight).map(({ hit }) => hit);

  const search = latestOnly(signal, async (signal) => {
    const options = {
      top,
      fields: filter.field,
      phases: filter.phase ? [filter.phase] : [],
      same_case: filter.same,
      per_case: filter.each ? 1 : null,
      right: marked(true).map(bare),
      wrong: marked(false).map(bare),
    };
    grid.ariaBusy = true;
    status.textContent = "Searching…";
    const call = file
      ? api("search/file", {
          method: "POST",
          query: { name: file.name, options: JSON.stringify(options) },
          body: file,
          signal,
        })
      : api("search", { method: "POST", json: { moment: asked, ...options }, signal });
    const answer = await call.catch((error) => {
      signal.throwIfAborted();
      return { hits: [], problem: error.message, isGone: error.status === 404 };
    });
    if (answer.isGone && (await forgetRemoved(signal))) return refine();
    ({ hits } = answer);
    grid.ariaBusy = false;
    status.textContent = hits.length ? count(hits.length, "hit") : "";
    more.hidden = hits.length < top || top >= MOST_HITS;
    fill(
      grid,
      hits.map(card),
      !hits.length &&
        h(
          answer.problem ? "p.problem" : "p.muted",
          answer.problem ??
            (answer.notes.join(" ") ||
              "Nothing was found. Loosen the filters, or add more recordings."),
        ),
    );
    markPlaying(grid, grid.children[placeOfPlaying()]);
    return answer;
  });

  /** Drops the marks on cases that have left the library, and tells whether there were any. */
  async function forgetRemoved(signal) {
    const before = marks.size;
    for (const [key, { hit }] of marks) {
      await api(`cases/${hit.case_id}`, { signal }).catch((error) => {
        if (error.status === 404) marks.delete(key);
      });
    }
    signal.throwIfAborted();
    return marks.size < before;
  }

  function card(hit, place) {
    const judge = (isRight, name, label) =>
      iconButton(name, label, () => mark(hit, isRight), {
        "aria-pressed": String(marks.get(keyOf(hit))?.isRight === isRight),
        key: label[0],
      });
    return momentCard(hit, {
      onplay: () => play(hit),
      badge: hit.same_footage ? "Same footage" : String(place + 1),
      tools: [
        judge(true, "check", "Right"),
        judge(false, "close", "Wrong"),
        isOwner() && iconButton("bookmark", "Save to a collection", () => askCollection([hit])),
      ],
    });
  }

  async function play(hit) {
    if (!hit) return;
    playing = hit;
    markPlaying(grid, grid.children[hits.indexOf(hit)]);
    await result.show(hit);
    query.player.seek(query.player.loop?.start_s ?? 0);
    for (const { player } of [result, query]) player.play();
  }

  function mark(hit, isRight) {
    if (!hit) return;
    if (marks.get(keyOf(hit))?.isRight === isRight) marks.delete(keyOf(hit));
    else marks.set(keyOf(hit), { hit, isRight });
    return refine();
  }

  function refine() {
    const right = marked(true);
    fill(
      marking,
      marks.size > 0 && [
        h("span.chip", `Refined by ${right.length} right, ${marks.size - right.length} wrong`),
        iconButton("close", "Forget the marks", () => {
          marks.clear();
          return refine();
        }),
        isOwner() &&
          right.length > 0 &&
          button("Save the right ones", () => askCollection(right), {
            icon: "bookmark",
            look: "quiet",
          }),
        isOwner() && button("Save as a tag", () => askTag(right, marked(false))),
      ],
    );
    return search();
  }

  function change(changes) {
    const source = file
      ? { file: params.get("file") }
      : { case: asked.case_id, start: asked.start_s, end: asked.end_s };
    remember("search", { ...source, ...Object.assign(filter, changes) });
    return search();
  }

  function step(by) {
    const at = placeOfPlaying();
    grid.children[at + by]?.scrollIntoView({ block: "nearest" });
    play(hits[at + by]);
  }
  function toggleBoth() {
    const wasPlaying = result.player.isPlaying || query.player.isPlaying;
    for (const { player } of [query, result]) wasPlaying ? player.video.pause() : player.play();
  }
  bindKeys(
    "Searching",
    [
      [
        ["ArrowLeft", "ArrowRight"],
        "Previous, next hit",
        (key) => step(key === "ArrowRight" ? 1 : -1),
      ],
      [[" "], "Play or pause both", toggleBoth],
      [["r", "w"], "This hit is right, wrong", (key) => mark(playing, key === "r")],
      ...(isOwner()
        ? [[["t"], "Save this hit for teaching", () => playing && askCollection([playing])]]
        : []),
    ],
    signal,
  );

  const phases = [["", "Any phase"], ...library.phases.map(({ label }) => [label, label])];
  root.classList.add("search-view");
  fill(
    root,
    h("div.stage", query.element, result.element),
    h(
      "div.toolbar",
      phases.length > 1 && select("Phase", phases, filter.phase, (phase) => change({ phase })),
      fieldFilters(filter.field, change),
      checkbox("One hit a case", filter.each, (each) => change({ each })),
      asked && checkbox("This case too", filter.same, (same) => change({ same })),
      h("span.grow"),
      marking,
      status,
      iconButton("upload", "Search with a clip or a still", () => chooseFiles(searchWith)),
    ),
    h("div.results", grid, more),
  );
  result.player.fail("Choose a hit to play it here.");
  if (file) query.showFile(file);
  if (file?.size > library.query_limit_bytes)
    throw new Refusal(`A clip to search with is at most ${size(library.query_limit_bytes)}.`);
  const answer = await search();
  if (answer.query) query.show(answer.query);
}

function invitation() {
  return h(
    "div.empty",
    h("h1", "Type a name above, or search by example"),
    h(
      "p",
      "Open a case and press ",
      h("kbd", "S"),
      " at any moment, or mark a stretch with ",
      h("kbd", "I"),
      " and ",
      h("kbd", "O"),
      " first.",
    ),
    h(
      "div.drop-zone",
      icon("upload"),
      h("span", "Or drop a clip or a still here"),
      button("Choose a file", () => chooseFiles(searchWith)),
      h("span.muted", "It is used for the search and not kept."),
    ),
  );
}
