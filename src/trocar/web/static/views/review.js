// Which cases most need a look, and training on what has been labelled.

import { api, linkTo } from "../parts/api.js";
import { button, checkbox, fill, h, select } from "../parts/dom.js";
import { clock, count } from "../parts/format.js";
import { isFinished, jobRow, jobs, onJobs, startJob } from "../parts/jobs.js";
import { labellingChip, libraryEvents, momentLink, picture, ribbon } from "../parts/library.js";
import { unfolder } from "../parts/unfolder.js";
import { scoreTable, TASKS } from "./scores.js";
import { loadTags, tagTable } from "./tags.js";
import { unrecognisedGroups } from "./unrecognised.js";

export async function showReview(root, { params, signal }) {
  const procedure = params.get("procedure") || null;
  const chooser = h("div.row");
  const unknown = h("div.stack");
  const queue = h("div.rows");
  const total = h("span.muted");
  const labelled = h("p");
  const scores = h("div.stack.folds");
  const progress = h("div");
  const quick = checkbox("Quick: only take in my corrections");
  const train = button(
    "Train",
    async () => {
      train.disabled = true;
      await startJob("train", { quick: quick.control.checked, procedure }).catch((error) => {
        train.disabled = false;
        throw error;
      });
    },
    { look: "primary" },
  );

  async function load() {
    const [waiting, { models }, listed, tags] = await Promise.all([
      api("queue", { signal, query: { procedure } }),
      api("models", { signal }),
      api("procedures", { signal, query: { procedure } }),
      loadTags(),
    ]);
    const names = listed.procedures.map(({ name }) => name);
    const own = listed.procedures.find(({ name }) => name === procedure);
    fill(
      chooser,
      names.length > 1 &&
        select(
          "Procedure",
          [["", "Every procedure"], ...names.map((name) => [name, name])],
          procedure ?? "",
          (name) => (location.hash = linkTo("review", { procedure: name || null })),
        ),
      listed.waiting_count > 0 &&
        button(`Find the phases of ${count(listed.waiting_count, "case")}`, () =>
          startJob("procedure", { case_ids: [], name: "" }),
        ),
    );
    fill(unknown, !procedure && unrecognisedGroups(listed));
    total.textContent = count(waiting.total, "case");
    labelled.textContent = listed.lesson_count
      ? `Learns from the ${count(listed.lesson_count, "case")} that people have labelled, then labels the rest.${listed.drawn_left_out_count ? " The drawn ones are left out." : ""}`
      : "Label the phases of a few cases first. Five is a good start.";
    fill(
      queue,
      waiting.cases.map(queueRow),
      !waiting.total && h("div.empty", h("p", "No case is waiting.")),
    );
    fill(
      scores,
      Object.keys(TASKS).map((task) => {
        const ofTask = models.filter((model) => model.task === task);
        if (task !== "phases" || names.length < 2) return scoreTable(TASKS[task], ofTask);
        return (own ? [procedure] : names).map((name) =>
          scoreTable(
            name,
            ofTask.filter((model) => model.procedure === name),
          ),
        );
      }),
      tagTable(tags),
    );
  }
  let followed;
  onJobs(() => {
    const job = jobs.findLast(({ kind }) => kind === "train" || kind === "switch");
    if (job?.id !== followed) fill(progress, job && jobRow(job.id, signal));
    followed = job?.id;
    train.disabled = Boolean(job && !isFinished(job));
  }, signal);
  libraryEvents.addEventListener("change", load, { signal });

  root.classList.add("page");
  fill(
    root,
    h(
      "div.columns",
      h(
        "section.stack",
        unknown,
        h("header.page-head", h("h1", "Most in need of a look"), total, h("span.grow"), chooser),
        queue,
      ),
      h(
        "section.card.stack.training",
        h("h2", "Train"),
        labelled,
        h("div.row", h("span.grow", quick), train),
        progress,
        unfolder("Scores", "chart"),
        scores,
      ),
    ),
  );
  await load();
}

function queueRow({ case: case_, reason, look_at_s }) {
  return h(
    "a.case-row",
    { href: momentLink(case_.id, look_at_s) },
    picture(case_, null),
    h(
      "div.lines.grow",
      h(
        "div.row",
        h("strong.clipped", case_.case),
        h("span.muted.time.grow", clock(case_.duration_s)),
        labellingChip(case_),
      ),
      ribbon(case_),
      h("span.muted", reason),
    ),
  );
}
