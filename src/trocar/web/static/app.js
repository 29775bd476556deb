// Shows the view that the address names. A view's `signal` aborts when it is left.

import { watchSession } from "./parts/account.js";
import { h, toast } from "./parts/dom.js";
import { capitalised } from "./parts/format.js";
import { watchJobs } from "./parts/jobs.js";
import { isOwner, refreshLibrary } from "./parts/library.js";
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

const VIEWS = {
  library: [showCases, "library"],
  case: [showCase, "library"],
  search: [showSearch, "search"],
  collections: [showCollections, "collections"],
  notes: [showNotes, "notes"],
  review: [showReview, "review"],
  compare: [showCompare, "compare"],
  live: [showLive, "live"],
  admin: [showAdmin, "admin"],
  side: [showSideBySide, "compare"],
};

// These show the whole library, which a terminal may have changed meanwhile.
const OVERVIEWS = [showCases, showCompare, showReview];

let leaving = new AbortController();

async function route(change) {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const address = new URL(location.hash.slice(1) || "/", location.origin);
  const [, name, id] = address.pathname.split("/");
  const [show, section] = Object.hasOwn(VIEWS, name) ? VIEWS[name] : VIEWS.library;
  const root = h("div.view");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.getElementById("view").replaceChildren(root);
  markSection(section);
  document.title = `${capitalised(section)} · Trocar`; // never a case's name: histories keep titles
  try {
    if (change && OVERVIEWS.includes(show)) await refreshLibrary();
    await show(root, { id, params: address.searchParams, signal });
  } catch (error) {
    if (signal.aborted) return;
    if (!error.isExpected) reportError(error);
    root.className = "view";
    root.replaceChildren(
      h(
        "div.empty",
        h("h1", "This cannot be shown"),
        h("p", error.message),
        h("a.button", { href: "#/library" }, "Back to the library"),
      ),
    );
  }
}

addEventListener("unhandledrejection", (event) => {
  const wasLeft = event.reason?.name === "AbortError";
  if (wasLeft || event.reason?.isExpected) event.preventDefault();
  if (!wasLeft) toast(event.reason?.message ?? "Something went wrong.", { isError: true });
});
// A file dropped beside its target would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());

await Promise.all([watchSession(), refreshLibrary()]);
drawBar();
if (isOwner()) watchJobs();
addEventListener("hashchange", route);
route();
