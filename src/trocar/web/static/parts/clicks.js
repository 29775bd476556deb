// @ts-check
// A double click is one act. Its second click must not hit what has moved under the pointer.

const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PX = 24;

/** @type {WeakSet<Element>} Controls whose last click is still being carried out. */
const busy = new WeakSet();
/** @type {{ control: Element | null, event: MouseEvent } | undefined} */
let first;
let isTouch = false;

/**
 * Wraps a click's handler, so that its control counts as busy until what it returns has settled.
 * @param {Element} control
 * @param {(event: MouseEvent) => unknown} onclick
 */
export const awaited = (control, onclick) => (/** @type {MouseEvent} */ event) => {
  const outcome = onclick(event);
  if (!(outcome instanceof Promise)) return outcome;
  busy.add(control);
  return outcome.finally(() => busy.delete(control));
};

/** @param {MouseEvent} event */
function isSecond(event) {
  if (!first || !event.detail) return false; // a key pressed it
  // Not every touch screen counts its taps.
  const apart = Math.hypot(event.x - first.event.x, event.y - first.event.y);
  const isSoon = event.timeStamp - first.event.timeStamp < DOUBLE_TAP_MS;
  return event.detail > 1 || (isTouch && isSoon && apart < DOUBLE_TAP_PX);
}

/** @param {MouseEvent} event */
function guard(event) {
  const control = /** @type {Element} */ (event.target).closest("button, a");
  // One that stays, and is ready again, may be clicked as fast as one likes: a frame on, say.
  if (control && isSecond(event) && (control !== first?.control || busy.has(control))) {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else first = { control, event };
}

addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"), true);
addEventListener("click", guard, true);
