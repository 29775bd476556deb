// @ts-check
// Phases as people read them: touching spans of one label are one stretch, whoever gave each part.

/**
 * @typedef {{ start_s: number, end_s: number, label: string, source: string,
 *   confidence: number | null, is_accepted: boolean, is_open: boolean }} Span
 * @typedef {Span & { parts: Span[] }} Stretch
 */

/** A time this close before an edge is at the edge, since players round times. */
const ROUNDING_S = 0.002;

/**
 * A stretch counts as the model's if any part is. Only a split parts two spans that are alike.
 * @param {Span[]} spans
 * @returns {Stretch[]}
 */
export function stretchesOf(spans) {
  /** @type {Stretch[]} */
  const stretches = [];
  for (const span of spans) {
    const last = stretches.findLast((each) => !each.is_open);
    const part = last?.parts.at(-1);
    const touches = !span.is_open && part?.end_s === span.start_s && part.label === span.label;
    if (!last || !touches || (part.source === span.source && part.is_accepted === span.is_accepted))
      stretches.push({ ...span, parts: [span] });
    else {
      const guess = span.source === "model" ? span : {};
      Object.assign(last, guess, { start_s: last.start_s, end_s: span.end_s });
      last.parts.push(span);
    }
  }
  return stretches;
}

/**
 * The phase that has begun by a time, and that the next mark will end.
 * @param {Span[]} spans
 * @param {number} time_s
 */
export function runningAt(spans, time_s) {
  const span = spans.findLast(
    ({ start_s, source }) => source === "person" && start_s <= time_s + ROUNDING_S,
  );
  return span?.is_open ? span : undefined;
}

/**
 * @param {Stretch[]} stretches
 * @param {number} time_s
 */
export const stretchAt = (stretches, time_s) =>
  stretches.find(
    ({ start_s, end_s, is_open }) =>
      !is_open && start_s <= time_s + ROUNDING_S && time_s + ROUNDING_S < end_s,
  );
