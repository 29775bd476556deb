// Stretches of time: anything with a `start_s` and an `end_s`.

export const spanAt = (spans, time_s) =>
  spans.find((span) => span.start_s <= time_s && time_s < span.end_s);

export const middleOf = ({ start_s, end_s }) => (start_s + end_s) / 2;

export const lengthOf = (spans) => spans.reduce((sum, span) => sum + span.end_s - span.start_s, 0);

/** The nearest boundary that can be moved. A phase with no end yet has only its start. */
export const nearestEdge = (spans, time_s) =>
  spans
    .flatMap((span) => (span.is_open ? [span.start_s] : [span.start_s, span.end_s]))
    .sort((a, b) => Math.abs(a - time_s) - Math.abs(b - time_s))[0];

/** A moment as the server takes it. */
export const bare = ({ case_id, start_s, end_s }) => ({ case_id, start_s, end_s });
