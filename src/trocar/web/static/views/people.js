// @ts-check
// An admin's list of users and shared addresses.

import { checkSession, session } from "../parts/account.js";
import { api, send } from "../parts/api.js";
import { button, fill, h, openDialog, openForm, select, toast } from "../parts/dom.js";
import { field, submitting } from "../parts/passwords.js";
import { ROLES } from "../parts/roles.js";
import { addressToCopy, showSharing } from "../parts/shell.js";

/**
 * @typedef {{ name: string, role: string, has_password: boolean, has_token: boolean,
 *   invited_until_s: number | null, signed_in_s: number | null }} Account
 * @typedef {{ users: Account[], addresses: Account[], invitation_days: number }} People
 */

const ROLE_CHOICES = Object.entries(ROLES).map(([role, { title }]) => [role, title]);
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} name */
const pathOf = (name) => `users/${encodeURIComponent(name)}`;

/**
 * @param {HTMLElement} root
 * @param {{ signal: AbortSignal }} visit
 */
export async function showPeople(root, { signal }) {
  /** @type {People} */
  let people;

  async function draw() {
    people = await api("users", { signal });
    fill(
      root,
      h(
        "div.page-head",
        h("h1.grow", "People"),
        button("Invite someone", askWhom, { icon: "add", look: "primary" }),
      ),
      h(
        "ul.card.people",
        { "aria-label": "People" },
        people.users.map(userRow),
        !people.users.length &&
          h("li.muted", "Nobody has an account yet. Invite yourself as an admin, then the others."),
      ),
      h("h2.people-heading", "Shared addresses"),
      h(
        "p.muted",
        "Anyone who has one gets in with no name, so the log cannot say who it was. Withdraw them once everybody has an account.",
      ),
      h("ul.card.people", { "aria-label": "Shared addresses" }, ownersRow(), readOnlyRow()),
    );
  }

  /** @type {(method: string, path: string, body?: object) => Promise<any>} */
  async function change(method, path, body) {
    try {
      return await send(method, path, body);
    } finally {
      await checkSession(); // admins can change themselves
      await draw();
    }
  }

  /** @param {{ name: string, role: string, token?: boolean, exist_ok?: boolean }} order */
  async function admit(order) {
    const { name, url, token } = await change("POST", "users", order);
    const advice = token
      ? `A script that sends this as its bearer token acts as ${name}.`
      : `Send this to ${name} alone. It works once, within ${people.invitation_days} days.`;
    openDialog(
      `${token ? "Token" : "Invitation"} for ${name}`,
      h("p", `${advice} It cannot be shown again.`),
      addressToCopy(token ?? url, token ? "Token" : "Invitation address"),
    );
  }

  function askWhom() {
    const name = h("input", { required: true, autocomplete: "off", spellcheck: false });
    const may = h("p.muted", ROLES.viewer.may);
    const role = select("Role", ROLE_CHOICES, "viewer", () => {
      may.textContent = ROLES[role.value].may;
    });
    const dialog = openDialog(
      "Invite someone",
      submitting(
        [field("Name", name), field("Role", role), may],
        "Make the invitation",
        async () => {
          await admit({ name: name.value, role: role.value });
          dialog.close();
        },
      ),
    );
  }

  /** @param {Account} user */
  function userRow(user) {
    const { name } = user;
    /** @param {string} role */
    async function setRole(role) {
      await change("PATCH", pathOf(name), { role });
      toast(`${name} is now ${ROLES[role].noun}.`);
    }
    return h(
      "li",
      h(
        "div.lines.grow",
        h("div.row", h("strong", name), name === session.name && h("span.chip", "You")),
        h("span.muted", statusOf(user)),
      ),
      h(
        "div.row",
        select(`Role of ${name}`, ROLE_CHOICES, user.role, setRole),
        button("Manage", () => manage(user), { "aria-label": `Manage ${name}` }),
      ),
    );
  }

  /** @param {Account} user */
  function manage({ name, has_password, has_token }) {
    /** @param {boolean} token */
    async function renew(token) {
      await draw(); // another admin may have changed their role, or removed them
      const now = people.users.find((user) => user.name === name);
      if (now) await admit({ name, role: now.role, token, exist_ok: true });
    }
    /** @type {(text: string, action: string, act: () => unknown) => HTMLElement} */
    const choice = (text, action, act) =>
      h(
        "li",
        h("span.muted.grow", text),
        button(action, () => {
          dialog.close();
          return act();
        }),
      );
    const dialog = openDialog(
      name,
      h(
        "ul.people",
        has_password
          ? choice("An address for choosing a new password.", "Reset password", () => renew(false))
          : choice("It replaces any earlier one.", "New invitation", () => renew(false)),
        choice(
          has_token ? "For scripts. The present one stops working." : "For scripts.",
          "New token",
          () => renew(true),
        ),
        choice("Their access ends at once.", "Remove", () =>
          confirmRemoval(
            name,
            `Remove ${name}?`,
            "They are signed out everywhere at once. Their labels and notes stay, and so does the log of what they did.",
            "Remove",
          ),
        ),
      ),
    );
  }

  /** @type {(name: string, title: string, text: string, action: string) => void} */
  function confirmRemoval(name, title, text, action) {
    const onsubmit = () => change("DELETE", pathOf(name));
    openForm(title, h("p", text), { action, look: "danger", onsubmit });
  }

  /** @type {(name: string, title: string, text: string, ...tools: unknown[]) => HTMLElement} */
  function addressRow(name, title, text, ...tools) {
    const chip = works(name) ? h("span.chip.warning", "Active") : h("span.chip", "Withdrawn");
    const lines = h(
      "div.lines.grow",
      h("div.row", h("strong", title), chip),
      h("span.muted", text),
    );
    return h("li", lines, h("div.row", tools));
  }

  /** @param {string} name */
  const works = (name) => people.addresses.some((one) => one.name === name);

  /** @param {string} name */
  const withdrawButton = (name, title = `the ${name} address`) =>
    button(
      "Withdraw",
      () =>
        confirmRemoval(
          name,
          `Withdraw ${title}?`,
          "It stops working at once and for good, in every browser and script that uses it.",
          "Withdraw",
        ),
      { "aria-label": `Withdraw ${title}` },
    );

  function ownersRow() {
    const isMine = session.name === "owner";
    const text = !works("owner")
      ? "Only someone at Trocar's own computer can make a new one."
      : `It can do all that an admin can.${isMine ? " To withdraw it, first sign in by name." : ""}`;
    const withdraw = works("owner") && !isMine && withdrawButton("owner", "the owner's address");
    return addressRow("owner", "The owner's address", text, withdraw);
  }

  function readOnlyRow() {
    async function renew() {
      await change("POST", "sharing/address");
      await showSharing();
    }
    return addressRow(
      "read-only",
      "The read-only address",
      "It shows what a viewer sees.",
      works("read-only")
        ? [button("Show", showSharing), withdrawButton("read-only")]
        : button("Make a new one", renew),
    );
  }

  await draw();
}

/** @param {Account} user */
function statusOf({ has_password, has_token, invited_until_s, signed_in_s }) {
  const facts = [
    has_password && signed_in_s && `Last signed in ${DATE.format(signed_in_s * 1000)}`,
    invited_until_s && `Invited until ${DATE.format(invited_until_s * 1000)}`,
    has_token && "Has a token for scripts",
  ];
  return facts.filter(Boolean).join(" · ") || "Their invitation has expired";
}
