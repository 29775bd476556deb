// Searching by a moment, a clip or a still. Hits play beside the query.

import { api, asProblem, linkTo, Refusal, remember } from "../parts/api.js";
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
import { clamp, count, size } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { fieldFilters, isOwner, library } from "../parts/library.js";
import { MomentPane, markPlaying, momentCard } from "../parts/moments.js";
import { bare } from "../parts/spans.js";
import { askCollection } from "./collections.js";
import { showFind } from "./find.js";
import { Marks, overlap, withRight } from "./search_marks.js";
import { askTag } from "./tags.js";

const PAGE = 24;
const MOST_HITS = 240;

/** A file cannot go in the address, which holds its key here. It lasts until a reload. */
const files = new Map();

/** `kept` holds the marks and filters to carry on with. */
function searchWith([file], kept = {}) {
  const key = String(Date.now());
  files.set(key, file);
  location.hash = linkTo("search", { ...kept, file: key });
}

export async function showSearch(root, { params, signal }) {
  const file = files.get(params.get("file"));
  const isFileLost = params.has("file") && !file;
  const kept = Object.fromEntries([...params.keys()].map((key) => [key, params.getAll(key)]));
  const onfiles = (chosen) => searchWith(chosen, isFileLost ? kept : {});
  acceptDrops(root, onfiles);
  const asked = params.has("case") && {
    case_id: params.get("case"),
    start_s: Number(params.get("start")),
    end_s: Number(params.get("end")),
  };
  if (!file && !asked) return showFind(root, { params, signal }, invitation(onfiles, isFileLost));

  const filter = {
    field: params.getAll("field"),
    phase: params.get("phase"),
    same: params.has("same"),
    each: params.has("each"),
    top: clamp(Math.trunc(params.get("top")) || PAGE, PAGE, MOST_HITS),
  };
  const marks = new Marks(params);
  const query = new MomentPane("Query", signal);
  const result = new MomentPane("Hit", signal);
  const grid = h("div.moment-grid");
  const status = h("span.muted");
  const marking = h("span.row");
  const more = button("More hits", () => change({ top: filter.top + PAGE }), { hidden: true });
  let [hits, playing] = [[], null];
  const placeOfPlaying = () => hits.findIndex((hit) => playing && overlap(hit, playing));

  const search = latestOnly(signal, async (signal) => {
    const options = {
      top: filter.top,
      fields: filter.field,
      phases: filter.phase ? [filter.phase] : [],
      same_case: filter.same,
      per_case: filter.each ? 1 : null,
      right: marks.right.map(bare),
      wrong: marks.wrong.map(bare),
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
    const answer = await call.catch(asProblem);
    if (answer.status === 404 && (await forgetRemoved(signal))) return change();
    const found = answer.hits ?? [];
    hits = withRight(found, answer.right ?? []);
    grid.ariaBusy = false;
    status.textContent = hits.length ? count(hits.length, "hit") : "";
    more.hidden = found.length < filter.top || filter.top >= MOST_HITS;
    fill(
      grid,
      hits.map(card),
      answer.problem
        ? h("p.problem", answer.problem, " ", button("Try again", search))
        : !found.length &&
            h(
              "p.muted",
              answer.notes.join(" ") ||
                "Nothing was found. Loosen the filters, or add more recordings.",
            ),
    );
    markPlaying(grid, grid.children[placeOfPlaying()]);
    drawMarks();
    if (answer.query && !query.player.loop) query.show(answer.query);
  });

  /** Drops the marks on cases that have left the library, and tells whether there were any. */
  async function forgetRemoved(signal) {
    const before = marks.all.length;
    for (const id of new Set(marks.all.map(({ case_id }) => case_id))) {
      const { status } = await api(`cases/${id}`, { signal }).catch(asProblem);
      if (status === 404) marks.forget(({ case_id }) => case_id === id);
    }
    return marks.all.length < before;
  }

  function card(hit, place) {
    const judge = (verdict, name, label) =>
      iconButton(name, label, () => mark(hit, verdict), { key: label[0], "data-verdict": verdict });
    return momentCard(hit, {
      onplay: () => play(hit),
      badge: hit.same_footage ? "Same footage" : hit.is_hit ? String(place + 1) : "Marked earlier",
      tools: [
        judge("right", "check", "Right"),
        judge("wrong", "close", "Wrong"),
        isOwner() && iconButton("bookmark", "Save to a collection", () => save([hit])),
      ],
    });
  }
  const save = (moments) => askCollection(moments, { distinct: true });

  async function play(hit) {
    if (!hit) return;
    playing = hit;
    markPlaying(grid, grid.children[hits.indexOf(hit)]);
    await result.show(hit);
    query.player.seek(query.player.loop?.start_s ?? 0);
    for (const { player } of [result, query]) player.play();
  }

  async function mark(hit, verdict) {
    if (!hit) return;
    marks.toggle(hit, verdict);
    await change();
  }

  function drawMarks() {
    const { right, wrong, all } = marks;
    status.hidden = all.length > 0; // or on a laptop the bar would wrap, and shift every hit
    for (const [place, hit] of hits.entries()) {
      for (const tick of grid.children[place].querySelectorAll("[data-verdict]"))
        tick.setAttribute("aria-pressed", marks.has(hit, tick.dataset.verdict));
    }
    fill(
      marking,
      all.length > 0 && [
        h("span.chip", `Refined by ${right.length} right, ${wrong.length} wrong`),
        iconButton("close", "Forget the marks", () => {
          marks.forget(() => true);
          return change();
        }),
        isOwner() &&
          right.length > 0 &&
          button("Save the right ones", () => save(right), { icon: "bookmark", look: "quiet" }),
        isOwner() && button("Save as a tag", () => askTag(right, wrong)),
      ],
    );
  }

  /** Every change of a filter or a mark passes here, so the address always holds the search. */
  function change(changes) {
    signal.throwIfAborted();
    const source = file
      ? { file: params.get("file") }
      : { case: asked.case_id, start: asked.start_s, end: asked.end_s };
    const { top, ...others } = Object.assign(filter, changes);
    remember("search", { ...source, ...others, top: top > PAGE && top, ...marks.query });
    drawMarks();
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
      [
        ["r", "w"],
        "This hit is right, wrong",
        (key) => mark(playing, key === "r" ? "right" : "wrong"),
      ],
      ...(isOwner()
        ? [[["t"], "Save this hit for teaching", () => playing && save([playing])]]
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
      (phases.length > 1 || filter.phase) &&
        select("Phase", phases, filter.phase, (phase) => change({ phase })),
      fieldFilters(filter.field, change),
      checkbox("One hit a case", filter.each, (each) => change({ each })),
      asked && checkbox("This case too", filter.same, (same) => change({ same })),
      h("span.grow"),
      marking,
      status,
      iconButton("upload", "Search with a clip or a still", () => chooseFiles(onfiles)),
    ),
    h("div.results", grid, more),
  );
  result.clear("Choose a hit to play it here.");
  if (file) query.showFile(file);
  if (file?.size > library.query_limit_bytes)
    throw new Refusal(`A clip to search with is at most ${size(library.query_limit_bytes)}.`);
  await search();
}

function invitation(onfiles, isFileLost) {
  return h(
    "div.empty",
    isFileLost &&
      h(
        "p.callout",
        "Your file was not kept. Choose it again to go on with its marks and filters.",
      ),
    h("h1", "Type a name above, or search by example"),
    h(
      "p.for-keys",
      "Open a case and press ",
      h("kbd", "S"),
      " at any moment, or mark a stretch with ",
      h("kbd", "I"),
      " and ",
      h("kbd", "O"),
      " first.",
    ),
    h("p.for-touch", "Open a case, go to a moment, and tap the magnifying glass above the video."),
    h(
      "div.drop-zone",
      icon("upload"),
      h("span", "Or drop a clip or a still here"),
      button("Choose a file", () => chooseFiles(onfiles)),
      h("span.muted", "It is used for the search and not kept."),
    ),
  );
}
