// @ts-check
// An admin's screen for the audit log: who did what, to which case, and when.

import { api, apiUrl, linkTo, Refusal, remember } from "../parts/api.js";
import { button, fill, h, icon, select } from "../parts/dom.js";
import { capitalised } from "../parts/format.js";

/** @typedef {Record<"time" | "user" | "action" | "case" | "detail" | "interface", string>} Event */

const PAGE = 50;
/** @type {Record<string, string>} */
const ACTIONS = {
  "sign-in": "Sign-in",
  view: "Viewing",
  search: "Search",
  add: "Adding",
  edit: "Edit",
  train: "Training",
  export: "Export",
  remove: "Removal",
  access: "Access",
};

/**
 * @param {HTMLElement} root
 * @param {{ params: URLSearchParams, signal: AbortSignal }} visit
 */
export async function showAudit(root, { params, signal }) {
  const names = ["user", "action", "case", "since", "until"];
  const wanted = Object.fromEntries(names.map((name) => [name, params.get(name) ?? ""]));
  const [results, users] = [h("div.stack"), select("User", [], "", choose("user"))];
  const download = h("a.button", { download: "" }, icon("export"), "Export as CSV");
  let latest = 0;
  let newest = ""; // later pages count back from here, so that new events do not shift them

  /** @param {string} name */
  function choose(name) {
    return (/** @type {string} */ value) => {
      wanted[name] = value.trim();
      remember("admin/audit", wanted);
      return show(0);
    };
  }

  /** @type {(name: string, label: string, props: object) => HTMLElement} */
  function input(name, label, props) {
    const onchange = (/** @type {any} */ event) => choose(name)(event.target.value);
    return h("label.field", label, h("input", { value: wanted[name], onchange, ...props }));
  }

  /** @param {number} offset */
  async function show(offset) {
    const turn = ++latest;
    // Days begin and end where the reader is, which need not be where the server is.
    const since = wanted.since && new Date(`${wanted.since}T00:00`).toJSON();
    const until = wanted.until && new Date(`${wanted.until}T23:59:59.999`).toJSON();
    download.href = apiUrl("audit/export", { ...wanted, since, until });
    const query = { ...wanted, since, until: offset ? newest : until, offset, limit: PAGE };
    const page = await api("audit", /** @type {any} */ ({ query, signal })).catch((error) => {
      if (error instanceof Refusal) return error;
      throw error;
    });
    if (turn !== latest) return;
    if (page instanceof Refusal) {
      fill(results, h("p.callout", capitalised(page.message)));
      return;
    }
    if (!offset) newest = page.events[0]?.time;
    const known = [...new Set(["", ...page.users, wanted.user])];
    fill(
      users,
      known.map((name) => h("option", { value: name }, name || "Anyone")),
    ).value = wanted.user;
    const rows = page.events.map((/** @type {Event} */ one) => eventRow(one, page.present));
    /** @type {(label: string, to: number, can: boolean) => HTMLElement} */
    const turnTo = (label, to, can) =>
      button(label, () => show(to), /** @type {any} */ ({ disabled: !can }));
    fill(
      results,
      page.fault && h("p.callout", `What is done now is not being recorded: ${page.fault}.`),
      rows.length ? h("ul.card.ledger.events", rows) : h("p.card.muted", "No event fits."),
      (offset > 0 || page.has_older) &&
        h(
          "div.row.paging",
          turnTo("Newer", offset - PAGE, offset > 0),
          h("span.muted", `${offset + 1} to ${offset + rows.length}`),
          turnTo("Older", offset + PAGE, page.has_older),
        ),
    );
  }

  const actions = [["", "Any"], ...Object.entries(ACTIONS)];
  root.append(
    h(
      "p.muted",
      "Who did what, the newest first. Cases go by their aliases, so the log names no patient, and stays when a case is removed.",
    ),
    h(
      "div.admin-fields",
      h("label.field", "User", users),
      h("label.field", "Action", select("Action", actions, wanted.action, choose("action"))),
      input("since", "From", { type: "date" }),
      input("until", "To", { type: "date" }),
      input("case", "Case", { type: "search", placeholder: "Name or alias" }),
      download,
    ),
    results,
  );
  await show(0);
}

/** @type {(event: Event, present: string[]) => HTMLElement} */
function eventRow(event, present) {
  const when = new Date(event.time).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "medium",
  });
  const alias = present.includes(event.case)
    ? h("a", { href: linkTo(`case/${event.case}`) }, event.case)
    : h("span.muted", { title: event.case && "No longer in the library" }, event.case);
  const isWeighty = ["export", "remove", "access"].includes(event.action);
  return h(
    "li",
    h("time.muted", { dateTime: event.time }, when),
    h("span.who", event.user, event.interface !== "web" && h("span.muted", ", on the server")),
    h(isWeighty ? "span.chip.warning" : "span.chip", ACTIONS[event.action] ?? event.action),
    h("span.what", capitalised(event.detail)),
    h("span.alias", alias),
  );
}
