// @ts-check
// The live board: the phase, the alert and the time left, to be read across a theatre.

import { adviceFor } from "../parts/advice.js";
import { api, send } from "../parts/api.js";
import { button, checkbox, fill, h, openForm, select } from "../parts/dom.js";
import { capitalised } from "../parts/format.js";
import { isOwner, library } from "../parts/library.js";

/**
 * @typedef {{status: string, elapsed_s?: number | null, label?: string | null, confidence?: number,
 *   remaining_s?: number | null, remaining_low_s?: number, remaining_high_s?: number,
 *   alert?: string | null, alert_age_s?: number}} Board
 * @typedef {{procedures: {name: string, phases: string[]}[],
 *   failure: {detail: string, code: string | null} | null}} Setup
 */

const POLL_MS = 1000;
const PATIENCE_MS = 4000;
const STEADY_MS = 10_000; // within a phase, the time left changes no more often than this
const RUNNING = ["starting", "following", "unknown", "lost"];

/** @type {Record<string, [string, string]>} */
const NOTICES = {
  no_source: ["No live source", "Ask whoever set up Trocar to connect the theatre's video."],
  idle: ["No operation", "Nothing is being followed."],
  starting: ["Starting", "Waiting for the first picture."],
  unknown: ["Procedure unknown", "Trocar does not recognise this, so it gives no phase or time."],
  lost: ["No picture", "The source is silent. Trocar will go on when it returns."],
  ended: ["Ended", "The source has no more pictures."],
  failed: ["Stopped", "The source could not be followed."],
  unreachable: ["No connection", "Trocar's server does not answer. This page keeps trying."],
};

/**
 * @param {HTMLElement} root
 * @param {{signal: AbortSignal}} context
 */
export async function showLive(root, { signal }) {
  const [alert, main] = [h("p.live-alert", { role: "alert" }), h("div.live-main")];
  const [elapsed, controls] = [h("span.live-elapsed"), h("span.row")];
  const caution = h("span.muted.grow", "An estimate. Not a medical device, and no guide to care.");
  root.classList.add("live");
  fill(root, alert, main, h("footer", elapsed, caution, controls));
  let drawn = { status: "", label: /** @type {Board["label"]} */ (null), at: 0 };

  /** @param {Board} board */
  function draw(board) {
    const { status, label } = board;
    const age = minutes(board.alert_age_s ?? 0);
    const began = age ? `began ${age} min ago` : "has begun";
    const warning = board.alert ? `${spaced(board.alert)} ${began}` : "";
    if (alert.textContent !== warning) alert.textContent = warning;
    elapsed.textContent = board.elapsed_s == null ? "" : `${minutes(board.elapsed_s)} min so far`;
    const isNew = status !== drawn.status || label !== drawn.label;
    if (status !== drawn.status) fill(controls, buttons(status, root));
    if (!isNew && (!label || performance.now() - drawn.at < STEADY_MS)) return;
    drawn = { status, label, at: performance.now() };
    root.dataset.status = status;
    fill(main, label ? [phase(label, board), timeLeft(board)] : notice(status));
  }

  async function poll() {
    const options = { signal: AbortSignal.timeout(PATIENCE_MS) };
    const board = await api("live", options).catch(() => ({ status: "unreachable" }));
    if (signal.aborted) return;
    draw(board);
    setTimeout(() => signal.aborted || poll(), POLL_MS);
  }
  keepAwake(signal);
  await poll();
}

/** @param {number} seconds */
const minutes = (seconds) => Math.floor(seconds / 60);

/** Whole minutes, and fives from twenty on: more digits would claim too much. */
const roughly = (/** @type {number} */ seconds) =>
  seconds < 1200 ? Math.round(seconds / 60) : 5 * Math.round(seconds / 300);

/** "ClippingCutting" as two words. */
const spaced = (/** @type {string} */ label) => label.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");

/**
 * @param {string} label
 * @param {Board} board
 */
function phase(label, { confidence = 1 }) {
  const isUnsure = confidence < /** @type {{doubtful_below: number}} */ (library).doubtful_below;
  return h(
    "section",
    h("h2", isUnsure ? "Phase, unsure" : "Phase"),
    h("p.live-big", spaced(label)),
  );
}

/** @param {Board} board */
function timeLeft({ remaining_s, remaining_low_s = 0, remaining_high_s = 0 }) {
  const heading = h("h2", "Time left");
  if (remaining_s == null) return h("section", heading, h("p.live-big.muted", "Unknown"));
  const [middle, low, high] = [remaining_s, remaining_low_s, remaining_high_s].map(roughly);
  const range = low ? `${low} to ${high} min` : `under ${high + 1} min`;
  return h(
    "section",
    heading,
    h("p.live-big", remaining_s < 60 ? "Under 1 min" : `About ${middle} min`),
    low < high && h("p.live-detail", `${capitalised(range)}, four times in five`),
  );
}

/** @param {string} status */
function notice(status) {
  const [title, explanation] = NOTICES[status];
  const detail = h("p.live-detail", explanation);
  if (status === "failed" && isOwner()) {
    api("live/setup").then((/** @type {Setup} */ { failure }) => {
      if (failure)
        detail.textContent = [`${failure.detail}.`, ...adviceFor([failure.code])].join(" ");
    });
  }
  return h("section", h("p.live-big", title), detail);
}

/**
 * @param {string} status
 * @param {HTMLElement} root
 */
function buttons(status, root) {
  const toggle = () =>
    document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen();
  const canControl = isOwner() && !["no_source", "unreachable"].includes(status);
  return [
    canControl &&
      (RUNNING.includes(status)
        ? button("Stop", askToStop)
        : button("Follow an operation", askToStart, { look: "primary" })),
    document.fullscreenEnabled && button("Full screen", toggle, { icon: "full" }),
  ];
}

function askToStop() {
  openForm("Stop following?", h("p", "Starting again counts as a new operation."), {
    action: "Stop following",
    onsubmit: () => send("DELETE", "live"),
  });
}

async function askToStart() {
  const { procedures } = /** @type {Setup} */ (await api("live/setup"));
  /** @type {{procedure: string | null, alert: string[]}} */
  const wanted = { procedure: null, alert: [] };
  const alerts = h("div.stack");
  /** @param {string} name */
  function choose(name) {
    Object.assign(wanted, { procedure: name || null, alert: [] });
    const chosen = procedures.find((one) => one.name === name || procedures.length === 1);
    /** @type {(label: string) => (isOn: boolean) => void} */
    const watch = (label) => (isOn) => {
      wanted.alert = [...wanted.alert.filter((each) => each !== label), ...(isOn ? [label] : [])];
    };
    const boxes = chosen?.phases.map((label) => checkbox(spaced(label), false, watch(label)));
    fill(alerts, boxes && [h("h3", "Alert when this begins"), boxes]);
  }
  choose("");
  const options = [["", "Let Trocar recognise it"], ...procedures.map(({ name }) => [name, name])];
  openForm(
    "Follow an operation",
    [
      h("p.muted", "Start as the scope goes in: the time left rests on how long each phase took."),
      procedures.length > 0 &&
        h("label.field", "Procedure", select("Procedure", options, "", choose)),
      alerts,
    ],
    { action: "Start", onsubmit: () => send("PUT", "live", wanted) },
  );
}

/** Asks the screen not to sleep. A browser drops the request whenever the page is hidden. */
function keepAwake(/** @type {AbortSignal} */ signal) {
  const ask = () =>
    navigator.wakeLock?.request("screen").then(
      (lock) =>
        signal.aborted ? lock.release() : signal.addEventListener("abort", () => lock.release()),
      () => {}, // it may refuse
    );
  document.addEventListener("visibilitychange", ask, { signal });
  ask();
}
