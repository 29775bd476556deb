// Paints a timeline: the ruler, a strip of frames, and the tracks.

import { capitalised, clock, tickStep } from "./format.js";
import { colourOf } from "./library.js";
import { stretchesOf } from "./stretches.js";

export const PHASE_TRACK = "phase";
export const OUTSIDE_TRACK = "out-of-body";
const MOST_ROWS_A_TRACK = 12;
const MODEL_BAR_PX = 7;
const INK_ON_COLOUR = "#0c0e10";

/** The rows from top to bottom. A track whose labels may overlap gets a row for each. */
export function layOut({ tracks }, { withFrames, withLabels, isTouch }) {
  const rows = [{ name: "", height: 22, paint: ruler }];
  if (withFrames) rows.push({ name: "", height: 46, paint: frames });
  for (const track of tracks) {
    const { name, spans, labels } = track;
    if (name === PHASE_TRACK) rows.push({ name: "Phases", height: 40, track, spans, paint: bars });
    else if (name === OUTSIDE_TRACK)
      rows.push({ name: "Out of body", height: 22, track, spans, paint: bars });
    else if (!withLabels) continue;
    else if (labels.length > MOST_ROWS_A_TRACK) {
      rows.push({ name: capitalised(name), height: 22, spans, paint: bars });
    } else {
      rows.push(
        ...labels.map((label) => {
          const own = (each) => each.filter((span) => span.label === label);
          const part = { ...track, label, spans: own(spans), absent: own(track.absent) };
          const height = isTouch ? 22 : 14;
          return { name: label, label, height, track: part, spans: part.spans, paint: bars };
        }),
      );
    }
  }
  rows.reduce((top, row) => (row.top = top) + row.height, 0);
  return rows;
}

export function drawTimeline(canvas, view) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  const theme = (name) => style.getPropertyValue(`--${name}`);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11.5px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  for (const row of view.rows) row.paint(pen, view, row, theme);
  marks(pen, view, height, theme);
  if (view.dragged) handle(pen, view, theme);
}

/** Shows that a boundary is held, beyond the edges of the finger that holds it. */
function handle(pen, view, theme) {
  const { track, to_s } = view.dragged;
  const row = view.rows.find(
    (each) => each.track?.name === track.name && each.label === track.label,
  );
  if (!row) return;
  Object.assign(pen, { fillStyle: theme("accent"), globalAlpha: 1 });
  pen.fillRect(view.xOf(to_s) - 3, 0, 6, row.top + row.height);
}

function ruler(pen, view, { height }, theme) {
  const step_s = tickStep((view.length_s / view.width) * 72);
  for (let tick = Math.floor(view.start_s / step_s); view.xOf(tick * step_s) < view.width; tick++) {
    const x = Math.round(view.xOf(tick * step_s));
    const text = clock(tick * step_s, step_s < 1 ? 1 : 0);
    pen.fillStyle = theme("line-strong");
    pen.fillRect(x, 6, 1, height - 6);
    pen.fillStyle = theme("muted");
    if (x + 5 + pen.measureText(text).width < view.width) pen.fillText(text, x + 5, 11);
  }
  pen.fillStyle = theme("text");
  for (const x of view.case.notes.map((note) => view.xOf(note.time_s))) {
    pen.fill(new Path2D(`M${x} ${height}l-5 -7h10z`));
  }
}

function frames(pen, view, { top, height }, theme) {
  const tileWidth = (height - 2) * view.case.aspect;
  // Tiles sit on a grid of powers of two, so that zooming and panning reuse their pictures.
  const step_s = 2 ** Math.round(Math.log2((tileWidth / view.width) * view.length_s));
  pen.fillStyle = theme("raised");
  pen.fillRect(0, top, view.width, height - 2);
  for (let tile = Math.floor(view.start_s / step_s); view.xOf(tile * step_s) < view.width; tile++) {
    const image = view.still(Math.min((tile + 0.5) * step_s, view.case.duration_s));
    if (!image) continue;
    const x = view.xOf(tile * step_s);
    const width = (step_s / view.length_s) * view.width;
    const side = image.naturalWidth;
    const cropWidth = Math.min(width / tileWidth, 1) * side;
    const cropHeight = Math.min(tileWidth / width, 1) * side;
    pen.drawImage(
      image,
      (side - cropWidth) / 2,
      (side - cropHeight) / 2,
      cropWidth,
      cropHeight,
      x,
      top,
      width - 1,
      height - 2,
    );
  }
}

function bars(pen, view, row, theme) {
  const margin = row.label ? 1 : 2;
  const [top, height] = [row.top + margin, row.height - 2 * margin];
  const { dragged } = view;
  const isDragged = (time_s) =>
    dragged?.track.name === row.track?.name &&
    dragged?.track.label === row.label &&
    dragged?.time_s === time_s;
  const xOf = (time_s) =>
    Math.min(Math.max(view.xOf(isDragged(time_s) ? dragged.to_s : time_s), -4), view.width + 4);
  const placed = (spans) =>
    spans
      .map((span) => [span, xOf(span.start_s), xOf(span.end_s)])
      .filter(([, left, right]) => right > 0 && left < view.width && right > left);
  const shown = placed(row.spans);
  const isPhases = row.track?.name === PHASE_TRACK;
  const plain = theme(row.track?.name === OUTSIDE_TRACK ? "danger" : "track");
  const bar = row.label ? 3 : MODEL_BAR_PX;
  pen.fillStyle = theme("raised");
  pen.fillRect(0, top, view.width, height);
  const stretches = isPhases ? stretchesOf(row.spans) : row.spans;
  const ends_s = new Set(stretches.map(({ end_s }) => end_s));
  for (const [span, left, right] of shown) {
    const width = Math.max(right - left - (row.label || !ends_s.has(span.end_s) ? 0 : 1), 1.5);
    pen.fillStyle = isPhases ? colourOf(span.label) : plain;
    if (span.is_open) {
      const half = height / 2;
      pen.fill(new Path2D(`M${left} ${top}l${half} ${half}l${-half} ${half}z`));
    } else if (span.source === "model") {
      pen.fillRect(left, top + height - bar, width, bar);
      if (span.is_accepted) pen.fillRect(left, top, width, 3);
      pen.globalAlpha = isPhases ? 0.2 : row.label ? 0.3 : 0.45;
    }
    pen.fillRect(left, top, width, height);
    pen.globalAlpha = 1;
  }
  pen.strokeStyle = plain;
  for (const span of row.track?.name === OUTSIDE_TRACK
    ? view.case.shown
    : (row.track?.absent ?? [])) {
    const left = xOf(span.start_s);
    pen.strokeRect(left + 0.5, top + 0.5, Math.max(xOf(span.end_s) - left - 2, 1), height - 1);
  }
  for (const doubt of isPhases ? view.case.doubts : []) {
    hatch(pen, xOf(doubt.start_s), xOf(doubt.end_s), top, height - MODEL_BAR_PX, theme("text"));
  }
  for (const [span, left, right] of row.label || (row.track && !isPhases)
    ? []
    : placed(stretches.map(longestPart))) {
    const x = Math.max(left, 0) + 6;
    const text = fitted(pen, span.label, right - x - 4);
    const y = top + (height - (span.source === "model" ? MODEL_BAR_PX - 2 : 0)) / 2;
    if (
      span.source === "model" &&
      text &&
      view.case.doubts.some(
        (each) => xOf(each.end_s) > x && xOf(each.start_s) < x + pen.measureText(text).width,
      )
    ) {
      pen.fillStyle = theme("panel"); // keeps the name clear of the hatching
      pen.globalAlpha = 0.8;
      pen.fillRect(x - 3, y - 8, pen.measureText(text).width + 6, 16);
      pen.globalAlpha = 1;
    }
    pen.fillStyle =
      span.source === "model"
        ? theme("text")
        : isDark(colourOf(span.label))
          ? "#fff"
          : INK_ON_COLOUR;
    pen.fillText(text, x, y + 0.5);
  }
}

/** A stretch is named once, on its longest part. */
const longestPart = (stretch) =>
  stretch.parts?.reduce((a, b) => (b.end_s - b.start_s > a.end_s - a.start_s ? b : a)) ?? stretch;

function hatch(pen, left, right, top, height, colour) {
  pen.save();
  pen.beginPath();
  pen.rect(left, top, Math.max(right - left, 2), height);
  pen.clip();
  pen.beginPath();
  for (let x = Math.floor((left - height) / 5) * 5; x < right; x += 5) {
    pen.moveTo(x, top + height);
    pen.lineTo(x + height, top);
  }
  Object.assign(pen, { strokeStyle: colour, globalAlpha: 0.65 }).stroke();
  pen.restore();
}

function marks(pen, view, height, theme) {
  const { in_s, out_s } = view.marks;
  pen.fillStyle = theme("accent");
  for (const time_s of [in_s, out_s]) {
    if (time_s != null) pen.fillRect(view.xOf(time_s) - 1, 0, 2, height);
  }
  if (in_s == null || out_s == null) return;
  const left = view.xOf(in_s);
  const width = view.xOf(out_s) - view.xOf(in_s);
  pen.fillRect(left, 0, width, 3);
  pen.globalAlpha = 0.2;
  pen.fillRect(left, 0, width, height);
}

function fitted(pen, text, width) {
  if (width < 16) return "";
  const needed = pen.measureText(text).width;
  if (needed <= width) return text;
  const letters = Math.floor((text.length * width) / needed) - 2;
  return letters < 3 ? "" : `${text.slice(0, letters)}…`;
}

function isDark(hex) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue < 110;
}
