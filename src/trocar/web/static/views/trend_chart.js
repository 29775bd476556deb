// @ts-check
// A trend's picture: a dot for each case, and a running median for each group.

import { linkTo } from "../parts/api.js";
import { clock, tickStep } from "../parts/format.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [280, 58, 44, 10, 28];
const [WIDEST, PAGE_MARGINS, TICK_GAP] = [1200, 50, 110];
const FEWEST_FOR_A_LINE = 3;
const DAY_MS = 86_400_000;
const ORDINAL_OF_1970 = 719_163;

/** @typedef {{ id: string, name: string, at: number, date: string | null, seconds: number, group: string | null, colour: string }} Dot */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/**
 * @param {Dot[]} dots in order of `at`, and at least one
 * @param {string} label
 */
export function trendChart(dots, label) {
  // Drawn at about its size on screen, or a phone would shrink the text with it.
  const width = Math.min(innerWidth - PAGE_MARGINS, WIDEST);
  const [first, last] = [dots[0].at, dots[dots.length - 1].at];
  const longest_s = dots.reduce((most, dot) => Math.max(most, dot.seconds), 0);
  const step_s = Math.max(tickStep(longest_s / 5), 1);
  const steps = Math.ceil(longest_s / step_s);
  /** @param {number} at */
  const x = (at) =>
    LEFT + 12 + (last > first ? (at - first) / (last - first) : 0.5) * (width - LEFT - RIGHT - 12);
  /** @param {number} seconds */
  const y = (seconds) => HEIGHT - BOTTOM - (seconds / (steps * step_s)) * (HEIGHT - TOP - BOTTOM);
  /** @param {number} at */
  const spelled = (at) =>
    dots[0].date ? new Date((at - ORDINAL_OF_1970) * DAY_MS).toISOString().slice(0, 10) : `${at}`;

  const chart = svg("svg", {
    viewBox: `0 0 ${width} ${HEIGHT}`,
    class: "trend",
    role: "group",
    "aria-label": label,
  });
  for (let tick_s = 0; tick_s <= steps * step_s; tick_s += step_s) {
    chart.append(
      svg("path", { d: `M${LEFT} ${y(tick_s)}H${width - RIGHT}` }),
      svg("text", { x: LEFT - 8, y: y(tick_s) + 4, class: "time" }, clock(tick_s)),
    );
  }
  const stride = Math.max(Math.ceil((last - first) / Math.floor(width / TICK_GAP)), 1);
  for (let at = first; at <= last; at += stride) {
    chart.append(svg("text", { x: x(at), y: HEIGHT - 6 }, spelled(at)));
  }
  for (const group of new Set(dots.map((dot) => dot.group))) {
    const own = dots.filter((dot) => dot.group === group);
    const medians_s = runningMedian(own.map((dot) => dot.seconds));
    const points = own.map((dot, place) => `${x(dot.at)},${y(medians_s[place])}`).join(" ");
    if (own.length >= FEWEST_FOR_A_LINE)
      chart.append(svg("polyline", { points, stroke: own[0].colour }));
  }
  for (const { id, name, at, seconds, colour } of dots) {
    const title = svg("title", {}, `${name}: ${clock(seconds)} (${spelled(at)})`);
    const r = dots.length > 200 ? 2.5 : 4.5;
    const dot = svg("circle", { cx: x(at), cy: y(seconds), r, fill: colour }, title);
    chart.append(svg("a", { href: linkTo(`case/${id}`), tabindex: -1, "aria-label": name }, dot));
  }
  return chart;
}

/**
 * Of each value and its neighbours: a tenth of all on either side, and at least one.
 * @param {number[]} values
 */
function runningMedian(values) {
  const reach = Math.max(Math.floor(values.length / 10), 1);
  return values.map((_, at) => {
    const near = values.slice(Math.max(at - reach, 0), at + reach + 1).sort((a, b) => a - b);
    return (near[(near.length - 1) >> 1] + near[near.length >> 1]) / 2;
  });
}
