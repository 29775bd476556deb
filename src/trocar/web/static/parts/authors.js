// @ts-check
// Who did a piece of work, and when. Viewers are told of neither.

/**
 * @typedef {{ start_s: number, end_s: number, label?: string }} Span
 * @typedef {{ track: string, label: string | null, start_s: number, end_s: number,
 *   author: string }} Authored
 */

/**
 * The people who labelled some of a span, as "editor-1, editor-2". Empty if none is known.
 * @param {{ authors: Authored[] }} case_
 * @param {string} track
 * @param {Span} span
 */
export function authorsOf({ authors }, track, { start_s, end_s, label }) {
  const here = authors.filter(
    (one) => one.track === track && one.start_s < end_s && start_s < one.end_s,
  );
  const named = here.filter((one) => one.label === label);
  const found = named.length ? named : here.filter((one) => one.label == null || label == null);
  return [...new Set(found.map(({ author }) => author).filter(Boolean))].join(", ");
}

/** @param {string} saved_at In UTC, or empty for work from before times were kept. */
export const when = (saved_at) =>
  saved_at && new Date(saved_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {{ author: string, saved_at: string }} work */
export const signature = ({ author, saved_at }) =>
  [author, when(saved_at)].filter(Boolean).join(" · ");
