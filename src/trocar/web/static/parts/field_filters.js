// @ts-check
// The controls that filter cases by one field.

import { fill, h, icon, select } from "./dom.js";
import { capitalised } from "./format.js";

/**
 * A menu that adds values, any of which a case may have. Each has a button that takes it away.
 * @param {string} name
 * @param {string[]} values
 * @param {string[]} chosen
 * @param {(chosen: string[]) => void} onchange
 */
export function eitherOf(name, values, chosen, onchange) {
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
export function dateRange(name, range, onchange) {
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
  function change() {
    if (!ends.every((end) => end.validity.valid)) return; // a year that is half typed
    const [low, high] = ends.map((end) => end.value);
    onchange(low || high ? [`${low}..${high}`] : []);
  }
  const label = h("span.muted", capitalised(name));
  return h("div.field-filter", label, ends[0], h("span.muted", "to"), ends[1]);
}
