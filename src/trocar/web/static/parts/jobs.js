// Following the server's background jobs.

import { adviceFor } from "./advice.js";
import { api, send } from "./api.js";
import { button, fill, h, openDialog, toast } from "./dom.js";
import { percent } from "./format.js";
import { announceChange } from "./library.js";

const BUSY_POLL_MS = 400;
const IDLE_POLL_MS = 5000;
const STATES = { waiting: "Waiting", done: "Done", failed: "Failed", cancelled: "Cancelled" };

export let jobs = [];
const events = new EventTarget();
let timer;
let polls = 0;

export const isFinished = (job) => !["waiting", "running"].includes(job.state);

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
    toast(`${job.title}: ${job.error ?? STATES[job.state].toLowerCase()}`, {
      isError: Boolean(job.error),
    });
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
  });
  const row = h("div.job", h("div.row", h("div.grow.lines", title, state), cancel), bar, notes);
  onJobs(() => {
    const job = jobs.find((each) => each.id === id);
    if (!job) return;
    title.textContent = job.title;
    state.textContent =
      STATES[job.state] ?? `${job.stage} ${job.share_done ? percent(job.share_done) : "…"}`;
    if (job.share_done) bar.value = job.share_done;
    else bar.removeAttribute("value");
    bar.hidden = cancel.hidden = isFinished(job);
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
      fill(
        list,
        jobs
          .toReversed()
          .map((job) => [
            jobRow(job.id, signal),
            job.kind === "export" &&
              job.state === "done" &&
              button("Show the clip", () => showExport(job.id)),
          ]),
      );
    },
    { look: "quiet", id: "jobs" },
  );
  onJobs(() => {
    const running = jobs.find((job) => !isFinished(job));
    element.hidden = !jobs.length;
    element.classList.toggle("busy", Boolean(running));
    element.classList.toggle("problem", !running && jobs.at(-1)?.state === "failed");
    element.lastChild.textContent = running
      ? `${running.stage || "Waiting"} ${percent(running.share_done)}`
      : "Activity";
  });
  return element;
}
