// The bar at the top of every view.

import { accountButton, traineeViewLink } from "./account.js";
import { send } from "./api.js";
import { button, fill, h, iconButton, openDialog, openForm, toast } from "./dom.js";
import { followExport } from "./export.js";
import { jobsButton } from "./jobs.js";
import { showKeys } from "./keys.js";
import { announceChange, isAdmin, isOwner, library } from "./library.js";

const SECTIONS = ["Library", "Search", "Collections", "Notes", "Review", "Compare"];

export function drawBar() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "dark";
  const sections = SECTIONS.filter((name) => isOwner() || name !== "Review");
  if (library.has_live_source) sections.push("Live");
  if (isAdmin()) sections.push("Admin");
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
      sections.map((name) => h("a", { href: `#/${name.toLowerCase()}` }, name)),
    ),
    library.is_drawn && h("span.chip.warning", "Drawn demo, not patients"),
    isOwner() ? jobsButton(followExport) : h("span.chip", "Read-only"),
    isAdmin() && iconButton("people", "Share with trainees", showSharing),
    iconButton("help", "Keys", showKeys, { key: "?" }),
    iconButton("theme", "Light or dark", switchTheme),
    accountButton(),
  );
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
