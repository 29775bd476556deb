// @ts-check
// The controls that filter cases by their fields.

import { fill, h, icon, select } from "./dom.js";
import { capitalised } from "./format.js";

const RANGE_OF_DAYS = /^(\d{4}-\d\d-\d\d)?\.\.(\d{4}-\d\d-\d\d)?$/;

/**
 * Controls for each field. Every filter in force shows, also one that came by an old link and that
 * the library's fields would not offer.
 * @param {{ name: string, values: string[], holds_dates: boolean }[]} fields
 * @param {string[]} chosen each `name=value`; it is changed in place
 * @param {() => void} onchange
 */
export function filtersOf(fields, chosen, onchange) {
  const nameOf = (/** @type {string} */ pair) => pair.split("=")[0];
  const names = new Set([...fields.map(({ name }) => name), ...chosen.map(nameOf)]);
  return [...names].map((name) => {
    const { values = [], holds_dates } = fields.find((field) => field.name === name) ?? {};
    const ours = chosen
      .filter((pair) => nameOf(pair) === name)
      .map((pair) => pair.slice(name.length + 1));
    const choose = (/** @type {string[]} */ wanted) => {
      const others = chosen.filter((pair) => nameOf(pair) !== name);
      chosen.splice(0, Infinity, ...others, ...wanted.map((value) => `${name}=${value}`));
      onchange();
    };
    if (holds_dates && ours.length < 2 && ours.every((range) => RANGE_OF_DAYS.test(range)))
      return dateRange(name, ours[0], choose);
    return values.length + ours.length > 0 && eitherOf(name, values, ours, choose);
  });
}

/**
 * A menu that adds values, any of which a case may have. Each has a button that takes it away.
 * @param {string} name
 * @param {string[]} values
 * @param {string[]} chosen
 * @param {(chosen: string[]) => void} onchange
 */
function eitherOf(name, values, chosen, onchange) {
  const element = h("div.field-filter");
  /** @param {string[]} wanted */
  function choose(wanted) {
    draw(wanted).querySelector("select").focus();
    onchange(wanted);
  }
  /** @param {string[]} wanted */
  function draw(wanted) {
    const options = [
      ["", wanted.length ? `Or another ${name}` : `Any ${name}`],
      ...values.filter((value) => !wanted.includes(value)).map((value) => [value, value]),
    ];
    const chips = wanted.map((value) => {
      const onclick = () => choose(wanted.filter((each) => each !== value));
      const title = `Stop filtering by ${name} ${value}`;
      return h("button.button", { onclick, title, "aria-label": title }, value, icon("close"));
    });
    const add = (/** @type {string} */ value) => choose([...wanted, value]);
    return fill(element, chips, select(capitalised(name), options, "", add));
  }
  return draw(chosen);
}

/**
 * Two dates, either of which may be left empty.
 * @param {string} name
 * @param {string | undefined} range as `LOW..HIGH`
 * @param {(chosen: string[]) => void} onchange
 */
function dateRange(name, range, onchange) {
  const ends = ["from", "to"].map((end, at) =>
    h("input", {
      type: "date",
      value: range?.split("..")[at] ?? "",
      min: "1900-01-01",
      max: "2199-12-31",
      "aria-label": `${capitalised(name)} ${end}`,
      onchange: change,
    }),
  );
  const markSet = () => ends.forEach((end) => end.classList.toggle("is-set", end.value !== ""));
  markSet();
  function change() {
    markSet();
    if (!ends.every((end) => end.validity.valid)) return; // a year that is half typed
    const [low, high] = ends.map((end) => end.value);
    onchange(low || high ? [`${low}..${high}`] : []);
  }
  const label = h("span.muted", capitalised(name));
  return h("div.field-filter", label, ends[0], h("span.muted", "to"), ends[1]);
}
