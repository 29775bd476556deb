// @ts-check
// The page for those who are not signed in, and for accepting an invitation.

import { send } from "../parts/api.js";
import { fill, h } from "../parts/dom.js";
import { field, newPassword, passwordInput, sentence, submitting } from "../parts/passwords.js";
import { ROLES } from "../parts/roles.js";

const view = document.querySelector("#view");

function showSignIn() {
  const name = h("input", {
    name: "username",
    required: true,
    autocomplete: "username",
    autocapitalize: "none",
    spellcheck: false,
  });
  const password = passwordInput("current-password");
  const isStale = new URLSearchParams(location.search).has("token");
  fill(
    view,
    h("h1", "Sign in"),
    isStale && h("p.callout", "That address no longer works, or a part of it is missing."),
    submitting([field("Name", name), field("Password", password)], "Sign in", async () => {
      await send("POST", "session", { name: name.value, password: password.value });
      location.reload(); // the same address now gives the app, at the place that was asked for
    }),
    h("p.muted", "No account, or forgotten your password? Ask an admin for an invitation."),
    h("p.muted", "If Trocar is yours alone, open the whole address that it showed as it started."),
  );
  name.focus();
}

/** @param {string} invitation */
async function showInvitation(invitation) {
  const { name, role, fewest_letters } = await send("POST", "invitation", { invitation });
  const chosen = newPassword("Password", fewest_letters);
  const named = h("input", { value: name, readOnly: true, autocomplete: "username" });
  fill(
    view,
    h("h1", "Choose your password"),
    h("p.muted", `You are invited as ${ROLES[role].noun}. ${ROLES[role].may}`),
    submitting([field("Name", named), chosen.fields], "Save and sign in", async () => {
      await send("PUT", "invitation", { invitation, password: chosen.value() });
      location.replace("./");
    }),
  );
  chosen.input.focus();
}

/** @param {Error} error */
function showRefusal(error) {
  fill(
    view,
    h("h1", "This invitation cannot be used"),
    h("p.muted", sentence(error.message)),
    h("a.button", { href: "./" }, "Go to sign in"),
  );
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "dark";
if (location.pathname.endsWith("/invitation")) {
  addEventListener("hashchange", () => location.reload());
  await showInvitation(location.hash.slice(1)).catch(showRefusal);
} else showSignIn();
