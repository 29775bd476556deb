// What is hidden of a case, and the owner's say in it.

import { authorsOf } from "../parts/authors.js";
import { button, checkbox, fill, h, openForm } from "../parts/dom.js";
import { clock, stretch } from "../parts/format.js";
import { startJob } from "../parts/jobs.js";
import { bindKeys } from "../parts/keys.js";
import { isAdmin } from "../parts/library.js";
import { OUTSIDE_TRACK } from "../parts/timeline_drawing.js";
import { askForMarks } from "./case_state.js";

export function outsidePanel(open, signal) {
  const say = (label, { start_s, end_s }) =>
    open.edit({ kind: "paint", start_s, end_s, label }, OUTSIDE_TRACK);
  const sayOfMarked = (label) =>
    open.marked ? say(label, open.takeMarked(open.marked)) : askForMarks();
  bindKeys(
    "Out of body",
    [
      [["h"], "Hide the marked stretch", () => sayOfMarked("outside")],
      [["u"], "The marked stretch is inside: show it", () => sayOfMarked("inside")],
    ],
    signal,
  );

  const warning = h("div");
  const list = h("ol.note-list");
  const setEndoscopic = (is_endoscopic) =>
    open.change("PUT", `cases/${open.case.id}/endoscopic`, { is_endoscopic });
  const notEndoscopic = checkbox("This recording is not endoscopic", false, (isOn) => {
    if (!isOn) return setEndoscopic(true);
    notEndoscopic.control.checked = false;
    openForm(
      "Stop hiding views outside the body?",
      h(
        "p",
        "Viewers and exports will show all of this case, but for what you have hidden yourself. Do this only for a bench-top exercise or a microscope.",
      ),
      { action: "Stop hiding", look: "danger", onsubmit: () => setEndoscopic(false) },
    );
  });
  open.on("case", () => {
    notEndoscopic.control.checked = !open.case.is_endoscopic;
    fill(
      warning,
      open.case.is_withheld &&
        h(
          "p.callout",
          "Nearly all of this looks like a view outside the body, so viewers cannot see it and it cannot be exported. ",
          `If it is a bench-top exercise or a microscope, ${isAdmin() ? "say so below" : "an admin can say so"}.`,
        ),
    );
    const spans = [
      ...open.spansOf(OUTSIDE_TRACK),
      ...open.case.shown.map((span) => ({ ...span, isShown: true })),
    ].sort((a, b) => a.start_s - b.start_s);
    fill(
      list,
      spans.map((span) =>
        h(
          "li",
          h(
            "button.grow",
            { onclick: () => open.player.seek(span.start_s) },
            h("span.time", stretch(span)),
            h(
              "span.muted",
              `${clock(span.end_s - span.start_s)}, ${span.isShown ? "shown" : span.source === "person" ? "marked" : "detected"}`,
              span.source !== "model" &&
                h(
                  "span.signature",
                  authorsOf(open.case, OUTSIDE_TRACK, { ...span, label: undefined }),
                ),
            ),
          ),
          span.isShown
            ? button("Hide it again", () => say("outside", span))
            : button("It is inside: show it", () => say("inside", span)),
        ),
      ),
      open.case.is_endoscopic
        ? !spans.length && h("li.muted", "No view outside the body was found.")
        : h("li.callout", "Views outside the body are not looked for in this recording."),
    );
  });
  return h(
    "section.panel",
    warning,
    h(
      "p.muted",
      "Views outside the body are black for viewers and in exports, and are never hits or thumbnails.",
    ),
    h(
      "div.row",
      button("Hide marked", () => sayOfMarked("outside"), { icon: "hidden", key: "H" }),
      button("Show marked", () => sayOfMarked("inside"), { key: "U" }),
    ),
    list,
    isAdmin() && notEndoscopic,
    button("Teach the detector my corrections", () => startJob("outside", {}), {
      title: "Judges every case again, in the light of what you have corrected.",
    }),
  );
}
