// @ts-check
// Forms that take a password.

import { h } from "./dom.js";
import { capitalised } from "./format.js";

/**
 * @param {string} label
 * @param {HTMLElement} input
 */
export const field = (label, input) => h("label.field", label, input);

/** @param {"current-password" | "new-password"} autocomplete */
export const passwordInput = (autocomplete) =>
  h("input", { type: "password", required: true, autocomplete });

/** @param {string} message */
export const sentence = (message) => capitalised(message).replace(/(?<![.?])$/, ".");

/**
 * Two fields for a new password. `value()` throws if they differ.
 * @param {string} label
 * @param {number} fewest
 */
export function newPassword(label, fewest) {
  const [input, again] = [passwordInput("new-password"), passwordInput("new-password")];
  return {
    input,
    fields: [
      field(label, input),
      field(`${label} again`, again),
      h("p.muted", `At least ${fewest} characters. A few unrelated words work well.`),
    ],
    value() {
      if (input.value !== again.value) throw new Error("The two passwords differ.");
      return input.value;
    },
  };
}

/**
 * A form that says above its button why `onsubmit` failed.
 * @param {unknown[]} fields
 * @param {string} action
 * @param {() => Promise<void>} onsubmit
 */
export function submitting(fields, action, onsubmit) {
  const problem = h("p.problem", { role: "alert" });
  const submit = h("button.button.primary", action);
  const form = h("form.stack", fields, problem, submit);
  form.addEventListener("submit", async (/** @type {Event} */ event) => {
    event.preventDefault();
    problem.textContent = "";
    submit.disabled = true;
    await onsubmit().catch((error) => (problem.textContent = sentence(error.message)));
    submit.disabled = false;
  });
  return form;
}
