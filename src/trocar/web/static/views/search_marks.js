// @ts-check
// The hits that someone has marked right or wrong. They are kept in the address.

import { Refusal } from "../parts/api.js";

const MOST_MARKS = 100;
const LEAST_LENGTH_S = 5; // a search keeps its hits at least this far apart

/** @typedef {{ case_id: string, start_s: number, end_s: number }} Moment */

/**
 * Hits shift a little as marks refine the search, so two that overlap are the same moment.
 * Short ones are widened first: a still's hit lasts a second, and shifts by as much.
 * @param {Moment} one
 * @param {Moment} other
 */
export function overlap(one, other) {
  const [a, b] = [one, other].map(({ start_s, end_s }) => ({
    middle_s: (start_s + end_s) / 2,
    reach_s: Math.max(end_s - start_s, LEAST_LENGTH_S) / 2,
  }));
  return one.case_id === other.case_id && Math.abs(a.middle_s - b.middle_s) < a.reach_s + b.reach_s;
}

/** @param {Moment} moment */
const asText = ({ case_id, start_s, end_s }) => `${case_id}_${start_s}_${end_s}`;

/** @param {string} text */
function fromText(text) {
  const [case_id, start, end] = text.split("_");
  const moment = { case_id, start_s: Number(start), end_s: Number(end) };
  return moment.start_s < moment.end_s ? [moment] : [];
}

export class Marks {
  /** @param {URLSearchParams} params */
  constructor(params) {
    this.right = params.getAll("right").flatMap(fromText);
    this.wrong = params.getAll("wrong").flatMap(fromText);
  }

  get all() {
    return [...this.right, ...this.wrong];
  }

  /** As the address holds them. */
  get query() {
    return { right: this.right.map(asText), wrong: this.wrong.map(asText) };
  }

  /**
   * @param {Moment} hit
   * @param {"right" | "wrong"} verdict
   */
  has(hit, verdict) {
    return this[verdict].some((mark) => overlap(mark, hit));
  }

  /**
   * Marks a hit, or takes that mark off it.
   * @param {Moment} hit
   * @param {"right" | "wrong"} verdict
   */
  toggle(hit, verdict) {
    const had = this.has(hit, verdict);
    this.forget((mark) => overlap(mark, hit));
    if (had) return;
    if (this.all.length >= MOST_MARKS)
      throw new Refusal(`A search takes at most ${MOST_MARKS} marks. Save these, and start anew.`);
    this[verdict].push(hit);
  }

  /** @param {(mark: Moment) => boolean} isUnwanted */
  forget(isUnwanted) {
    this.right = this.right.filter((mark) => !isUnwanted(mark));
    this.wrong = this.wrong.filter((mark) => !isUnwanted(mark));
  }
}

/**
 * The cards to show: the hits, with each right moment just as it was marked. It takes the place of
 * the best hit that overlaps it, or comes last if none does, so that no tick goes out of sight.
 * @template {Moment} Hit
 * @param {Hit[]} hits
 * @param {Hit[]} right
 * @returns {(Hit & { is_hit: boolean })[]}
 */
export function withRight(hits, right) {
  const ranked = hits.flatMap((hit) => {
    const marks = right.filter((mark) => overlap(mark, hit));
    return marks.length ? marks : [hit];
  });
  return [...new Set([...ranked, ...right])].map((one) => ({
    ...hits.find((hit) => asText(hit) === asText(one)),
    ...one,
    is_hit: ranked.includes(one),
  }));
}
