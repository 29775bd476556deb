// Following the server's background jobs.

import { adviceFor } from "./advice.js";
import { api, send } from "./api.js";
import { button, fill, h, openDialog, toast } from "./dom.js";
import { count, percent } from "./format.js";
import { announceChange } from "./library.js";

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 5000;
const STATES = {
  waiting: "Waiting",
  done: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
  cut_off: "Cut off when Trocar stopped",
};

export let jobs = [];
const events = new EventTarget();
let timer;
let polls = 0;

export const isFinished = (job) => !["waiting", "running"].includes(job.state);

/** Whether it has ended in a way that its user should see. */
export const needsALook = (job) =>
  ["failed", "cut_off"].includes(job.state) || (job.state === "done" && job.needs_a_look);

const seen = new Set();

/** Whether it needs a look, and has not had one. */
export const isNews = (job) => needsALook(job) && !seen.has(`${job.id} ${job.state}`);

/** These have had their look. One that was cut off stays in sight until it is dealt with. */
export function putAway(...looked) {
  for (const { id, state } of looked) if (state !== "cut_off") seen.add(`${id} ${state}`);
  events.dispatchEvent(new Event("jobs"));
}

function stateOf({ state, stage, share_done, left_s, summary }) {
  if (state !== "running") return STATES[state] + (summary ? `: ${summary}` : "");
  if (left_s == null) return `${stage} ${share_done ? percent(share_done) : "…"}`;
  const minutes = left_s < 600 ? Math.round(left_s / 60) : 5 * Math.round(left_s / 300);
  return `${stage}: ${left_s < 50 ? "under a minute" : `about ${count(minutes, "minute")}`} left`;
}

export function onJobs(listener, signal) {
  events.addEventListener("jobs", listener, { signal });
  listener();
}

export async function startJob(kind, order) {
  const job = await send("POST", `jobs/${kind}`, order);
  jobs = [...jobs.filter(({ id }) => id !== job.id), { ...job, state: "waiting" }];
  events.dispatchEvent(new Event("jobs"));
  watchJobs();
  return job;
}

export async function watchJobs() {
  const poll = ++polls;
  clearTimeout(timer);
  const listed = await api("jobs").then(
    (answer) => answer.jobs,
    () => jobs,
  );
  if (poll !== polls) return;
  timer = setTimeout(watchJobs, listed.every(isFinished) ? IDLE_POLL_MS : BUSY_POLL_MS);
  if (JSON.stringify(listed) === JSON.stringify(jobs)) return;
  const before = new Map(jobs.map((job) => [job.id, job]));
  jobs = listed;
  const moved = jobs.filter((job) => {
    const old = before.get(job.id);
    return (
      job.kind !== "export" &&
      (old || poll > 1) &&
      (isFinished(job) ? old?.state !== job.state : old?.result.added !== job.result.added)
    );
  });
  for (const job of moved.filter(isFinished)) {
    const outcome = (job.state === "done" && job.summary) || STATES[job.state].toLowerCase();
    toast(`${job.title}: ${job.error ?? outcome}`, { isError: needsALook(job) });
  }
  events.dispatchEvent(new Event("jobs"));
  if (moved.length) await announceChange();
}

/** A job's progress, kept up to date in place, so that its Cancel button holds still. */
export function jobRow(id, signal) {
  const title = h("strong");
  const state = h("span.muted");
  const bar = h("progress", { max: 1 });
  const notes = h("div");
  const cancel = button("Cancel", async () => {
    cancel.disabled = true;
    await send("DELETE", `jobs/${id}`);
    await watchJobs();
  });
  const again = button("Start again", () => startJob(`${id}/again`));
  const controls = h("div.row", again, cancel);
  const row = h(
    "div.job",
    h("div.row.wraps", h("div.grow.lines", title, state), controls),
    bar,
    notes,
  );
  onJobs(() => {
    const job = jobs.find((each) => each.id === id);
    row.hidden = !job;
    if (!job) return;
    title.textContent = job.title;
    state.textContent = stateOf(job);
    state.className = needsALook(job) && !job.error ? "caution" : "muted";
    again.hidden = !job.can_repeat;
    if (job.share_done) bar.value = job.share_done;
    else bar.removeAttribute("value");
    bar.hidden = isFinished(job);
    cancel.hidden = isFinished(job) && job.state !== "cut_off";
    fill(
      notes,
      job.error && h("p.problem", job.error),
      job.notes.map((note) => h("p.muted", note)),
      adviceFor(job.codes).map((advice) => h("p", advice)),
    );
  }, signal);
  return row;
}

export function closedSignal(dialog) {
  const closed = new AbortController();
  dialog.addEventListener("close", () => closed.abort());
  return closed.signal;
}

/** `showExport(id)` opens a finished export again. */
export function jobsButton(showExport) {
  const element = button(
    "",
    () => {
      const list = h("div.stack");
      const signal = closedSignal(openDialog("Background work", list));
      putAway(...jobs);
      const isClip = (job) => job.kind === "export" && job.state === "done";
      let listed;
      onJobs(() => {
        if (listed === (listed = `${jobs.map((job) => [job.id, isClip(job)])}`)) return;
        fill(
          list,
          jobs
            .toReversed()
            .map((job) => [
              jobRow(job.id, signal),
              isClip(job) && button("Show the clip", () => showExport(job.id)),
            ]),
        );
      }, signal);
    },
    { look: "quiet", id: "jobs" },
  );
  onJobs(() => {
    const running = jobs.find((job) => !isFinished(job));
    element.hidden = !jobs.length;
    element.classList.toggle("busy", Boolean(running));
    element.classList.toggle(
      "problem",
      !running && Boolean(jobs.length) && isNews(jobs.at(-1)),
    );
    element.lastChild.textContent = running
      ? `${running.stage || "Waiting"} ${percent(running.share_done)}`
      : jobs.some(({ state }) => state === "cut_off")
        ? "Work was cut off"
        : "Activity";
  });
  return element;
}
