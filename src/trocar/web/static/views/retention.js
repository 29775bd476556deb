// @ts-check
// An admin's screen for the retention rule, what it makes due, withdrawn consent and old models.

import { api, linkTo, send } from "../parts/api.js";
import { button, checkbox, fill, h, openForm, select, toast } from "../parts/dom.js";
import { count } from "../parts/format.js";
import { library, refreshLibrary } from "../parts/library.js";
import { paragraphs, tellRemoved } from "./case_removal.js";
import { TASKS } from "./scores.js";

/**
 * @typedef {{ months: number, date_field: string, keep_collected: boolean }} Rule
 * @typedef {{ id: string, case: string, dated: string, is_operation_date: boolean,
 *   collections: string[] }} Expired
 * @typedef {{ rule: Rule | null, due: Expired[], kept: Expired[], notes: string[] }} Retention
 * @typedef {{ alias: string, withdrawn_at: string, reason: "consent" | "retention" }} Withdrawal
 * @typedef {import("./scores.js").Model} Model
 * @typedef {() => Promise<void>} Redraw
 */

const day = (/** @type {string} */ time) =>
  new Date(time).toLocaleDateString([], { dateStyle: "medium" });

/** @param {HTMLElement} root */
export async function showRetention(root) {
  async function redraw() {
    const [found, { withdrawals }, { models }] = await Promise.all([
      api("retention"),
      api("withdrawals"),
      api("models"),
    ]);
    const due = found.rule && dueCard(found, redraw);
    const learnt = models.filter((/** @type {Model} */ model) => model.origin !== "stock");
    fill(
      root,
      ruleCard(found.rule, redraw),
      due,
      withdrawalsCard(withdrawals, redraw),
      learnt.length > 0 && modelsCard(learnt, redraw),
    );
  }
  await redraw();
}

/** @type {(rule: Rule | null, redraw: Redraw) => HTMLElement} */
function ruleCard(rule, redraw) {
  const per = rule && rule.months % 12 ? 1 : 12;
  const age = h("input", { type: "number", min: 1, max: 1200, placeholder: "For good" });
  age.value = rule ? rule.months / per : "";
  const units = Object.entries({ 1: "Months", 12: "Years" });
  const unit = select("Unit", units, per);
  const { fields } = /** @type {{ fields: { name: string, holds_dates: boolean }[] }} */ (library);
  const dated = fields.filter((one) => one.holds_dates);
  const chosen = rule?.date_field ?? "date";
  const names = new Set(["date", chosen, ...dated.map((one) => one.name)]);
  const choices = [...names].map((name) => [name, name]);
  const field = select("From the field", choices, chosen);
  const keep = checkbox("Keep cases that are in a collection", rule?.keep_collected ?? true);
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    await send("PUT", "retention", {
      months: age.value ? age.value * unit.value : null,
      date_field: field.value,
      keep_collected: keep.control.checked,
    });
    toast("The rule is saved.");
    await redraw();
  };
  return h(
    "form.card.stack",
    { onsubmit },
    h("h2", "Retention rule"),
    h(
      "p.muted",
      "A case falls due this long after its operation or, if it has no date, after the day it was added. Nothing is erased until an admin confirms it here.",
    ),
    h(
      "div.admin-fields",
      h("label.field", "Keep cases for", age),
      h("label.field", "Unit", unit),
      h("label.field", "From the field", field),
    ),
    keep,
    h("div.row", h("button.button.primary", "Save the rule")),
  );
}

/** @type {(found: Retention, redraw: Redraw) => HTMLElement} */
function dueCard({ due, kept, notes }, redraw) {
  const ticks = due.map((one) =>
    h("input", { type: "checkbox", checked: true, ariaLabel: one.case }),
  );
  function erase() {
    const ticked = due.filter((_, place) => ticks[place].checked);
    if (!ticked.length) return toast("Tick the cases to erase.");
    const text =
      "Their frames, labels, notes and uploaded recordings are erased for good. Recordings in the server's own folders stay until you delete them there, but are not added again.";
    return openForm(
      `Erase ${count(ticked.length, "case")}?`,
      [h("p.names", ticked.map((one) => one.case).join(", ")), h("p.muted", text)],
      {
        action: "Erase",
        look: "danger",
        async onsubmit() {
          const done = await send("POST", "retention/erase", {
            case_ids: ticked.map((one) => one.id),
          }).finally(redraw);
          await refreshLibrary();
          tellRemoved(done);
        },
      },
    );
  }
  const rows = due.map((one, place) => expiredRow(one, ticks[place]));
  return h(
    "section.card.stack",
    h("h2", due.length ? `${count(due.length, "case")} due` : "No case is due"),
    due.length > 0 && [
      h("ul.ledger", rows),
      paragraphs(notes),
      h(
        "div.row",
        button("Erase the ticked cases", erase, /** @type {any} */ ({ look: "danger" })),
      ),
    ],
    kept.length > 0 && [
      h("h2", "As old, but kept for teaching"),
      h(
        "ul.ledger",
        kept.map((one) => expiredRow(one, null)),
      ),
    ],
  );
}

/** @type {(one: Expired, tick: HTMLElement | null) => HTMLElement} */
function expiredRow(one, tick) {
  const when = `${one.is_operation_date ? "Operated" : "Added"} ${day(`${one.dated}T00:00`)}`;
  const where = one.collections.length ? `, in ${one.collections.join(", ")}` : "";
  const link = h("a.what", { href: linkTo(`case/${one.id}`) }, one.case);
  return h("li", tick, link, h("span.muted", when + where));
}

/** @type {(withdrawals: Withdrawal[], redraw: Redraw) => HTMLElement} */
function withdrawalsCard(withdrawals, redraw) {
  /** @param {string} alias */
  function lift(alias) {
    const text =
      "Do this only if it was a mistake, or the case may now be kept. The recording can then be added anew, without its labels. The audit log records that you did this.";
    openForm(`Lift the withdrawal of ${alias}?`, h("p", text), {
      action: "Lift the withdrawal",
      look: "danger",
      onsubmit: () => send("DELETE", `withdrawals/${alias}`).then(redraw),
    });
  }
  /** @param {Withdrawal} withdrawal */
  const row = ({ alias, withdrawn_at }) =>
    h(
      "li",
      h("a.what", { href: linkTo("admin/audit", { case: alias }) }, alias),
      h("span.muted", day(withdrawn_at)),
      button("Lift", () => lift(alias)),
    );
  const rows = withdrawals.filter((one) => one.reason === "consent").map(row);
  const expired = withdrawals.filter((one) => one.reason === "retention").map(row);
  return h(
    "section.card.stack",
    h("h2", "Withdrawn consent"),
    h(
      "p.muted",
      "When a patient withdraws consent, remove the case in its Details and say so. Its footage is then never taken in again, from a copy or from a backup.",
    ),
    rows.length > 0 && h("ul.ledger", rows),
    expired.length > 0 &&
      h(
        "details",
        h("summary", `Also kept out: ${count(expired.length, "case")} that the rule erased`),
        h("ul.ledger", expired),
      ),
  );
}

/** @type {(models: Model[], redraw: Redraw) => HTMLElement} */
function modelsCard(models, redraw) {
  /** @param {number} number */
  function remove(number) {
    const text =
      "It is erased for good, so you cannot go back to it. Copies in backups and in exported files stay.";
    openForm(`Remove model ${number}?`, h("p", text), {
      action: "Remove",
      look: "danger",
      onsubmit: () => send("DELETE", `models/${number}`).finally(redraw),
    });
  }
  /** @param {Model} model */
  const row = ({ number, task, procedure, origin, saved_at, active }) =>
    h(
      "li",
      h("span.what", `Model ${number}: ${TASKS[task] ?? task}`, procedure && ` of ${procedure}`),
      h("span.muted", `${origin === "imported" ? "Imported" : "Trained"} ${day(saved_at)}`),
      active
        ? h("span.chip", "In use")
        : button(
            "Remove",
            () => remove(number),
            /** @type {any} */ ({ ariaLabel: `Remove model ${number}` }),
          ),
    );
  return h(
    "section.card.stack",
    h("h2", "Models"),
    h(
      "p.muted",
      "A model keeps what it learnt from a case that has been removed. To be rid of that, train again in Review, without Quick, and then remove the earlier models here.",
    ),
    h("ul.ledger.models", models.map(row)),
  );
}
