// @ts-check
// What each labelling key does. It acts where the playhead was when it was pressed, on the phases
// as they are once the edits before it are saved.

import { askText, h, toast } from "../parts/dom.js";
import { middleOf, nearestEdge } from "../parts/spans.js";
import { runningAt, stretchAt } from "../parts/stretches.js";
import { renameEverywhere, sameName } from "./phase_names.js";

/** @typedef {import("../parts/stretches.js").Span} Span */

/**
 * @param {any} open The case on screen.
 * @param {string[]} labels The names to suggest.
 */
export function phaseActions(open, labels) {
  const now = () => open.player.time_s;
  /** @type {(time_s: number) => Span | undefined} */
  const under = (time_s) => stretchAt(open.stretches, time_s);
  /**
   * A phase that has begun lies over the prediction, as the picture's badge says.
   * @type {(time_s: number) => Span | undefined}
   */
  const topmost = (time_s) => runningAt(open.case.phases, time_s) ?? under(time_s);
  const sayNothingHere = () => toast("Nothing is labelled here.");

  /**
   * @param {typeof under} find
   * @param {(span: Span, time_s: number) => object | void} changeOf
   */
  const acting = (find, changeOf) => () => {
    const time_s = now();
    return open.edit(() => {
      const span = find(time_s);
      return span ? changeOf(span, time_s) : sayNothingHere();
    });
  };
  /** @type {(span: Span, label: string | null) => object} */
  const relabelled = ({ start_s, end_s, is_open }, label) =>
    is_open && label
      ? { kind: "rename", time_s: start_s, label }
      : { kind: "paint", start_s, end_s, label };
  /** @type {(kind: "undo" | "redo") => () => unknown} */
  const stepping = (kind) => () =>
    open.edit(() =>
      open.case[`can_${kind}`] ? { kind } : toast(`You have nothing to ${kind} in this case.`),
    );

  /** It asks at once, or a name typed while an earlier edit is being saved would act as keys. */
  function rename() {
    const [time_s, label] = [now(), h("span", "Now")];
    const found = open.saved.then(() => topmost(time_s));
    const dialog = askText("Rename this stretch", {
      label,
      suggestions: /** @type {any} */ (labels),
      extra: null,
      action: "Rename",
      async onsubmit(/** @type {string} */ name) {
        const span = await found;
        if (!span) return;
        // A label has one spelling in all cases.
        if (name !== span.label && sameName(name, span.label))
          await renameEverywhere(span.label, name);
        else await open.edit(relabelled(span, name));
      },
    });
    found.then((/** @type {Span | undefined} */ span) => {
      if (span) return label.append(` ${span.label}`);
      dialog.close();
      sayNothingHere();
    });
  }

  return {
    /** @param {string} label */
    begin(label) {
      const marked = open.takeMarked();
      return open.edit(
        marked ? { kind: "paint", ...marked, label } : { kind: "mark", time_s: now(), label },
      );
    },
    async end() {
      const time_s = now();
      let before = "";
      const isSaved = await open.edit(() => {
        before = open.case.version;
        return { kind: "mark", time_s, label: null };
      });
      if (isSaved && open.case.version === before && under(time_s)?.source === "model")
        toast("This phase is the model's. To end it here, drag its boundary.");
    },
    split: acting(under, (_, time_s) => ({ kind: "split", time_s })),
    merge: acting(under, (span) => ({ kind: "merge", time_s: middleOf(span) })),
    confirm: acting(under, (span) =>
      span.source === "model" ? relabelled(span, span.label) : toast("A person labelled this."),
    ),
    erase: acting(topmost, (span) => relabelled(span, null)),
    rename,
    pullBoundary() {
      const to_s = now();
      return open.edit(() => {
        const time_s = nearestEdge(open.stretches, to_s);
        return time_s == null ? sayNothingHere() : { kind: "move", time_s, to_s };
      });
    },
    nextDoubt() {
      /** @type {Span[]} */
      const doubts = open.case.doubts;
      const doubt = doubts.find(({ start_s }) => start_s > now() + 0.01) ?? doubts[0];
      if (doubt) open.player.seek(doubt.start_s);
    },
    undo: stepping("undo"),
    redo: stepping("redo"),
  };
}
