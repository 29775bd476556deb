// Collections of moments, kept for teaching.

import { api, linkTo, send } from "../parts/api.js";
import { askText, button, checkbox, fill, h, iconButton, openForm, toast } from "../parts/dom.js";
import { showExport } from "../parts/export.js";
import { clock, count, stretch } from "../parts/format.js";
import { bindKeys } from "../parts/keys.js";
import { isOwner, picture } from "../parts/library.js";
import { MomentPane, markPlaying, momentCard } from "../parts/moments.js";
import { playerKeys } from "../parts/player.js";
import { bare, lengthOf, middleOf } from "../parts/spans.js";

let lastUsed = "";

/** It opens before the names have come, or what is typed meanwhile would act as shortcuts. */
export function askCollection(moments) {
  askText(`Save ${count(moments.length, "moment")}`, {
    label: "Collection, new or old",
    value: lastUsed,
    suggestions: api("collections").then(({ collections }) => collections.map(({ name }) => name)),
    action: "Save",
    async onsubmit(name) {
      lastUsed = (await send("POST", "collections", { name, moments: moments.map(bare) })).name;
      toast(`Saved to ${lastUsed}.`);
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
    h("div.case-grid", collections.map(cover)),
    !collections.length && h("div.empty", h("h2", "Moments for teaching"), h("p", nothing)),
  );
}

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
  const total = h("span.muted.grow");
  let playing = collection.moments[0];

  async function change(changes) {
    collection = await send("PATCH", `collections/${collection.id}`, changes);
    draw();
  }
  async function play(moment) {
    if (!moment) return;
    playing = moment;
    markPlaying(grid, grid.children[placeOf(moment)]);
    await pane.show(moment);
    pane.player.play();
  }
  const placeOf = (moment) => collection.moments.findIndex(({ id }) => id === moment?.id);
  function draw() {
    name.textContent = collection.name;
    total.textContent = summary(collection);
    const ids = collection.moments.map(({ id }) => id);
    fill(
      grid,
      collection.moments.map((moment, place) =>
        momentCard(moment, {
          onplay: () => play(moment),
          badge: String(place + 1),
          tools: isOwner() && [
            place > 0 &&
              iconButton("back", "Move earlier", () =>
                change({ order: ids.toSpliced(place - 1, 2, ids[place], ids[place - 1]) }),
              ),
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
    markPlaying(grid, grid.children[placeOf(playing)]);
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
      "div.toolbar",
      name,
      total,
      isOwner() && [
        checkbox("Shown to read-only viewers", collection.shared, (shared) => change({ shared })),
        iconButton("edit", "Rename the collection", rename),
        iconButton("trash", "Delete the collection", remove),
        button("Export as a reel", exportReel, { icon: "export", look: "primary" }),
      ],
    ),
    h("div.results", grid),
  );
  draw();
  if (playing) pane.show(playing);
}
