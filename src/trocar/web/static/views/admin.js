// @ts-check
// An admin's screens, as tabs under one entry of the menu.

import { h } from "../parts/dom.js";
import { showAudit } from "./audit.js";
import { showPeople } from "./people.js";
import { showRetention } from "./retention.js";
import { showUpkeep } from "./upkeep.js";

/**
 * @typedef {{ params: URLSearchParams, signal: AbortSignal }} Visit
 * @typedef {(root: HTMLElement, visit: Visit) => unknown} Screen
 */

/**
 * By the address `#/admin/NAME`, each screen's title and the function that fills its tab.
 * @type {Record<string, [string, Screen]>}
 */
const SCREENS = {
  people: ["People", showPeople],
  audit: ["Audit log", showAudit],
  retention: ["Retention", showRetention],
  backup: ["Backup", showUpkeep],
};

/**
 * @param {HTMLElement} root
 * @param {Visit & { id?: string }} visit
 */
export async function showAdmin(root, { id = "", params, signal }) {
  const name = Object.hasOwn(SCREENS, id) ? id : Object.keys(SCREENS)[0];
  const tabs = Object.entries(SCREENS).map(([each, [title]]) =>
    h("a", { href: `#/admin/${each}`, ariaCurrent: each === name ? "page" : null }, title),
  );
  const screen = h("div.stack");
  root.classList.add("page", "admin");
  root.append(h("nav.admin-tabs", { "aria-label": "Admin" }, tabs), screen);
  await SCREENS[name][1](screen, { params, signal });
}
