// A video that keeps a case's time, whether the browser reads the file or converted pieces.

import { api, apiUrl } from "./api.js";
import { fill, h, iconButton, icon, select, Watched } from "./dom.js";
import { clamp, clock } from "./format.js";
import { feedPieces } from "./pieces.js";
import { retrying } from "./retrying.js";
import { spanAt } from "./spans.js";

const SPEEDS = [0.25, 0.5, 1, 1.5, 2, 4, 8];
// Browsers round times, and one that lands a hair early shows the frame before.
const INTO_FRAME_S = 0.001;

/**
 * Fires `time` as it moves, and `state` when it plays, pauses or changes speed. At the end of its
 * `loop` it fires `loopend`, and starts that again unless the event is cancelled.
 */
export class Player extends Watched {
  video = h("video", { muted: true, playsInline: true, disablePictureInPicture: true });
  notice = h("div.notice");
  element = h("div.screen", { onclick: () => this.toggle() }, this.video, this.notice);
  duration_s = 0;
  /** A stretch to play over and over. */
  loop = null;
  #frame_s = 0.04;
  #shown_s = null;
  #wanted_s = 0;
  #isPlaced = false; // a video reads 0 s from when it is ready until it has been told where to go
  #piece_s = 0; // 0 while it plays a file
  #source = new AbortController();
  #hasVideo = false; // with none, playing would wait for ever
  #lost = h("p.while-waiting", "The connection was lost. This goes on as soon as it is back.");

  constructor(signal) {
    super();
    const { video } = this;
    for (const type of ["play", "pause", "ratechange", "volumechange"]) {
      video.addEventListener(type, () => this.dispatchEvent(new Event("state")));
    }
    for (const type of ["loadstart", "seeking", "seeked", "waiting", "canplay", "playing"]) {
      video.addEventListener(type, () =>
        this.element.classList.toggle(
          "waiting",
          this.#hasVideo && (video.seeking || video.readyState < 2 || type === "waiting"),
        ),
      );
    }
    const place = () => {
      this.#isPlaced = true;
      this.seek(this.#wanted_s);
    };
    video.onloadedmetadata = () => {
      this.duration_s ||= video.duration;
      // WebKit on Linux fails if it seeks while it starts to decode the piece at 0 s.
      if (this.#wanted_s >= this.#piece_s) place();
    };
    video.onloadeddata = () => void (this.#isPlaced || place());
    video.onemptied = () => (this.#isPlaced = false);
    video.onplay = () => this.#follow();
    video.ontimeupdate = () => this.#keepToLoop(); // a hidden tab has no animation frames
    video.onended = () => this.#keepToLoop();
    const noteFrame = (_, frame) => {
      this.#shown_s = frame && !video.seeking ? frame.mediaTime : null;
      video.requestVideoFrameCallback?.(noteFrame);
    };
    noteFrame();
    signal.addEventListener("abort", () => this.close());
  }

  async open(case_, time_s = 0) {
    const signal = this.close();
    this.#hasVideo = true;
    this.duration_s = case_.duration_s;
    this.seek(time_s);
    this.element.classList.add("waiting");
    const fail = (error) => signal.aborted || this.fail(error.message);
    const onlost = (isLost) => (isLost ? this.notice.append(this.#lost) : this.#lost.remove());
    const ask = (signal) => api(`cases/${case_.id}/playback`, { signal });
    const playback = await retrying(ask, { signal, onlost }).catch(fail);
    if (signal.aborted || typeof playback !== "object") return;
    this.#frame_s = 1 / playback.frame_rate;
    if (!playback.is_ready) {
      fill(this.notice, h("p", "This case is being prepared. It will play in a minute or two."));
      this.video.addEventListener("loadeddata", () => fill(this.notice), { once: true, signal });
    }
    const convert = () => {
      this.#piece_s = playback.piece_s;
      this.video.onerror = () => fail(new Error("This browser cannot play H.264 video."));
      const timeNow = () => this.time_s;
      feedPieces(this.video, { case_, playback, timeNow, onlost, signal }).catch(fail);
    };
    if (playback.has_original) {
      this.video.onerror = () => {
        const wasPlaying = !this.video.paused;
        this.#wanted_s = this.time_s;
        convert();
        if (wasPlaying) this.play();
      };
      this.video.src = apiUrl(`cases/${case_.id}/recording`);
    } else convert();
  }

  openFile(file) {
    const signal = this.close();
    this.#hasVideo = true;
    const url = URL.createObjectURL(file);
    signal.addEventListener("abort", () => URL.revokeObjectURL(url));
    this.duration_s = this.#wanted_s = 0;
    this.video.onerror = () =>
      this.fail("The browser cannot play this file. That does not affect the search.");
    this.video.src = url;
  }

  fail(message) {
    this.#hasVideo = false;
    this.video.pause();
    this.element.classList.remove("waiting");
    fill(this.notice, h("p", message));
  }

  get time_s() {
    if (!this.video.readyState || !this.#isPlaced) return this.#wanted_s;
    return clamp(this.video.currentTime - INTO_FRAME_S, 0, this.duration_s);
  }

  get isPlaying() {
    return !this.video.paused;
  }

  seek(time_s) {
    this.#wanted_s = clamp(time_s, 0, Math.max(this.duration_s - 3 * INTO_FRAME_S, 0));
    this.#shown_s = null;
    if (this.video.readyState && this.#isPlaced)
      this.video.currentTime = this.#wanted_s + INTO_FRAME_S;
    this.dispatchEvent(new Event("time"));
  }

  play() {
    if (!this.#hasVideo) return;
    this.video.play().catch(() => {}); // a pause or a new source came first, or `onerror` has it
  }

  toggle() {
    if (this.isPlaying) this.video.pause();
    else this.play();
  }

  step(frames) {
    this.video.pause();
    // From the start of the frame on screen, a little past the next one's, for uneven rates.
    const from_s = this.#shown_s == null ? this.time_s : this.#shown_s + this.#frame_s / 10;
    const to_s = from_s + frames * this.#frame_s;
    this.seek(
      frames > 0 && to_s <= this.time_s + INTO_FRAME_S ? this.time_s + this.#frame_s : to_s,
    );
  }

  setSpeed(speed) {
    this.video.defaultPlaybackRate = this.video.playbackRate = speed;
  }

  changeSpeed(steps) {
    const at = SPEEDS.findIndex((speed) => speed >= this.video.playbackRate);
    this.setSpeed(SPEEDS[clamp(at + steps, 0, SPEEDS.length - 1)]);
  }

  /** To the start of the next span, or of this one; from just after a start, to the one before. */
  skip(spans, direction) {
    const starts_s = spans.map((span) => span.start_s);
    const start_s =
      direction > 0
        ? starts_s.find((each) => each > this.time_s + 0.01)
        : (starts_s.findLast((each) => each < this.time_s - (this.isPlaying ? 1 : 0.01)) ?? 0);
    if (start_s != null) this.seek(start_s);
  }

  /** The span that is on screen. */
  spanIn(spans) {
    return spanAt(spans, this.time_s + INTO_FRAME_S / 2);
  }

  #keepToLoop() {
    const isOver = this.video.ended || (this.isPlaying && this.time_s >= this.loop?.end_s);
    if (!this.loop || !isOver) return;
    if (!this.dispatchEvent(new Event("loopend", { cancelable: true }))) return;
    this.seek(this.loop.start_s);
    this.play();
  }

  #follow() {
    this.#keepToLoop();
    this.dispatchEvent(new Event("time"));
    if (this.isPlaying) requestAnimationFrame(() => this.#follow());
  }

  /** Lets go of the video, and gives the signal for the next one. */
  close() {
    this.#source.abort();
    this.#hasVideo = false;
    this.#piece_s = 0;
    this.video.onerror = null;
    this.video.pause();
    this.video.removeAttribute("src");
    this.video.load();
    this.notice.textContent = "";
    return (this.#source = new AbortController()).signal;
  }
}

export function playButton(player) {
  const element = iconButton("play", "Play", () => player.toggle(), { key: "Space" });
  player.on("state", () => {
    element.replaceChildren(icon(player.isPlaying ? "pause" : "play"));
    element.ariaLabel = player.isPlaying ? "Pause" : "Play";
  });
  return element;
}

export function speedMenu(player) {
  const options = SPEEDS.map((speed) => [speed, `${speed}×`]);
  const element = select("Speed", options, 1, (speed) => player.setSpeed(Number(speed)));
  element.classList.add("quiet");
  player.on("state", () => (element.value = player.video.playbackRate));
  return element;
}

export function timeReadout(player, decimals = 0) {
  const element = h("output.time");
  player.on("time", () => {
    const text = clock(player.time_s, decimals);
    if (element.value !== text) element.value = text;
  });
  return element;
}

export const playerKeys = (player) => [
  [[" ", "k"], "Play or pause", () => player.toggle()],
  [["j", "l"], "Slower, faster", (key) => player.changeSpeed(key === "l" ? 1 : -1)],
  [
    ["ArrowLeft", "ArrowRight"],
    "Five seconds back, on",
    (key) => player.seek(player.time_s + (key === "ArrowRight" ? 5 : -5)),
  ],
  [[",", "."], "One frame back, on", (key) => player.step(key === "." ? 1 : -1)],
];
