// Shows the view that the address names. A view's `signal` aborts when it is left.

import { loadSession, watchSession } from "./parts/account.js";
import { button, h, toast } from "./parts/dom.js";
import { capitalised } from "./parts/format.js";
import { watchJobs } from "./parts/jobs.js";
import { isAdmin, isOwner, refreshLibrary } from "./parts/library.js";
import { retrying } from "./parts/retrying.js";
import { noteScrolling, restoreScrolling } from "./parts/scrolling.js";
import { drawBar, markSection } from "./parts/shell.js";
import { showAdmin } from "./views/admin.js";
import { showCase } from "./views/case.js";
import { showCases } from "./views/cases.js";
import { showCollections } from "./views/collections.js";
import { showCompare } from "./views/compare.js";
import { showLive } from "./views/live.js";
import { showNotes } from "./views/notes.js";
import { showReview } from "./views/review.js";
import { showSearch } from "./views/search.js";
import { showSideBySide } from "./views/side_by_side.js";

// Each view, its section of the bar and, unless it is for everybody, who may see it.
const VIEWS = {
  library: [showCases, "library"],
  case: [showCase, "library"],
  search: [showSearch, "search"],
  collections: [showCollections, "collections"],
  notes: [showNotes, "notes"],
  review: [showReview, "review", { is: isOwner, who: "editors and admins" }],
  compare: [showCompare, "compare"],
  live: [showLive, "live"],
  admin: [showAdmin, "admin", { is: isAdmin, who: "admins" }],
  side: [showSideBySide, "compare"],
};

// These show the whole library, which a terminal may have changed meanwhile.
const OVERVIEWS = [showCases, showCompare, showReview];

const NO_SUCH_CASE = [
  "This case is not in the library",
  "It has been removed, or it is no longer shown to you.",
];

let leaving = new AbortController();

async function route(change) {
  if (change?.oldURL) noteScrolling(new URL(change.oldURL).hash);
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const address = new URL(location.origin + location.hash.replace(/^#\/?/, "/"));
  const [, name, id] = address.pathname.split("/");
  const [show, section, audience] = Object.hasOwn(VIEWS, name) ? VIEWS[name] : VIEWS.library;
  const root = h("div.view");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.getElementById("view").replaceChildren(root);
  markSection(section);
  document.title = `${capitalised(section)} · Trocar`; // never a case's name: histories keep titles
  if (audience && !audience.is())
    return showInstead(root, `This is for ${audience.who}`, "An admin can change your role.");
  try {
    if (change && OVERVIEWS.includes(show)) await refreshLibrary();
    await show(root, { id, params: address.searchParams, signal });
    if (!signal.aborted) restoreScrolling(location.hash);
  } catch (error) {
    if (signal.aborted) return;
    if (!error.isExpected) reportError(error);
    if (error.status === 404) showInstead(root, ...NO_SUCH_CASE);
    else showInstead(root, "This cannot be shown", error.message, button("Try again", route));
  }
}

function showInstead(root, title, text, remedy) {
  const back = h("a.button", { href: "#/library" }, "Back to the library");
  root.className = "view";
  root.replaceChildren(h("div.empty", h("h1", title), h("p", text), h("div.row", remedy, back)));
}

addEventListener("unhandledrejection", (event) => {
  const wasLeft = event.reason?.name === "AbortError";
  if (wasLeft || event.reason?.isExpected) event.preventDefault();
  if (!wasLeft) toast(event.reason?.message ?? "Something went wrong.", { isError: true });
});
// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

const waiting = h("div.empty", h("p", "Trocar's server does not answer. This page keeps trying."));
await retrying(() => Promise.all([loadSession(), refreshLibrary()]), {
  signal: leaving.signal,
  onlost: (isLost) => isLost && document.getElementById("view").replaceChildren(waiting),
});
watchSession();
drawBar();
if (isOwner()) watchJobs();
addEventListener("hashchange", route);
route();
