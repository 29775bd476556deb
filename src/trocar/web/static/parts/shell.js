// The bar at the top of every view.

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

async function showSharing() {
  const { viewer_token, is_endoscopic } = await send("GET", "sharing");
  const address = `${location.origin}${location.pathname}?token=${viewer_token}`;
  const isLocal = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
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
    h("p", "Anyone with this address can watch, search and compare, and can change nothing."),
    h(
      "div.row",
      h("input.grow", { value: address, readOnly: true, "aria-label": "Read-only address" }),
      button("Copy", () => copy(address), { look: "primary" }),
    ),
    h(
      "ul.plain-list.muted",
      h("li", "Cases go by neutral aliases, without the fields that could identify anybody."),
      h("li", "Video is silent, masked to the picture, and black while the scope is outside."),
      h("li", "Notes and collections are hidden unless you share them."),
      isLocal &&
        h(
          "li",
          "This address works on this computer only. To reach others, start Trocar with ",
          h("code", "--host"),
          ".",
        ),
    ),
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
