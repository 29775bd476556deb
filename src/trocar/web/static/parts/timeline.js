// The zoomable timeline of a case: what the pointer does. `timeline_drawing.js` paints it.

import { authorsOf } from "./authors.js";
import { fill, h } from "./dom.js";
import { clamp, clock, percent } from "./format.js";
import { picture, pictureUrl, library } from "./library.js";
import { nearestEdge, spanAt } from "./spans.js";
import { stretchesOf } from "./stretches.js";
import { OUTSIDE_TRACK, drawTimeline, layOut } from "./timeline_drawing.js";

const CLOSEST_VIEW_S = 4;
const GRIP_PX = { mouse: 6, pen: 8, touch: 16 };
const DRAG_PX = { mouse: 3, pen: 3, touch: 8 };
// Most of a phone's timeline is within a finger of a boundary, so a swipe must never move one.
const HOLD_MS = 400;
const HAS_HEIGHT = matchMedia("(height > 500px)");
const HAS_ROOM = matchMedia("(width > 700px) and (height >= 720px)");
const IS_TOUCH = matchMedia("(pointer: coarse)");

export class TimelineView {
  start_s = 0;
  marks = { in_s: null, out_s: null };
  /** While a boundary is dragged: its track, where it was, and where it is. */
  dragged = null;
  #canvas = h("canvas");
  #names = h("div.track-names");
  #playhead = h("div.playhead");
  #peek = h("div.peek", { hidden: true });
  #thumb = h("div.thumb");
  #stills = new Map();
  #stillsVersion = "";
  #mayLoadStills = false;
  #isDrawDue = false;
  #isJudging = false;
  #pointers = new Map();

  /** `onmove(track, time_s, to_s, label)` saves a dragged boundary; `onmarks` hears of marks. */
  constructor(case_, player, { onmove, onmarks, signal }) {
    Object.assign(this, { player, onmove, onmarks, length_s: case_.duration_s });
    const scroller = h("div.scroller", this.#thumb);
    const area = h("div.track-area", this.#canvas, this.#playhead);
    const scrollable = { tabIndex: 0, role: "group", "aria-label": "Timeline" };
    const tracks = h("div.tracks", scrollable, this.#names, area);
    tracks.onclick = () => tracks.blur(); // or the next key would draw a focus ring around it
    this.element = h("div.timeline", tracks, scroller, this.#peek);
    this.show(case_);
    this.#listen(this.#canvas, scroller);
    const resizing = new ResizeObserver(() => this.draw());
    resizing.observe(area);
    signal.addEventListener("abort", () => resizing.disconnect());
    addEventListener("themechange", () => this.draw(), { signal });
    for (const query of [HAS_HEIGHT, HAS_ROOM])
      query.addEventListener("change", () => this.show(this.case), { signal });
    player.on("time", () => this.#followPlayhead());
    // The video comes first: dozens of stills would hold up its requests.
    const loadStills = () => {
      this.#mayLoadStills = true;
      this.draw();
    };
    player.video.addEventListener("canplay", () => setTimeout(loadStills, 150), { once: true });
    setTimeout(loadStills, 1500);
  }

  show(case_) {
    const hiddenOf = (each) =>
      JSON.stringify([each?.is_withheld, each?.tracks.find(({ name }) => name === OUTSIDE_TRACK)]);
    if (this.case && hiddenOf(case_) !== hiddenOf(this.case)) {
      this.#stills.clear();
      this.#stillsVersion = `&v=${encodeURIComponent(case_.version)}`; // a page reuses an address's image
    }
    this.case = case_;
    const withLabels = this.#isJudging || HAS_ROOM.matches;
    const withFrames = HAS_ROOM.matches || (HAS_HEIGHT.matches && !withLabels);
    this.rows = layOut(case_, { withFrames, withLabels, isTouch: IS_TOUCH.matches });
    this.element.classList.toggle("with-labels", withLabels);
    fill(
      this.#names,
      this.rows.map((row) =>
        h(
          row.label ? "div.minor" : "div",
          { title: row.name, style: { height: `${row.height}px` } },
          h("span", row.name),
        ),
      ),
    );
    this.#canvas.style.height = `${this.rows.reduce((sum, row) => sum + row.height, 0)}px`;
    this.draw();
  }

  /** A small window shows the rows of tools, events and tags only while they are being judged. */
  setJudging(isJudging) {
    this.#isJudging = isJudging;
    this.show(this.case);
  }

  get width() {
    return this.#canvas.clientWidth;
  }

  xOf(time_s) {
    return ((time_s - this.start_s) / this.length_s) * this.width;
  }

  timeAt(x) {
    return clamp(this.start_s + (x / this.width) * this.length_s, 0, this.case.duration_s);
  }

  zoom(factor, about_s = this.player.time_s) {
    const { duration_s } = this.case;
    const length_s = clamp(
      this.length_s / factor,
      Math.min(CLOSEST_VIEW_S, duration_s),
      duration_s,
    );
    const share = clamp((about_s - this.start_s) / this.length_s, 0, 1);
    this.length_s = length_s;
    this.#panTo(about_s - share * length_s);
  }

  /** The stored frame near a time, once it has loaded. */
  still(time_s) {
    if (!this.#mayLoadStills) return null;
    if (!this.#stills.has(time_s)) {
      if (this.#stills.size > 400) this.#stills.clear();
      this.#stills.set(
        time_s,
        h("img", {
          onload: () => this.draw(),
          src: pictureUrl(this.case.id, time_s) + this.#stillsVersion,
        }),
      );
    }
    const image = this.#stills.get(time_s);
    return image.naturalWidth ? image : null;
  }

  draw() {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    requestAnimationFrame(() => {
      this.#isDrawDue = false;
      if (!this.width) return;
      drawTimeline(this.#canvas, this);
      this.#placePlayhead();
      this.#thumb.style.left = `${(100 * this.start_s) / this.case.duration_s}%`;
      this.#thumb.style.width = `${(100 * this.length_s) / this.case.duration_s}%`;
      this.element.classList.toggle("zoomed", this.length_s < this.case.duration_s);
    });
  }

  #panTo(start_s) {
    this.start_s = clamp(start_s, 0, this.case.duration_s - this.length_s);
    this.draw();
  }

  #followPlayhead() {
    const share = (this.player.time_s - this.start_s) / this.length_s;
    if ((share < 0 || share > 1) && !this.#pointers.size)
      this.#panTo(this.player.time_s - this.length_s / 5);
    this.#placePlayhead();
  }

  #placePlayhead() {
    this.#playhead.style.transform = `translateX(${this.xOf(this.player.time_s)}px)`;
  }

  #rowAt(y) {
    return this.rows.find((row) => y < row.top + row.height);
  }

  /** The boundary under the pointer, if it may be moved. */
  #gripAt({ offsetX, offsetY, pointerType }) {
    const track = this.#rowAt(offsetY)?.track;
    if (!track?.is_editable) return null;
    const time_s = nearestEdge(stretchesOf(track.spans), this.timeAt(offsetX));
    const isNear = Math.abs(this.xOf(time_s) - offsetX) <= (GRIP_PX[pointerType] ?? GRIP_PX.mouse);
    return isNear ? { track, time_s } : null;
  }

  #listen(canvas, scroller) {
    let gesture = null;
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event.offsetX);
      const from_s = this.timeAt(event.offsetX);
      gesture = { x: event.offsetX, from_s, isMarking: event.shiftKey, grip: this.#gripAt(event) };
      if (this.#pointers.size > 1) gesture = this.dragged = null;
      else if (event.pointerType === "touch") awaitHold(gesture);
      else if (!gesture.isMarking) this.player.seek(gesture.grip?.time_s ?? from_s);
    };
    /** A touch is a tap, a scrub, a scroll or a pinch, unless it rests on a boundary. */
    const awaitHold = (touch) => {
      const { grip } = touch;
      Object.assign(touch, { isTap: true, grip: null });
      setTimeout(() => {
        if (!grip || gesture !== touch || touch.hasMoved) return;
        Object.assign(touch, { isTap: false, grip });
        this.dragged = { ...grip, to_s: grip.time_s };
        this.player.seek(grip.time_s);
        this.draw();
      }, HOLD_MS);
    };
    canvas.oncontextmenu = () => !gesture; // a long press would end in the browser's menu
    canvas.onpointermove = (event) => {
      if (this.#pointers.size > 1) return this.#pinch(event);
      const time_s = this.timeAt(event.offsetX);
      this.#showPeek(event, time_s);
      if (!gesture) return void (canvas.style.cursor = this.#gripAt(event) ? "col-resize" : "");
      this.#pointers.set(event.pointerId, event.offsetX);
      const slack = DRAG_PX[event.pointerType] ?? DRAG_PX.mouse;
      if (!(gesture.hasMoved ||= Math.abs(event.offsetX - gesture.x) > slack)) return;
      if (gesture.isMarking) {
        return this.onmarks({
          in_s: Math.min(gesture.from_s, time_s),
          out_s: Math.max(gesture.from_s, time_s),
        });
      }
      if (gesture.grip) this.dragged = { ...gesture.grip, to_s: time_s };
      if (!this.player.video.seeking) this.player.seek(time_s);
      this.draw();
    };
    canvas.onpointerup = canvas.onpointercancel = async (event) => {
      const [ended, dragged] = [gesture, this.dragged];
      gesture = null;
      this.#pointers.delete(event.pointerId);
      const isLifted = event.type === "pointerup"; // or else the browser took it, to scroll
      if (isLifted && (ended?.hasMoved || ended?.isTap) && !ended.isMarking)
        this.player.seek(this.timeAt(event.offsetX));
      try {
        if (isLifted && dragged && ended?.hasMoved)
          await this.onmove(dragged.track.name, dragged.time_s, dragged.to_s, dragged.track.label);
      } finally {
        this.dragged = null;
        this.draw();
      }
    };
    canvas.onpointerleave = () => (this.#peek.hidden = true);
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
          this.#panTo(this.start_s + ((event.deltaX || event.deltaY) / this.width) * this.length_s);
        } else
          this.zoom(Math.exp(-clamp(event.deltaY, -120, 120) / 300), this.timeAt(event.offsetX));
      },
      { passive: false },
    );
    scroller.onpointerdown = scroller.onpointermove = (event) => {
      if (!event.buttons) return;
      scroller.setPointerCapture(event.pointerId);
      this.#panTo(
        (event.offsetX / scroller.clientWidth) * this.case.duration_s - this.length_s / 2,
      );
    };
  }

  #pinch(event) {
    const spread = ([a, b] = this.#pointers.values()) => [Math.abs(a - b) || 1, (a + b) / 2];
    const [apart, middle] = spread();
    this.#pointers.set(event.pointerId, event.offsetX);
    const [nowApart, nowMiddle] = spread();
    this.zoom(nowApart / apart, this.timeAt(middle));
    this.#panTo(this.start_s - ((nowMiddle - middle) / this.width) * this.length_s);
  }

  #showPeek({ offsetX, offsetY }, time_s) {
    const row = this.#rowAt(offsetY);
    const span = spanAt(row?.spans ?? this.case.phases, time_s);
    const note = this.case.notes.find((each) => Math.abs(this.xOf(each.time_s) - offsetX) < 5);
    if (!this.#peek.firstChild) fill(this.#peek, picture(this.case, time_s), h("div.lines"));
    const image = this.#peek.querySelector("img");
    const sample_s = Math.round(time_s * library.rate_hz) / library.rate_hz;
    image.src = pictureUrl(this.case.id, Math.min(sample_s, this.case.duration_s));
    fill(
      this.#peek.lastChild,
      h("strong", `${clock(time_s)}  ${span?.label ?? ""}`),
      span &&
        h("span.muted", sourceOf(span, authorsOf(this.case, row?.track?.name ?? "phase", span))),
      note && h("span", note.text),
    );
    this.#peek.hidden = false;
    const left = this.#names.offsetWidth + offsetX;
    const half = this.#peek.offsetWidth / 2;
    this.#peek.style.left = `${clamp(left, half, this.element.clientWidth - half)}px`;
  }
}

export function sourceOf({ source, is_accepted, confidence }, authors) {
  if (source === "person") return `Labelled by ${authors || "a person"}`;
  return `${is_accepted ? "Model, kept" : "Model"}${confidence == null ? "" : `, ${percent(confidence)} sure`}`;
}
