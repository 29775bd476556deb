// @ts-check
// The boxes that hide parts of the picture: outlined over the player, and listed to be changed.

import { api, send } from "../parts/api.js";
import { button, fill, h, openForm } from "../parts/dom.js";
import { clamp, stretch } from "../parts/format.js";

/**
 * @typedef {{left: number, top: number, right: number, bottom: number}} Edges
 * @typedef {Edges & {id: string, kind: "text" | "inset" | "drawn", start_s: number,
 *   end_s: number, hides: boolean, author: string}} Box
 * @typedef {import("./case_state.js").OpenCase} CaseState
 * @typedef {CaseState & {player: import("../parts/player.js").Player}} OpenCase
 */

const KINDS = { text: "Text", inset: "Room camera", drawn: "Drawn" };
const POLL_MS = 3000; // clips and viewers lead to closer looks, which find more
const SMALLEST = 0.005; // of the picture; less is a click

/**
 * Adds the boxes to the Privacy tab. They are outlined on the picture while that tab is open.
 * @param {HTMLElement} panel
 * @param {OpenCase} open
 * @param {AbortSignal} signal
 */
export function withBoxes(panel, open, signal) {
  const { player } = open;
  const path = `cases/${open.case.id}/boxes`;
  /** @type {Box[]} */
  let boxes = [];
  let isSurveyed = true;
  let shown = "";
  const outlines = h("div");
  const layer = h("div.box-layer", { hidden: true }, outlines);
  const list = h("ol.note-list", { "aria-label": "Boxes at this moment" });
  const draw = button("Draw a box", () => setDrawing(!layer.classList.contains("drawing")));

  /** @param {boolean} isDrawing */
  function setDrawing(isDrawing) {
    layer.classList.toggle("drawing", isDrawing);
    draw.ariaPressed = String(isDrawing);
    if (isDrawing) player.video.pause();
  }

  async function reload() {
    ({ boxes, is_surveyed: isSurveyed } = await api(path, { signal }));
    show();
  }

  function show() {
    const now = boxes.filter((box) => box.start_s <= player.time_s && player.time_s < box.end_s);
    const next = boxes.find((box) => box.start_s > player.time_s + 0.01);
    const state = JSON.stringify([now, next, isSurveyed]);
    if (state === shown) return;
    shown = state;
    const frames = now.map((box) => outline(box, box.hides ? "" : ".away"));
    fill(outlines, frames);
    fill(
      list,
      !isSurveyed && h("li.callout", "This case has not been looked at for insets and text yet."),
      now.map((box, at) => row(box, frames[at])),
      isSurveyed && !now.length && h("li.muted", "No box at this moment."),
      next &&
        h(
          "li",
          button("Go to the next box", () => player.seek(next.start_s)),
        ),
    );
  }

  /**
   * @param {Box} box
   * @param {HTMLElement} frame
   */
  function row(box, frame) {
    const set = (/** @type {boolean} */ hides) =>
      send("PATCH", `${path}/${box.id}`, { hides }).finally(reload);
    const point = () => frame.classList.add("pointed");
    const leave = () => frame.classList.remove("pointed");
    const takeAway = () =>
      openForm(
        "Take this box away?",
        h("p", `Viewers and exports will show what is under it, ${stretch(box)}.`),
        { action: "Show it", look: "danger", onsubmit: () => set(false) },
      );
    const change = box.hides ? button("Take away", takeAway) : button("Put back", () => set(true));
    change.onfocus = point;
    change.onblur = leave;
    return h(
      "li",
      { onpointerenter: point, onpointerleave: leave },
      h(
        "span.grow",
        h("span.time", stretch(box)),
        " ",
        h("span.muted", KINDS[box.kind], h("span.signature", box.author)),
      ),
      change,
    );
  }

  dragOutBoxes(layer, (edges) => {
    setDrawing(false);
    return send("POST", path, { ...edges, ...open.meant }).then(reload);
  });
  const fit = () => fitToPicture(layer, player.element, open.case.recording);
  const resizing = new ResizeObserver(fit);
  resizing.observe(player.element);
  const opening = new MutationObserver(() => {
    layer.hidden = panel.hidden;
    if (panel.hidden) setDrawing(false);
    else reload();
  });
  opening.observe(panel, { attributeFilter: ["hidden"] });
  const polling = setInterval(() => panel.hidden || reload().catch(() => {}), POLL_MS);
  signal.addEventListener("abort", () => {
    clearInterval(polling);
    resizing.disconnect();
    opening.disconnect();
  });
  player.on("time", show);
  player.element.append(layer);
  panel.hidden = true; // so that the tabs' first choice is seen as a change
  panel.append(
    h(
      "p.muted",
      "Text in the picture is black for viewers and in exports. To hide more, draw a box: ",
      "it lasts for the marked stretch, or else for the whole case.",
    ),
    draw,
    list,
  );
  return panel;
}

/**
 * @param {Edges} edges
 * @param {string} look
 * @returns {HTMLElement}
 */
function outline({ left, top, right, bottom }, look = "") {
  const sizes = Object.entries({ left, top, width: right - left, height: bottom - top });
  const style = Object.fromEntries(sizes.map(([name, share]) => [name, `${100 * share}%`]));
  return h(`div.box${look}`, { style });
}

/**
 * The video is as large as fits the screen, so the layer is too.
 * @param {HTMLElement} layer
 * @param {HTMLElement} screen
 * @param {{width: number, height: number}} picture
 */
function fitToPicture(layer, screen, { width, height }) {
  const scale = Math.min(screen.clientWidth / width, screen.clientHeight / height);
  layer.style.width = `${width * scale}px`;
  layer.style.height = `${height * scale}px`;
}

/**
 * @param {HTMLElement} layer
 * @param {(edges: Edges) => unknown} ondrawn
 */
function dragOutBoxes(layer, ondrawn) {
  const pointOf = (/** @type {PointerEvent} */ event) => {
    const { x, y, width, height } = layer.getBoundingClientRect();
    return [clamp((event.clientX - x) / width, 0, 1), clamp((event.clientY - y) / height, 0, 1)];
  };
  layer.onclick = (event) => event.stopPropagation(); // or the player would start
  layer.onpointerdown = (down) => {
    const [x, y] = pointOf(down);
    const draft = layer.appendChild(h("div"));
    const edgesTo = (/** @type {PointerEvent} */ event) => {
      const [toX, toY] = pointOf(event);
      const [left, right] = [Math.min(x, toX), Math.max(x, toX)];
      return { left, right, top: Math.min(y, toY), bottom: Math.max(y, toY) };
    };
    layer.setPointerCapture(down.pointerId);
    layer.onpointermove = (event) => fill(draft, outline(edgesTo(event)));
    layer.onpointerup = (event) => {
      const edges = edgesTo(event);
      if (Math.min(edges.right - edges.left, edges.bottom - edges.top) >= SMALLEST) ondrawn(edges);
    };
    layer.onlostpointercapture = () => {
      layer.onpointermove = layer.onpointerup = null;
      draft.remove();
    };
  };
}
