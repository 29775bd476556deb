// @ts-check
// Renaming and merging phases throughout the library.

import { send } from "../parts/api.js";
import { fill, h, iconButton, openDialog, openForm, toast } from "../parts/dom.js";
import { count } from "../parts/format.js";
import { announceChange, library, swatch } from "../parts/library.js";

/** @returns {string[]} */
const phases = () =>
  /** @type {any} */ (library).phases.map((/** @type {{ label: string }} */ one) => one.label);

/** @param {string} name */
const keyOf = (name) => name.normalize("NFKC").toLowerCase().replace(/\s/g, "");

/**
 * Whether two names differ at most in capitals and spaces, and so are one to the library.
 * @param {string} first
 * @param {string} second
 */
export const sameName = (first, second) => keyOf(first) === keyOf(second);

/**
 * @param {string} phase
 * @param {string} to
 */
export async function renameEverywhere(phase, to) {
  const { case_count } = await send("POST", "phases/rename", { phase, to });
  toast(`${phase} is now ${to}, in the labels of ${count(case_count, "case")} and in predictions.`);
  await announceChange();
}

export function showPhaseNames() {
  const list = h("ul.entries");
  const draw = () =>
    fill(
      list,
      phases().map((phase) =>
        h(
          "li",
          swatch(phase),
          h("span.grow.clipped", phase),
          iconButton("edit", `Rename or merge ${phase}`, () => askName(phase, draw)),
        ),
      ),
    );
  draw();
  openDialog(
    "Phases",
    h("p.muted", "A new name holds in every case, and in what the model predicts."),
    list,
  );
}

/**
 * @param {string} phase
 * @param {() => unknown} ondone
 */
function askName(phase, ondone) {
  const others = phases().filter((other) => other !== phase);
  const input = h("input", { value: phase, required: true, list: "phases", autocomplete: "off" });
  const effect = h("p", { role: "status" });
  const choices = others.map((other) => h("option", { value: other }));
  const target = () => others.find((other) => sameName(other, input.value));
  const dialog = openForm(
    `Rename ${phase}`,
    [h("label.field", "New name", input), h("datalist", { id: "phases" }, choices), effect],
    {
      action: "Rename",
      async onsubmit() {
        await renameEverywhere(phase, target() ?? input.value);
        ondone();
      },
    },
  );
  const submit = dialog.querySelector("button.primary");
  input.oninput = () => {
    submit.textContent = target() ? "Merge" : "Rename";
    effect.className = target() ? "callout" : "muted";
    effect.textContent = target()
      ? `${phase} becomes part of ${target()} in every case. To part them again, each case's earlier labels must be restored, and the model trained.`
      : "Give it the name of another phase to merge the two.";
  };
  input.oninput();
  input.select();
}
