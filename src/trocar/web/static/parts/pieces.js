// Plays video that the server converts on demand, a couple of seconds at a time.

import { Refusal, request } from "./api.js";
import { retrying } from "./retrying.js";

const AHEAD_S = 6;
const KEPT_BEHIND_S = 60;
const POLL_MS = 250;

/** Keeps `video` supplied around `timeNow()` until `signal` aborts, through any network drop. */
export async function feedPieces(video, { case_, playback, timeNow, onlost, signal }) {
  const Source = window.MediaSource ?? window.ManagedMediaSource;
  if (!Source?.isTypeSupported(playback.piece_type))
    throw new Refusal("This browser cannot play H.264 video.");
  const source = new Source();
  video.disableRemotePlayback = true;
  video.src = URL.createObjectURL(source);
  await once(source, "sourceopen");
  URL.revokeObjectURL(video.src);
  source.duration = case_.duration_s;
  const buffer = source.addSourceBuffer(playback.piece_type);
  const { piece_s, piece_count } = playback;
  const numberAt = (time_s) => Math.min(Math.floor(time_s / piece_s), piece_count - 1);
  const middleOf = (number) =>
    (number * piece_s + Math.min((number + 1) * piece_s, case_.duration_s)) / 2;
  const appended = new Set();
  let loading = null;
  let wake = () => {};

  /** The first piece that is missing from here to a little ahead. */
  function wanted() {
    const ahead_s = video.paused ? piece_s : AHEAD_S * Math.max(video.playbackRate, 1);
    for (let number = numberAt(timeNow()); number <= numberAt(timeNow() + ahead_s); number++) {
      if (!appended.has(number)) return number;
    }
    return null;
  }
  video.addEventListener(
    "seeking",
    () => {
      if (loading && loading.number !== wanted()) loading.abort();
      wake();
    },
    { signal },
  );
  signal.addEventListener("abort", () => loading?.abort());

  while (!signal.aborted) {
    // The browser may drop what it holds when memory is short.
    for (const number of appended)
      if (!holds(buffer.buffered, middleOf(number))) appended.delete(number);
    const number = wanted();
    if (number === null) {
      const isAtEnd =
        appended.has(piece_count - 1) && numberAt(timeNow() + piece_s) === piece_count - 1;
      if (isAtEnd && source.readyState === "open") source.endOfStream();
      await new Promise((resolve) => setTimeout((wake = resolve), POLL_MS));
      continue;
    }
    loading = Object.assign(new AbortController(), { number });
    const fetchPiece = async (signal) =>
      (await request(`cases/${case_.id}/pieces/${number}`, { signal })).arrayBuffer();
    const bytes = await retrying(fetchPiece, { signal: loading.signal, onlost }).catch((error) =>
      loading.signal.aborted ? null : Promise.reject(error),
    );
    loading = null;
    if (!bytes || signal.aborted) continue;
    const old = numberAt(timeNow() - KEPT_BEHIND_S);
    if ([...appended].some((each) => each < old - 10)) {
      buffer.remove(0, old * piece_s);
      await once(buffer, "updateend");
    }
    buffer.appendBuffer(bytes);
    await once(buffer, "updateend");
    if (!holds(buffer.buffered, middleOf(number)))
      throw new Refusal("This part of the recording cannot be played.");
    appended.add(number);
  }
}

function holds(ranges, time_s) {
  return Array.from(
    ranges,
    (_, at) => ranges.start(at) <= time_s && time_s <= ranges.end(at),
  ).includes(true);
}

const once = (target, type) =>
  new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
