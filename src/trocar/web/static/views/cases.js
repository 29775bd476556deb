// The library: every case, with filters.

import { api, apiUrl, asProblem, linkTo, remember, send } from "../parts/api.js";
import {
  acceptDrops,
  button,
  fill,
  h,
  iconButton,
  latestOnly,
  openForm,
  searchBox,
  select,
} from "../parts/dom.js";
import { capitalised, clock, count } from "../parts/format.js";
import { isFinished, isNews, jobRow, jobs, onJobs, putAway, startJob } from "../parts/jobs.js";
import {
  announceChange,
  colourOf,
  fieldFilters,
  isAdmin,
  isOwner,
  labellingChip,
  labellingSelect,
  legend,
  library,
  libraryEvents,
  picture,
  ribbon,
} from "../parts/library.js";
import { unfolder } from "../parts/unfolder.js";
import { showAdding } from "./adding.js";
import { importLabels } from "./importing.js";
import { showPhaseNames } from "./phase_names.js";
import { importTheatreList } from "./theatre_list.js";

const PAGE = 48;
const ADDING = ["add", "demo"];
let listedBefore = 0; // as many are listed on a return, so that it can be scrolled to its place

export async function showCases(root, { params, signal }) {
  const filter = {
    text: params.get("text"),
    labelling: params.get("labelling"),
    field: params.getAll("field"),
    sort: params.get("sort"),
    descending: params.has("descending"),
  };
  const grid = h("div.case-grid");
  const total = h("span.muted");
  const more = h("div.more");
  const indexing = h("div.stack");
  const tools = h("div.toolbar");
  const key = h("div.row.wraps");
  const nothing = h("div");
  let [wanted, listed] = [Math.max(listedBefore, PAGE), 0];

  /** A card that is as it was stays, so that work in the background swallows no click on it. */
  const drawn = [];
  function drawCards(cases, offset = 0) {
    for (const [at, case_] of cases.entries()) {
      const look = JSON.stringify([case_, case_.phases.map(({ label }) => colourOf(label))]);
      const old = grid.children[offset + at];
      if (!old) grid.append(card(case_));
      else if (look !== drawn[offset + at]) old.replaceWith(card(case_));
      drawn[offset + at] = look;
    }
    while (grid.children.length > offset + cases.length) grid.lastChild.remove();
  }

  async function list(offset, signal) {
    const page = await api("cases", {
      query: { ...filter, offset, limit: wanted - offset },
      signal,
    }).catch(asProblem);
    if (page.problem) {
      if (!offset) drawCards([]);
      total.textContent = "";
      return fill(nothing, h("div.empty", h("p.problem", page.problem), button("Try again", load)));
    }
    drawCards(page.cases, offset);
    listed = listedBefore = offset + page.cases.length;
    more.hidden = listed >= page.total;
    total.textContent =
      page.total === library.case_count
        ? count(page.total, "case")
        : `${page.total.toLocaleString("en")} of ${count(library.case_count, "case")}`;
    fill(
      nothing,
      !page.total &&
        (library.case_count ? h("div.empty", h("p", "No case fits these filters.")) : welcome()),
    );
  }
  const load = latestOnly(signal, (signal) => list(listed, signal));
  const reload = () => {
    listed = 0;
    return load();
  };
  const change = (changes) => {
    remember("library", Object.assign(filter, changes));
    wanted = PAGE;
    return reload();
  };

  function drawTools() {
    const sorts = [
      ["", "By name"],
      ["duration", "By duration"],
      ...(isOwner() ? [["added", "By order added"]] : []),
      ...library.fields.map(({ name }) => [`field:${name}`, `By ${name}`]),
    ];
    const direction = iconButton(filter.descending ? "down" : "up", "Reverse the order", () => {
      change({ descending: !filter.descending });
      drawTools().lastChild.lastChild.focus();
    });
    tools.hidden = !library.case_count;
    fill(
      key,
      legend(),
      isOwner() &&
        library.phases.length > 0 &&
        button("Rename phases", showPhaseNames, { icon: "edit", look: "quiet.minor" }),
    );
    return fill(
      tools,
      searchBox("Find a case", filter.text, (text) => change({ text })),
      fieldFilters(filter.field, change),
      labellingSelect(filter.labelling, (labelling) => change({ labelling })),
      h("span.grow"),
      h(
        "div.row.folds",
        select("Sort", sorts, filter.sort, (sort) => change({ sort })),
        direction,
      ),
    );
  }

  const actions = h("div.row.wraps.library-actions");
  function drawActions() {
    fill(
      actions,
      isOwner() &&
        library.case_count > 0 && [
          unfolder("More actions", "more", false),
          h(
            "div.row.wraps.folds",
            isAdmin() &&
              library.is_drawn &&
              button("Remove the demo", removeDemo, { look: "quiet" }),
            button("Import a theatre list", importTheatreList, { look: "quiet" }),
            button("Import labels", importLabels, { look: "quiet" }),
            library.phases.length > 0 &&
              h("a.button.quiet", { href: apiUrl("labels"), download: "" }, "Export labels"),
          ),
          button("Add recordings", () => showAdding(), { icon: "add", look: "primary" }),
        ],
    );
  }

  root.classList.add("page");
  fill(
    root,
    h("header.page-head", h("h1", "Library"), total, h("span.grow"), actions),
    indexing,
    tools,
    key,
    grid,
    more,
    nothing,
  );
  drawTools();
  drawActions();
  if (isOwner()) acceptDrops(root, showAdding);
  libraryEvents.addEventListener(
    "change",
    () => {
      if (!tools.contains(document.activeElement)) drawTools();
      drawActions();
      reload();
    },
    { signal },
  );
  let followed;
  onJobs(() => {
    const last = jobs.findLast(({ kind, state }) => ADDING.includes(kind) && state !== "waiting");
    const job = last && (!isFinished(last) || isNews(last)) ? last : null;
    const canClose = job && isFinished(job) && job.state !== "cut_off";
    if (followed === (followed = `${job?.id} ${canClose}`)) return;
    fill(
      indexing,
      job &&
        h(
          "div.card.row.adding",
          jobRow(job.id, signal),
          canClose && iconButton("close", "Put this away", () => putAway(job)),
        ),
    );
  }, signal);
  await load();
  const scrolling = new IntersectionObserver(
    ([{ isIntersecting }]) => {
      if (!isIntersecting || !listed) return;
      wanted = listed + PAGE;
      load();
    },
    { root, rootMargin: "600px" },
  );
  scrolling.observe(more);
  signal.addEventListener("abort", () => scrolling.disconnect());
}

function card(case_) {
  const fields = Object.entries(case_.fields);
  return h(
    "a.case-card",
    { href: linkTo(`case/${case_.id}`) },
    picture(
      case_,
      null,
      h("span.badge", clock(case_.duration_s)),
      case_.is_withheld && h("span.badge.left", "Hidden from viewers"),
    ),
    ribbon(case_),
    h("div.row", h("strong.grow.clipped", { title: case_.case }, case_.case), labellingChip(case_)),
    fields.length > 0 &&
      h(
        "div.muted.clipped",
        { title: fields.map(([name, value]) => `${capitalised(name)}: ${value}`).join("\n") },
        fields.map(([, value]) => value).join(" · "),
      ),
  );
}

function welcome() {
  if (!isOwner()) return h("div.empty", h("p", "Nothing has been shared yet."));
  const step = (title, text) => h("li", h("strong", title), h("span.muted", text));
  return h(
    "div.empty",
    h("h2", "Start by adding recordings"),
    h(
      "p",
      "Drop video files anywhere on this page. No picture leaves the computer that Trocar runs on.",
    ),
    button("Add recordings", () => showAdding(), { icon: "add", look: "primary" }),
    h(
      "ol.steps",
      step("Add", "Each operation can be searched as soon as it is indexed."),
      step("Label a few", "Press a number key where each phase begins."),
      step("Train", "Trocar labels the rest, and shows where it is unsure."),
    ),
    h(
      "div.row.wraps.centred",
      h("span.muted", "No footage at hand?"),
      button("Try drawn operations", () => startJob("demo")),
      isAdmin() && h("a.button.quiet", { href: linkTo("admin/backup") }, "Restore a backup"),
    ),
  );
}

async function removeDemo() {
  const { cases } = await api("cases", { query: { field: "footage=drawn" } });
  openForm(
    "Remove the demo?",
    h("p", `This erases ${count(cases.length, "drawn case")}, with any labels and notes on them.`),
    {
      action: "Remove",
      look: "danger",
      async onsubmit() {
        for (const { id } of cases) await send("DELETE", `cases/${id}?with_labels=true`);
        await announceChange();
      },
    },
  );
}
