// What every view knows about the library, and the small pieces that show a case.

import { api, apiUrl, linkTo } from "./api.js";
import { h, select } from "./dom.js";
import { filtersOf } from "./field_filters.js";
import { rounded, stretch } from "./format.js";
import { unfolder } from "./unfolder.js";

/** The server's overview: role, phases with their colours, fields, and so on. */
export const library = {};
/** Fires `overview` as that is read, and `change` when cases, labels or models change wholesale. */
export const libraryEvents = new EventTarget();

export async function refreshLibrary() {
  Object.assign(library, await api("library"));
  libraryEvents.dispatchEvent(new Event("overview"));
}

/** Has every view draw the library anew. */
export async function announceChange() {
  await refreshLibrary();
  libraryEvents.dispatchEvent(new Event("change"));
}

/** Editors and admins, who see names and may edit. */
export const isOwner = () => library.role !== "viewer";
export const isAdmin = () => ["admin", "owner"].includes(library.role);

export function colourOf(label) {
  return library.phases.find((phase) => phase.label === label)?.colour ?? "#9aa4af";
}

export const swatch = (label) => h("span.swatch", { style: { background: colourOf(label) } });

export const momentLink = (caseId, time_s) => linkTo(`case/${caseId}`, { t: rounded(time_s) });

export const pictureUrl = (caseId, time_s) =>
  apiUrl(`cases/${caseId}/picture`, { t: time_s == null ? null : rounded(time_s) });

/** Stored frames are squeezed square; `aspect` gives them their shape back. */
export function picture({ id, aspect }, time_s, ...overlays) {
  const image = h("img", {
    loading: "lazy",
    alt: "",
    src: pictureUrl(id, time_s),
    draggable: false,
  });
  return h("div.picture", { style: { "--aspect": aspect } }, image, overlays);
}

/** A picture that runs through its stretch while it is hovered over or has the focus. */
export function flipbook(case_, { start_s, end_s }, trigger, ...overlays) {
  const middle_s = (start_s + end_s) / 2;
  const bar = h("div.flip-bar");
  const element = picture(case_, middle_s, bar, overlays);
  const image = element.querySelector("img");
  const pages = Math.min(Math.max(Math.round((end_s - start_s) * library.rate_hz), 2), 16);
  let timer;
  const stop = () => {
    clearInterval(timer);
    image.src = pictureUrl(case_.id, middle_s);
    bar.style.width = "0";
  };
  const start = () => {
    let page = 0;
    clearInterval(timer);
    timer = setInterval(() => {
      if (!element.isConnected) return clearInterval(timer);
      if (!image.complete) return;
      image.src = pictureUrl(case_.id, start_s + ((page + 0.5) / pages) * (end_s - start_s));
      bar.style.width = `${(100 * (page + 1)) / pages}%`;
      page = (page + 1) % pages;
    }, 220);
  };
  trigger.addEventListener("pointerenter", start);
  trigger.addEventListener("focus", () => trigger.matches(":focus-visible") && start());
  for (const type of ["pointerleave", "blur"]) trigger.addEventListener(type, stop);
  return element;
}

/** A person's labels are solid, and the model's are a thin bar under a tint. */
export function ribbon({ phases, duration_s }) {
  const share = (seconds) => `${(100 * seconds) / duration_s}%`;
  return h(
    "div.ribbon",
    phases.map((span) =>
      h(`span.by-${span.source}`, {
        title: `${span.label}, ${stretch(span)}`,
        style: {
          left: share(span.start_s),
          width: share(span.end_s - span.start_s),
          "--colour": colourOf(span.label),
        },
      }),
    ),
  );
}

export const legend = () =>
  h(
    "ul.legend",
    library.phases.map(({ label }) => h("li", swatch(label), label)),
  );

const LABELLING = {
  person: "Labelled",
  partly: "Partly labelled",
  accepted: "Accepted",
  predicted: "Predicted",
  none: "Not labelled",
};

export const labellingChip = ({ labelling }) =>
  h(`span.chip.is-${labelling}`, LABELLING[labelling]);

export const labellingSelect = (value, onchange) =>
  select("Labels", [["", "Any labels"], ...Object.entries(LABELLING)], value, onchange);

/** Controls for each field. `chosen` is a list of `name=value`, which is changed in place. */
export const fieldFilters = (chosen, onchange) => [
  unfolder("Filters", "filter"),
  filtersOf(library.fields, chosen, onchange),
];
