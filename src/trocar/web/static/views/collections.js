// Collections of moments, kept for teaching.

import { api, linkTo, send } from "../parts/api.js";
import { askText, button, checkbox, fill, h, iconButton, openForm, toast } from "../parts/dom.js";
import { showExport } from "../parts/export.js";
import { clock, count, stretch } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { isOwner, picture } from "../parts/library.js";
import { MomentPane, markPlaying, momentCard } from "../parts/moments.js";
import { playerKeys } from "../parts/player.js";
import { allowReordering, grip } from "../parts/reordering.js";
import { bare, lengthOf, middleOf } from "../parts/spans.js";
import { unfolder } from "../parts/unfolder.js";

let lastUsed = "";

/**
 * It opens before the names have come, or what is typed meanwhile would act as shortcuts.
 * `distinct` leaves out hits that the collection has already, though they have shifted since.
 */
export function askCollection(moments, { distinct = false } = {}) {
  askText(`Save ${count(moments.length, "moment")}`, {
    label: "Collection, new or old",
    value: lastUsed,
    suggestions: api("collections").then(({ collections }) => collections.map(({ name }) => name)),
    action: "Save",
    async onsubmit(name) {
      const saved = await send("POST", "collections", {
        name,
        moments: moments.map(bare),
        distinct,
      });
      lastUsed = saved.name;
      toast(`Saved to ${saved.name}. It has ${count(saved.moments.length, "moment")}.`);
    },
  });
}

export async function showCollections(root, { id, signal }) {
  const { collections } = await api("collections", { signal });
  const chosen = collections.find((collection) => String(collection.id) === id);
  if (chosen) return showCollection(root, chosen, signal);
  root.classList.add("page");
  const nothing = isOwner()
    ? "Save a hit, or press T in a case, to start one. A collection exports as one reel."
    : "No collection has been shared yet.";
  fill(
    root,
    h("header.page-head", h("h1", "Collections")),
    id && h("p.callout", "That collection has been deleted, or it is no longer shown to you."),
    h("div.case-grid", collections.map(cover)),
    !collections.length && h("div.empty", h("h2", "Moments for teaching"), h("p", nothing)),
  );
}

const idsOf = ({ moments }) => moments.map(({ id }) => id);
const summary = ({ moments }) => `${count(moments.length, "moment")}, ${clock(lengthOf(moments))}`;

function cover(collection) {
  const [first] = collection.moments;
  return h(
    "a.case-card",
    { href: linkTo(`collections/${collection.id}`) },
    first
      ? picture({ id: first.case_id, aspect: first.aspect }, middleOf(first))
      : h("div.picture"),
    h(
      "div.row",
      h("strong.grow.clipped", collection.name),
      isOwner() && collection.shared && h("span.chip", "Shared"),
    ),
    h("div.muted", summary(collection)),
  );
}

function showCollection(root, collection, signal) {
  const pane = new MomentPane("Playing", signal);
  const grid = h("div.moment-grid");
  const name = h("h1.clipped");
  const total = h("span.muted.time");
  const playAll = h("span.row");
  let [playing, isPlayingAll] = [null, false];
  let [saved, sending] = [collection, Promise.resolve()];

  /** Changes are sent in turn. After the last, the page shows what was saved, even on a failure. */
  function change(changes) {
    const sendIt = async () => (saved = await send("PATCH", `collections/${saved.id}`, changes));
    const own = (sending = sending.then(sendIt, sendIt));
    return own.finally(() => own === sending && draw(saved));
  }
  function move(from, to) {
    const moments = collection.moments
      .toSpliced(from, 1)
      .toSpliced(to, 0, collection.moments[from]);
    draw({ ...collection, moments });
    return change({ order: idsOf({ moments }) });
  }
  function setPlayingAll(isOn) {
    isPlayingAll = isOn;
    const hadFocus = playAll.contains(document.activeElement);
    const toggle = button(
      isOn ? "Stop" : "Play all",
      () => {
        setPlayingAll(!isOn);
        if (isOn) pane.player.video.pause();
        else play(collection.moments[0]);
      },
      { icon: isOn ? "pause" : "play" },
    );
    fill(playAll, toggle);
    if (hadFocus) toggle.focus();
  }
  pane.player.addEventListener("loopend", (event) => {
    if (!isPlayingAll) return;
    event.preventDefault();
    const place = placeOf(playing) + 1;
    grid.children[place]?.scrollIntoView({ block: "nearest" });
    if (collection.moments[place]) return play(collection.moments[place]);
    setPlayingAll(false);
    pane.player.video.pause();
    pane.player.seek(playing.start_s);
  });
  async function play(moment) {
    if (!moment) return;
    playing = moment;
    markPlaying(grid, grid.children[placeOf(moment)]);
    await pane.show(moment);
    pane.player.play();
  }
  const placeOf = (moment) => collection.moments.findIndex(({ id }) => id === moment?.id);
  function draw(latest) {
    const isInOrder = grid.children.length && `${idsOf(latest)}` === `${idsOf(collection)}`;
    collection = latest;
    name.textContent = collection.name;
    total.textContent = summary(collection);
    playAll.hidden = reel.hidden = !collection.moments.length;
    if (isInOrder) return; // a card may have the focus, or be in the middle of a drag
    fill(
      grid,
      collection.moments.map((moment, place) =>
        momentCard(moment, {
          onplay: () => play(moment),
          badge: String(place + 1),
          tools: isOwner() && [
            grip(place, collection.moments.length),
            place > 0 && iconButton("back", "Move earlier", () => move(place, place - 1)),
            iconButton("trash", "Take out of the collection", () =>
              openForm("Take this moment out?", h("p", `${moment.case}, ${stretch(moment)}`), {
                action: "Take out",
                look: "danger",
                onsubmit: () => change({ without: [moment.id] }),
              }),
            ),
          ],
        }),
      ),
    );
    if (placeOf(playing) < 0) {
      setPlayingAll(false);
      cue(collection.moments[0]);
    }
    markPlaying(grid, grid.children[placeOf(playing)]);
  }
  function cue(moment) {
    playing = moment;
    if (moment) pane.show(moment);
    else pane.clear("This collection has no moments.");
  }
  const rename = () =>
    askText("Rename the collection", {
      label: "Name",
      value: collection.name,
      action: "Rename",
      onsubmit: (text) => change({ name: text }),
    });
  const remove = () =>
    openForm(`Delete ${collection.name}?`, h("p", "Its cases stay in the library."), {
      action: "Delete",
      look: "danger",
      async onsubmit() {
        await send("DELETE", `collections/${collection.id}`);
        location.hash = "#/collections";
      },
    });
  const exportReel = () =>
    showExport([{ title: "Every moment, joined into one reel", moments: collection.moments }]);
  const reel = button("Export as a reel", exportReel, { icon: "export", look: "primary" });
  bindKeys(
    "Collection",
    [
      ...playerKeys(pane.player),
      [
        ["ArrowUp", "ArrowDown"],
        "Previous, next moment",
        (key) => play(collection.moments[placeOf(playing) + (key === "ArrowDown" ? 1 : -1)]),
      ],
    ],
    signal,
  );

  root.classList.add("search-view");
  fill(
    root,
    h("div.stage.single", pane.element),
    h(
      "div.toolbar.collection-head",
      h("div.row.grow", name, total),
      playAll,
      isOwner() && [
        unfolder("More actions", "more", false),
        h(
          "div.row.folds",
          checkbox("Shown to read-only viewers", collection.shared, (shared) => change({ shared })),
          iconButton("edit", "Rename the collection", rename),
          iconButton("trash", "Delete the collection", remove),
          reel,
        ),
      ],
    ),
    h("div.results", grid),
  );
  draw(collection);
  if (isOwner()) allowReordering(grid, move);
}
