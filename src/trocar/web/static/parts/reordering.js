// @ts-check
// Ordering the cards of a grid: by dragging, or with the arrow keys on a card's grip.

import { iconButton } from "./dom.js";

const LEAST_DRAG_PX = 6;
const EDGE_PX = 40;
const SCROLL_PX = 10; // each frame, near an edge
/** @type {Record<string, number>} */
const STEPS = {
  ArrowLeft: -1,
  ArrowUp: -1,
  ArrowRight: 1,
  ArrowDown: 1,
  Home: -Infinity,
  End: Infinity,
};

/**
 * A mouse can drag a card by any part, but a finger only by this, or the grid could not scroll.
 * @param {number} place
 * @param {number} count
 */
export function grip(place, count) {
  const label = `Place ${place + 1} of ${count}: drag, or press the arrow keys`;
  const element = iconButton("grip", label, null);
  element.classList.add("grip");
  return element;
}

/**
 * @param {HTMLElement} grid
 * @param {(from: number, to: number) => void} onmove must have redrawn the grid when it returns
 */
export function allowReordering(grid, onmove) {
  /** @param {EventTarget | null} target */
  const placeOf = (target) =>
    [...grid.children].findIndex((card) => target instanceof Node && card.contains(target));
  /** @param {Event} event */
  const isOnGrip = ({ target }) => target instanceof Element && target.closest(".grip");

  grid.addEventListener("keydown", (event) => {
    if (!isOnGrip(event) || !(event.key in STEPS) || event.altKey) return;
    event.preventDefault();
    event.stopPropagation(); // the arrows are also the player's
    const from = placeOf(event.target);
    const to = Math.min(Math.max(from + STEPS[event.key], 0), grid.children.length - 1);
    if (to !== from) onmove(from, to);
    /** @type {HTMLElement} */ (grid.children[to].querySelector(".grip")).focus();
  });
  grid.addEventListener("pointerdown", async (event) => {
    const card = /** @type {HTMLElement} */ (grid.children[placeOf(event.target)]);
    if (!card || event.button || !event.isPrimary) return;
    if (event.pointerType !== "mouse" && !isOnGrip(event)) return;
    const onto = await drag(card, event, (under) => grid.children[placeOf(under)]);
    if (onto && card.isConnected) onmove(placeOf(card), placeOf(onto));
  });
}

/**
 * Has a card follow the pointer, and gives the card that it was dropped on. Escape gives none.
 * @param {HTMLElement} card
 * @param {PointerEvent} start
 * @param {(under: Element | null) => Element | undefined} cardOf
 * @returns {Promise<Element | undefined>}
 */
function drag(card, start, cardOf) {
  const scroller = scrollerOf(card);
  const firstTop = scroller.scrollTop;
  const ended = new AbortController();
  const { signal } = ended;
  let { x, y } = start;
  /** @type {Element | undefined} */
  let onto;

  function follow() {
    card.style.translate = `${x - start.x}px ${y - start.y + scroller.scrollTop - firstTop}px`;
    onto?.classList.remove("drop-here");
    onto = cardOf(document.elementFromPoint(x, y));
    onto?.classList.add("drop-here");
  }
  // Measured now, since the dragged card would itself lengthen what can be scrolled.
  const lastTop = scroller.scrollHeight - scroller.clientHeight;
  function scroll() {
    if (signal.aborted) return;
    const { top, bottom } = scroller.getBoundingClientRect();
    const way = Number(y > bottom - EDGE_PX) - Number(y < top + EDGE_PX);
    scroller.scrollTop = Math.min(scroller.scrollTop + way * SCROLL_PX, lastTop);
    follow();
    requestAnimationFrame(scroll);
  }
  /** @param {PointerEvent} event */
  function move(event) {
    if (event.pointerId !== start.pointerId) return;
    ({ x, y } = event);
    if (card.classList.contains("dragged")) return follow();
    if (Math.hypot(x - start.x, y - start.y) < LEAST_DRAG_PX) return;
    card.classList.add("dragged");
    scroll();
  }
  return new Promise((resolve) => {
    /** @param {Element} [result] */
    function end(result) {
      ended.abort();
      onto?.classList.remove("drop-here");
      card.classList.remove("dragged");
      card.style.translate = "";
      resolve(result);
    }
    addEventListener("pointermove", move, { signal });
    addEventListener("pointerup", () => end(onto), { signal });
    addEventListener("pointercancel", () => end(), { signal });
    addEventListener("keydown", ({ key }) => key === "Escape" && end(), { signal });
  });
}

/**
 * The nearest element around a card that scrolls. Which that is goes by the screen's size.
 * @param {Element} element
 * @returns {Element}
 */
function scrollerOf(element) {
  const parent = element.parentElement;
  if (!parent) return element;
  const scrolls = /auto|scroll/.test(getComputedStyle(parent).overflowY);
  return scrolls && parent.scrollHeight > parent.clientHeight ? parent : scrollerOf(parent);
}
