// The case on screen, its marks, and the edits on their way to the server.

import { api, send, showAnew } from "../parts/api.js";
import { h, openForm, toast, Watched } from "../parts/dom.js";
import { clamp, rounded } from "../parts/format.js";
import { library, refreshLibrary } from "../parts/library.js";
import { runningAt, stretchesOf } from "../parts/stretches.js";
import { PHASE_TRACK } from "../parts/timeline_drawing.js";

const USUAL_MOMENT_S = 10;
const MISSING = 404;
const CONFLICT = 409;
const SERVER_FAULT = 500;

/** Whether a failure lies with the server or the network, and not with the edit. */
const mayPass = ({ status }) => !status || status >= SERVER_FAULT;

export const askForMarks = () =>
  toast("Mark the stretch first, with the two bracket buttons or with I and O.");

function askToTryAgain(cause) {
  return new Promise((resolve) => {
    const dialog = openForm(
      "Your edit was not saved",
      [
        h("p.problem", cause),
        h("p", "If you cancel, the edits that you made after it are dropped too."),
      ],
      { action: "Try again", onsubmit: () => resolve(true) },
    );
    // Whoever is labelling may press Space next, which must not drop their work.
    dialog.querySelector("button.primary").focus();
    dialog.addEventListener("close", () => resolve(false));
  });
}

/** Fires `case` when the case has changed, and `marks` when the marks have. */
export class OpenCase extends Watched {
  marks = { in_s: null, out_s: null };
  #saving = Promise.resolve();
  #failures = 0;
  #areMarksFresh = false; // set by hand here, and not left in the address by a search

  /** With `isApart`, the case holds the user's own phases and nobody else's. */
  constructor(case_, player, signal, isApart) {
    super();
    Object.assign(this, {
      case: case_,
      stretches: stretchesOf(case_.phases),
      player,
      signal,
      isApart,
    });
  }

  /** Calls `listener` whenever what lies under the playhead may have changed. */
  onMove(listener) {
    this.addEventListener("case", listener);
    this.player.on("time", listener);
  }

  spansOf(track) {
    return this.case.tracks.find(({ name }) => name === track)?.spans ?? [];
  }

  spanAt(track = PHASE_TRACK) {
    return this.player.spanIn(this.spansOf(track));
  }

  /** The phase that has begun before the playhead, and that the next mark will end. */
  get running() {
    return runningAt(this.case.phases, this.player.time_s);
  }

  mark(changes, { isFresh = true } = {}) {
    this.#areMarksFresh = isFresh;
    const marks = { ...this.marks };
    for (const [name, time_s] of Object.entries(changes)) {
      marks[name] = time_s == null ? null : rounded(clamp(time_s, 0, this.case.duration_s));
    }
    if (marks.in_s != null && marks.out_s != null && marks.out_s <= marks.in_s) {
      marks["in_s" in changes ? "out_s" : "in_s"] = null;
    }
    this.marks = marks;
    this.dispatchEvent(new Event("marks"));
  }

  /** The stretch between the marks, once both are set. */
  get marked() {
    const { in_s, out_s } = this.marks;
    return in_s != null && out_s != null ? { start_s: in_s, end_s: out_s } : null;
  }

  /** The marked stretch, for an edit that does not name it. A search's counts only while in it. */
  get meant() {
    const { marked } = this;
    const time_s = rounded(this.player.time_s);
    const isInside = marked?.start_s <= time_s && time_s <= marked?.end_s;
    return this.#areMarksFresh || isInside ? marked : null;
  }

  /** That stretch or another, for an edit that uses the marks up. */
  takeMarked(marked = this.meant) {
    if (marked) this.mark({ in_s: null, out_s: null });
    return marked;
  }

  /** What "this moment" means: the marks, the in mark up to now, or a stretch around now. */
  moment() {
    const { duration_s } = this.case;
    const { time_s } = this.player;
    if (this.marked) return this.marked;
    const { in_s } = this.marks;
    if (in_s != null && time_s > in_s + 0.1) return { start_s: in_s, end_s: rounded(time_s) };
    const start_s = clamp(time_s - USUAL_MOMENT_S / 2, 0, Math.max(duration_s - USUAL_MOMENT_S, 0));
    return {
      start_s: rounded(start_s),
      end_s: rounded(Math.min(start_s + USUAL_MOMENT_S, duration_s)),
    };
  }

  /**
   * Edits are sent one at a time, each naming the version that the one before it made. Those that
   * wait behind one that fails are dropped: they were meant for a timeline that never came about.
   * `change` may be a function that gives one, or nothing, when its turn comes.
   * Resolves to true once it is saved.
   */
  edit(change, track = PHASE_TRACK) {
    const failuresSeen = this.#failures;
    const madeAt_s = this.player.time_s;
    return this.#inTurn(async () => {
      if (failuresSeen !== this.#failures) return;
      const wanted = typeof change === "function" ? change() : change;
      if (!wanted) return;
      try {
        await this.#show(await this.#save({ track, change: wanted, apart: this.isApart }));
        return true;
      } catch (error) {
        try {
          if (error.status === CONFLICT) await this.#fetch();
        } finally {
          this.#failures += 1;
        }
        if (error.status === CONFLICT) {
          return toast(
            "This case was changed elsewhere, so your edit was not saved. This is how it stands now.",
            { isError: true },
          );
        }
        if (error.status === MISSING) return; // the whole screen says so
        if (!mayPass(error)) throw error;
        this.player.seek(madeAt_s); // or the next mark would stretch a phase over the lost one
      }
    });
  }

  /** While the server cannot save, the video stops and the person chooses whether to try again. */
  async #save(order) {
    const { id, version } = this.case;
    for (let isRetry = false; ; isRetry = true) {
      try {
        return await send("POST", `cases/${id}/edits`, { ...order, version });
      } catch (error) {
        if (isRetry && error.status === CONFLICT) {
          // The first try may have been saved, and only its answer lost.
          const fresh = await this.#read();
          if (fresh.last_edited_version === version) return fresh;
        }
        if (!mayPass(error)) throw error;
        this.player.video.pause();
        if (this.signal.aborted) toast(error.message, { isError: true });
        if (this.signal.aborted || !(await askToTryAgain(error.message))) throw error;
      }
    }
  }

  /** A change of something other than labels. */
  change(method, path, json) {
    return this.#inTurn(async () => {
      await send(method, path, json);
      await this.#fetch();
    });
  }

  /** Resolves once the edits made so far have had their turn. */
  get saved() {
    return this.#saving;
  }

  reload() {
    return this.#inTurn(() => this.#fetch());
  }

  #inTurn(task) {
    const done = this.#saving.then(task);
    this.#saving = done.catch(() => {});
    return done.then(); // a promise of its own, so that an error nobody catches is still shown
  }

  async #fetch() {
    try {
      if (!this.signal.aborted) await this.#show(await this.#read());
    } catch (error) {
      if (error.status !== MISSING) throw error;
      showAnew(); // which says that the case has gone
    }
  }

  #read() {
    return api(`cases/${this.case.id}`, { query: { apart: this.isApart }, signal: this.signal });
  }

  async #show(case_) {
    if (JSON.stringify(case_) === JSON.stringify(this.case)) return;
    const known = new Set(library.phases.map(({ label }) => label));
    if (case_.phases.some(({ label }) => !known.has(label))) await refreshLibrary();
    this.case = case_;
    this.stretches = stretchesOf(case_.phases);
    this.dispatchEvent(new Event("case"));
  }
}
