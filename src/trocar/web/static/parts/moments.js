// Moments of cases: as cards in a grid, and in a player of their own.

import { linkTo } from "./api.js";
import { fill, h } from "./dom.js";
import { stretch } from "./format.js";
import { flipbook, momentLink, swatch } from "./library.js";
import { Player, playButton, timeReadout } from "./player.js";

/** A moment names its case by `case_id`, `case` and `aspect`. */
const caseOf = ({ case_id, aspect, duration_s }) => ({ id: case_id, aspect, duration_s });

export function momentCard(moment, { onplay, badge, tools }) {
  const face = h("button.face", { onclick: onplay }, h("span.spoken", `Play ${moment.case}, `));
  face.append(
    flipbook(
      caseOf(moment),
      moment,
      face,
      h("span.badge", stretch(moment)),
      badge && h("span.badge.left", badge),
    ),
  );
  return h(
    "article.moment",
    face,
    h(
      "div.row",
      h(
        "div.lines.grow",
        h("strong.clipped", { title: moment.case }, moment.case),
        h(
          "span.muted.row",
          moment.phase && [swatch(moment.phase), h("span.clipped", moment.phase)],
        ),
      ),
      tools,
    ),
  );
}

export function markPlaying(grid, card) {
  for (const each of grid.children) each.ariaCurrent = each === card ? "true" : null;
}

/** A player that keeps to one moment at a time. */
export class MomentPane {
  #caption = h("div.row.grow");
  #controls;
  #slider = h("input", { type: "range", step: "any", "aria-label": "Position" });

  constructor(role, signal) {
    const player = (this.player = new Player(signal));
    this.#slider.oninput = () => player.seek(this.#slider.valueAsNumber);
    player.on("time", () => {
      if (!player.loop) Object.assign(this.#slider, { min: 0, max: player.duration_s });
      this.#slider.value = player.time_s;
    });
    this.#controls = h(
      "div.row.pane-controls",
      { inert: true },
      playButton(player),
      timeReadout(player, 1),
      this.#slider,
    );
    this.element = h(
      "section.pane",
      { "aria-label": role },
      h("header.row", h("span.role", role), this.#caption),
      player.element,
      this.#controls,
    );
  }

  show(moment) {
    const { case_id, start_s, end_s } = moment;
    Object.assign(this.#slider, { min: start_s, max: end_s });
    this.player.loop = moment;
    this.#controls.inert = false;
    fill(
      this.#caption,
      h("strong.clipped", moment.case),
      h("span.muted.time.grow", stretch(moment)),
      h("a", { href: `${momentLink(case_id, start_s)}&in=${start_s}&out=${end_s}` }, "Open case"),
      h(
        "a",
        { href: linkTo("search", { case: case_id, start: start_s, end: end_s }) },
        "Find similar",
      ),
    );
    return this.player.open(caseOf(moment), start_s);
  }

  clear(message) {
    fill(this.#caption);
    this.#controls.inert = true;
    this.player.close();
    this.player.fail(message);
  }

  /** A clip or a still. Systems disagree on the type of a file such as `.jfif`, so it is tried. */
  async showFile(file) {
    fill(this.#caption, h("strong.clipped", file.name));
    if (!file.type.startsWith("video/")) {
      const image = h("img", {
        src: URL.createObjectURL(file),
        alt: "The still that is searched for",
      });
      await new Promise((resolve) => (image.onload = image.onerror = resolve));
      URL.revokeObjectURL(image.src);
      if (image.naturalWidth) return this.player.video.replaceWith(image);
    }
    if (file.type.startsWith("image/"))
      return this.player.fail("The browser cannot show this picture.");
    this.#controls.inert = false;
    this.player.openFile(file);
  }
}
