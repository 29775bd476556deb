// @ts-check
// Who is signed in: their menu, the trainees' view, and noticing when their access changes.

import { api, apiUrl, send } from "./api.js";
import { button, h, openDialog, toast } from "./dom.js";
import { field, newPassword, passwordInput, submitting } from "./passwords.js";
import { ROLES } from "./roles.js";

const CHECK_EVERY_MS = 15_000;

export const session = { name: "", role: "", kind: "", is_trainee_view: false, fewest_letters: 0 };

export async function loadSession() {
  Object.assign(session, await api("session"));
}

/** Has the page start again whenever the session ends or its role changes. */
export function watchSession() {
  setInterval(checkSession, CHECK_EVERY_MS);
  for (const type of ["focus", "hashchange", "refused"]) addEventListener(type, checkSession);
  // Back must not bring patients onto the screen after signing out.
  addEventListener("pageshow", (event) => event.persisted && checkSession());
  if (session.is_trainee_view) document.body.prepend(traineeBanner());
}

export async function checkSession() {
  const answer = await fetch(apiUrl("session")).catch(() => null);
  // A lost network ends no session.
  const now = answer?.ok ? await answer.json().catch(() => session) : session;
  if (answer?.status === 401 || now.name !== session.name || now.role !== session.role) {
    location.reload();
  }
}

const traineeBanner = () =>
  h(
    "aside.trainee-view",
    { "aria-label": "Trainee's view" },
    h("span", "This is what trainees see."),
    h("a", { href: "../" }, "Back to my view"),
  );

export const traineeViewLink = () =>
  h(
    "a.button",
    { href: `trainee/${location.hash.startsWith("#/case/") ? location.hash : ""}` },
    "View as a trainee",
  );

export function showAccount() {
  const { name, role, kind, is_trainee_view } = session;
  const who =
    kind === "address"
      ? `You came by the ${role === "admin" ? "owner's" : "read-only"} address, which has no name.`
      : `You are signed in as ${ROLES[role].noun}.`;
  const changePassword = () => {
    dialog.close();
    askPassword();
  };
  const dialog = openDialog(
    kind === "address" ? "Your account" : name,
    h("p", who),
    h("p.muted", ROLES[role].may),
    h(
      "div.toolbar",
      role !== "viewer" && !is_trainee_view && traineeViewLink(),
      kind === "session" && button("Change password", changePassword),
      button("Sign out", signOut),
    ),
  );
}

async function signOut() {
  await send("DELETE", "session");
  location.replace(session.is_trainee_view ? "../" : "./");
}

function askPassword() {
  const current = passwordInput("current-password");
  const chosen = newPassword("New password", session.fewest_letters);
  const fields = [
    h("input", { value: session.name, autocomplete: "username", hidden: true }),
    field("Current password", current),
    chosen.fields,
  ];
  const dialog = openDialog(
    "Change password",
    submitting(fields, "Change password", async () => {
      await send("PUT", "password", { current: current.value, new: chosen.value() });
      dialog.close();
      toast("Your password has changed. Your other browsers are signed out.");
    }),
  );
}
