// @ts-check
// A model's scores in a surgeon's words, beside those of the model that it replaced.

import { button, h } from "../parts/dom.js";
import { capitalised, count } from "../parts/format.js";
import { startJob } from "../parts/jobs.js";

/**
 * @typedef {{ number: number, task: string, origin: string, active: boolean,
 *   replaced: number | null, scores: Record<string, number>, tested_count: number | null,
 *   notes: string[], procedure: string | null, saved_at: string }} Model
 */

/** @type {Record<string, string>} */
export const TASKS = { phases: "Phases", search: "Search", presence: "Tools and events" };

/** @type {Record<string, Record<string, string>>} By task and metric, what it measures. */
const MEANINGS = {
  phases: {
    accuracy: "Time given the right phase",
    jaccard: "Overlap with your phases, short ones counting as much",
    "online accuracy": "Time given the right phase, live",
    "online jaccard": "Overlap with your phases, live",
  },
  search: {
    mAP: "How well right hits are ranked above wrong ones",
  },
  presence: {
    F1: "Tools seen when there, and only then",
    mAP: "How well each tool is told from its absence",
  },
};

// It is measured among a few cases, which may hold only three right hits: then 30 is perfect.
const MISLEADING = "precision@10";

/**
 * The model in use, beside the one before it.
 * @param {string} title
 * @param {Model[]} models Those of one task and procedure, oldest first.
 */
export function scoreTable(title, models) {
  const now = models.find((model) => model.active);
  if (!now || now.origin === "stock") return null;
  const trained = models.filter((model) => model.origin !== "stock" && model !== now);
  const before = trained.findLast(({ number }) =>
    now.replaced == null ? number < now.number : number === now.replaced,
  );
  const later = trained.findLast((model) => model.number > now.number && model !== before);
  /** @type {(model: Model | undefined, text: string) => unknown} */
  const use = (model, text) =>
    model &&
    button(
      `${text} model ${model.number}`,
      () => startJob("switch", { number: model.number }),
      /** @type {any} */ ({ look: "quiet" }),
    );
  const columns = before ? ["Before", "Now", ""] : [""];
  const head = h("tr", h("th", "Out of 100"), ...columns.map((name) => h("td", name)));
  const rows = Object.keys(now.scores)
    .filter((metric) => metric !== MISLEADING)
    .map((metric) => row(metric, now, before));
  return h(
    "section.stack.scores",
    h("h3", `${title}: model ${now.number}`),
    rows.length
      ? [h("p", verdict(now)), h("table", h("thead", head), h("tbody", rows))]
      : h("p.muted", "No score yet: that takes a full training on several labelled cases."),
    now.notes.map((note) => h("p.muted", note)),
    (before || later) && h("div.row.wraps", use(before, "Go back to"), use(later, "Use")),
  );
}

/** @param {Model} model */
function verdict({ task, scores, tested_count }) {
  const cases = tested_count ? count(tested_count, "labelled case") : "labelled cases";
  const tried = `Tried on ${cases}, each kept from it while it learnt`;
  if (task !== "phases" || scores.accuracy == null) return `${tried}.`;
  const wrong = Math.round(0.6 * (100 - scores.accuracy));
  const share = wrong ? `about ${count(wrong, "minute")}` : "under a minute";
  return `${tried}. Expect to correct ${share} of each hour.`;
}

/**
 * @param {string} metric
 * @param {Model} now
 * @param {Model | undefined} before
 */
function row(metric, now, before) {
  const [score, old] = [now.scores[metric], before?.scores[metric]];
  const gain = old == null ? 0 : Math.round(10 * (score - old)) / 10;
  const name = metric.startsWith("mAP") ? metric : metric.replace("jaccard", "Jaccard");
  const meaning = MEANINGS[now.task]?.[metric];
  return h(
    "tr",
    h("th", meaning ? [meaning, " ", h("span.muted", `(${name})`)] : capitalised(name)),
    before && h("td.muted", old?.toFixed(1) ?? "–"),
    h("td", h("strong", score.toFixed(1))),
    before &&
      h(
        gain < 0 ? "td.problem" : "td.good",
        gain ? `${gain > 0 ? "+" : "−"}${Math.abs(gain).toFixed(1)}` : "",
      ),
  );
}
