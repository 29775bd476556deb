// One case: the player, the timeline under it, and the panel beside it.

import { api, keepRemembering, linkBackTo, linkTo, remember } from "../parts/api.js";
import { button, fill, h, icon, iconButton, toast } from "../parts/dom.js";
import { showExport } from "../parts/export.js";
import { clock, rounded } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { isOwner, library, libraryEvents, swatch } from "../parts/library.js";
import { Player, playButton, playerKeys, speedMenu, timeReadout } from "../parts/player.js";
import { copy } from "../parts/shell.js";
import { TimelineView } from "../parts/timeline.js";
import { OUTSIDE_TRACK } from "../parts/timeline_drawing.js";
import { withBoxes } from "./case_boxes.js";
import { detailsPanel } from "./case_details.js";
import { OpenCase } from "./case_state.js";
import { notesPanel } from "./case_notes.js";
import { outsidePanel } from "./case_outside.js";
import { phasesPanel } from "./case_phases.js";
import { presencePanel } from "./case_presence.js";
import { askCollection } from "./collections.js";

export async function showCase(root, { id, params, signal }) {
  const player = new Player(signal);
  const read = (apart) => api(`cases/${id}`, { query: { apart }, signal });
  let isApart = isOwner() && params.get("apart") === "1";
  let case_ = await read(isApart);
  // Whoever is part-way through labelling apart must not be shown the others' labels unasked.
  if (case_.is_drafting && !params.has("apart")) case_ = await read((isApart = true));
  const open = new OpenCase(case_, player, signal, isApart);
  const number = (name) =>
    Number.isFinite(parseFloat(params.get(name))) ? parseFloat(params.get(name)) : null;
  player.open(open.case, number("t") ?? 0);
  open.mark({ in_s: number("in"), out_s: number("out") }, { isFresh: false });

  const timeline = new TimelineView(open.case, player, {
    onmove: (track, time_s, to_s, label) =>
      open.edit({ kind: label ? "edge" : "move", time_s, to_s, label }, track),
    onmarks: (marks) => open.mark(marks),
    signal,
  });
  open.on("case", () => timeline.show(open.case));
  open.on("marks", () => {
    timeline.marks = open.marks;
    timeline.draw();
  });
  libraryEvents.addEventListener("change", () => open.reload(), { signal });
  addEventListener("focus", () => open.reload(), { signal }); // another tab may have edited it
  addEventListener("missing", () => open.reload(), { signal }); // somebody may have removed it
  let tab = params.get("tab");

  const here = () => ({
    t: rounded(player.time_s),
    in: open.marks.in_s,
    out: open.marks.out_s,
    apart: isApart ? 1 : params.get("apart"),
    tab,
  });
  const keepAddress = () => signal.aborted || remember(`case/${id}`, here());
  keepRemembering(`case/${id}`, here, signal);

  const actions = {
    search() {
      keepAddress();
      const { start_s, end_s } = open.moment();
      location.hash = linkTo("search", { case: id, start: start_s, end: end_s });
    },
    export: () =>
      open.case.is_withheld
        ? toast(
            "Nearly all of this case looks like a view outside the body. See its Privacy tab.",
            { isError: true },
          )
        : showExport(exportChoices(open)),
    collect: () => askCollection([{ case_id: id, ...open.moment() }]),
    copyLink: () => {
      keepAddress();
      return copy(location.href);
    },
    markIn: () => open.mark({ in_s: player.time_s }),
    markOut: () => open.mark({ out_s: player.time_s }),
    clearMarks: () => open.mark({ in_s: null, out_s: null }),
    toPhase: (direction) => player.skip(open.stretches, direction),
    fullScreen: () =>
      document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen(),
  };
  bindKeys(
    "Watching",
    [
      ...playerKeys(player),
      [
        ["ArrowUp", "ArrowDown"],
        "Previous, next phase",
        (key) => actions.toPhase(key === "ArrowDown" ? 1 : -1),
      ],
      [["i", "o"], "Mark in, out", (key) => (key === "i" ? actions.markIn() : actions.markOut())],
      [["x"], "Clear the marks", actions.clearMarks],
      [["s"], "Search for moments like this", actions.search],
      [["+", "=", "-"], "Zoom the timeline", (key) => timeline.zoom(key === "-" ? 0.5 : 2)],
      [["f"], "Full screen", actions.fullScreen],
      ...(isOwner()
        ? [
            [["e"], "Export a clip", actions.export],
            [["t"], "Save for teaching", actions.collect],
          ]
        : []),
    ],
    signal,
  );

  player.element.append(overlay(open));
  root.classList.add("case-view");
  fill(
    root,
    heading(open, actions),
    player.element,
    sidePanel(open, signal, tab, (chosen) => {
      tab = chosen === "Phases" ? null : chosen;
      timeline.setJudging(chosen === "Tools");
    }),
    transport(open, timeline, actions),
    timeline.element,
  );
}

function heading(open, actions) {
  const [name, fields] = [h("h1.clipped"), h("span.muted.clipped.grow")];
  open.on("case", () => {
    name.textContent = open.case.case;
    fields.textContent = Object.values(open.case.fields).join(" · ");
  });
  return h(
    "header.case-head",
    h(
      "a.button.quiet.square",
      { href: linkBackTo("library"), "aria-label": "Library" },
      icon("back"),
    ),
    name,
    fields,
    iconButton("link", "Copy a link to this moment", actions.copyLink),
    isOwner() && iconButton("bookmark", "Save for teaching", actions.collect, { key: "T" }),
    h(
      "a.button.quiet",
      { href: linkTo("compare", { case: open.case.id }) },
      icon("compare"),
      "Compare",
    ),
    isOwner() && button("Export", actions.export, { icon: "export", look: "quiet", key: "E" }),
    button("Find similar", actions.search, { icon: "search", look: "primary", key: "S" }),
  );
}

/** Names the phase on the picture, and says why it is black for a viewer. */
function overlay(open) {
  const element = h("div.overlay");
  let shown;
  open.onMove(() => {
    const span = open.running ?? open.spanAt();
    const isOutside = Boolean(open.spanAt(OUTSIDE_TRACK));
    const state = JSON.stringify([span, isOutside]);
    if (state === shown) return;
    shown = state;
    fill(
      element,
      span &&
        h(
          "span.badge",
          swatch(span.label),
          span.label,
          span.source === "model" && h("em", "model"),
          span.is_open && h("em", "no end yet"),
        ),
      isOutside &&
        h(
          "span.badge",
          icon("hidden"),
          isOwner() ? "Out of body: hidden from viewers" : "Hidden: out of body",
        ),
    );
  });
  return element;
}

function transport(open, timeline, actions) {
  const { player } = open;
  const marked = h("span.row");
  open.on("marks", () => {
    const { in_s, out_s } = open.marks;
    const shown = (time_s) => (time_s == null ? "…" : clock(time_s, 1));
    fill(
      marked,
      (in_s ?? out_s) != null && [
        h("span.marked", `${shown(in_s)} – ${shown(out_s)}`),
        iconButton("close", "Clear the marks", actions.clearMarks, { key: "X" }),
      ],
    );
  });
  const sound = iconButton("sound", "Sound", () => (player.video.muted = !player.video.muted));
  player.on("state", () => (sound.ariaPressed = !player.video.muted));
  player.video.addEventListener(
    "loadstart",
    () => (sound.hidden = player.video.src.startsWith("blob:")),
  );
  return h(
    "div.transport",
    h(
      "div.row",
      timeReadout(player, 2),
      h("span.muted.time", `/ ${clock(open.case.duration_s)}`),
      iconButton("markIn", "Mark in", actions.markIn, { key: "I" }),
      iconButton("markOut", "Mark out", actions.markOut, { key: "O" }),
      marked,
    ),
    h(
      "div.row",
      iconButton("previous", "Previous phase", () => actions.toPhase(-1), { key: "↑" }),
      iconButton("frameBack", "One frame back", () => player.step(-1), { key: "," }),
      playButton(player),
      iconButton("frameOn", "One frame on", () => player.step(1), { key: "." }),
      iconButton("next", "Next phase", () => actions.toPhase(1), { key: "↓" }),
    ),
    h(
      "div.row",
      speedMenu(player),
      sound,
      h(
        "span.row.zoom",
        iconButton("minus", "Zoom out", () => timeline.zoom(0.5), { key: "-" }),
        iconButton("add", "Zoom in", () => timeline.zoom(2), { key: "+" }),
      ),
      iconButton("fit", "Show the whole case", () => timeline.zoom(1e-9)),
      document.fullscreenEnabled &&
        iconButton("full", "Full screen", actions.fullScreen, { key: "F" }),
    ),
  );
}

function sidePanel(open, signal, asked, ontab) {
  const tabs = h("div.tabs");
  const panels = {
    Phases: phasesPanel(open, signal),
    ...(!open.isApart && { Tools: presencePanel(open), Notes: notesPanel(open, signal) }),
    ...(isOwner() &&
      !open.isApart && { Privacy: withBoxes(outsidePanel(open, signal), open, signal) }),
    Details: detailsPanel(open),
  };
  function choose(chosen) {
    for (const [name, panel] of Object.entries(panels)) panel.hidden = name !== chosen;
    for (const tab of tabs.children) tab.ariaPressed = tab.textContent === chosen;
    ontab(chosen);
  }
  fill(
    tabs,
    Object.keys(panels).map((name) => h("button", { onclick: () => choose(name) }, name)),
  );
  const isHeldBack = panels.Privacy && open.case.is_withheld && !library.phases.length;
  choose(Object.hasOwn(panels, asked) ? asked : isHeldBack ? "Privacy" : "Phases");
  return h("aside.side", tabs, Object.values(panels));
}

function exportChoices(open) {
  const { id, duration_s } = open.case;
  const span = open.spanAt();
  const choice = (title, stretches) => ({
    title,
    moments: stretches.map(({ start_s, end_s }) => ({ start_s, end_s, case_id: id })),
  });
  return [
    choice(open.marked ? "The marked stretch" : "Around this moment", [open.moment()]),
    span &&
      choice(
        `The phase ${span.label}`,
        open.stretches.filter((each) => each.label === span.label && !each.is_open),
      ),
    choice("The whole case", [{ start_s: 0, end_s: duration_s }]),
  ].filter(Boolean);
}
