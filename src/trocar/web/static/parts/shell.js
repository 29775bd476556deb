// The bar of every view, and the menu that holds what a small screen has no room for.

import { showAccount, traineeViewLink } from "./account.js";
import { send } from "./api.js";
import { button, fill, h, icon, iconButton, openDialog, openForm, toast } from "./dom.js";
import { followExport } from "./export.js";
import { jobsButton } from "./jobs.js";
import { showKeys } from "./keys.js";
import { announceChange, isAdmin, isOwner, library, libraryEvents } from "./library.js";

// Each section's name and icon. A phone's bar holds the main ones.
const MAIN_SECTIONS = [
  ["Library", "library"],
  ["Search", "search"],
  ["Collections", "bookmark"],
  ["Compare", "chart"],
];
const minorSections = () =>
  [
    ["Notes", "note"],
    isOwner() && ["Review", "check"],
    library.has_live_source && ["Live", "live"],
    isAdmin() && ["Admin", "shield"],
  ].filter(Boolean);

/** Each tool's icon, name, action and key. */
const tools = () =>
  [
    isAdmin() && ["people", "Share with trainees", showSharing],
    ["help", "Keys", showKeys, "?"],
    ["theme", "Light or dark", switchTheme],
    ["person", "Your account", showAccount],
  ].filter(Boolean);

const sectionLink = (selector, [name, picture]) =>
  h(selector, { href: `#/${name.toLowerCase()}` }, icon(picture), name);

export function drawBar() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "dark";
  const activity = isOwner() && jobsButton(followExport);
  const demo = h("span.chip.warning", "Drawn demo, not patients");
  const markDemo = () => (demo.hidden = !library.is_all_drawn);
  libraryEvents.addEventListener("overview", markDemo);
  markDemo();
  fill(
    document.getElementById("bar"),
    h(
      "a.brand",
      { href: "#/library", "aria-label": "Trocar" },
      h("img", { src: "static/icon.svg", alt: "" }),
      h("span", "Trocar"),
    ),
    h(
      "nav",
      MAIN_SECTIONS.map((section) => sectionLink("a", section)),
      minorSections().map((section) => sectionLink("a.minor", section)),
      h("button", { onclick: () => showMenu(activity) }, icon("more"), "More"),
    ),
    h(
      "div.row.bar-status",
      demo,
      activity || h("span.chip", "Read-only"),
    ),
    h(
      "div.row.bar-tools",
      tools().map(([picture, name, act, key]) => iconButton(picture, name, act, { key })),
    ),
  );
}

function showMenu(activity) {
  const hasJobs = activity && !activity.hidden;
  const actions = [
    ...(hasJobs ? [["history", "Activity", () => activity.click()]] : []),
    ...tools(),
  ];
  const menu = h(
    "div.menu",
    minorSections().map((section) => sectionLink("a.button.quiet", section)),
    actions.map(([picture, name, act]) => button(name, act, { icon: picture, look: "quiet" })),
  );
  const dialog = openDialog("More", menu);
  menu.addEventListener("click", () => dialog.close(), { capture: true });
}

export function markSection(section) {
  for (const link of document.querySelectorAll("#bar nav a")) {
    link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  dataset.theme = dataset.theme === "dark" ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme);
  dispatchEvent(new Event("themechange"));
}

export async function copy(text) {
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}

/** An address to pass on, with a button that copies it. */
export const addressToCopy = (address, label) => [
  h(
    "div.row",
    h("input.grow", { defaultValue: address, readOnly: true, "aria-label": label }),
    button("Copy", () => copy(address), { look: "primary" }),
  ),
  /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/]/.test(address) &&
    h(
      "p.callout",
      "This address works on this computer only. Whoever starts Trocar can open it to other computers.",
    ),
];

export async function showSharing() {
  const { read_only_url, is_endoscopic } = await send("GET", "sharing");
  async function setEndoscopic(is_endoscopic) {
    await send("PUT", "sharing", { is_endoscopic });
    await announceChange();
    dialog.close();
  }
  const stopHiding = () =>
    openForm(
      "Stop hiding views outside the body?",
      h(
        "p",
        "Viewers and exports will show every case in full, future ones too. Do this only if nothing here was filmed through an endoscope.",
      ),
      { action: "Stop hiding", look: "danger", onsubmit: () => setEndoscopic(false) },
    );
  const dialog = openDialog(
    "Share with trainees",
    read_only_url && [
      h("p", "Anyone with this address can watch, search and compare, and can change nothing."),
      addressToCopy(read_only_url, "Read-only address"),
    ],
    h(
      "p",
      read_only_url ? "To know who watched what, " : "The read-only address was withdrawn, so ",
      h("a", { href: "#/admin/people", onclick: () => dialog.close() }, "invite each as a viewer"),
      ".",
    ),
    h(
      "ul.plain-list.muted",
      h("li", "Cases go by neutral aliases, without the fields that could identify anybody."),
      h("li", "Video is silent, masked to the picture, and black while the scope is outside."),
      h("li", "Notes and collections are hidden unless you share them."),
    ),
    h("div.row", traineeViewLink()),
    library.case_count > 0 && [
      h("hr"),
      is_endoscopic
        ? h(
            "div.row",
            h("span.muted.grow", "Is this whole library bench-top or microscope footage?"),
            button("It is not endoscopic", stopHiding),
          )
        : h(
            "div.row",
            h(
              "p.callout.grow",
              "This library is marked as not endoscopic, so views outside the body are not looked for.",
            ),
            button("It is endoscopic", () => setEndoscopic(true)),
          ),
    ],
  );
}
