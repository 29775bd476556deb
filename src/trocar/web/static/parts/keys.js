// Keyboard shortcuts, and the dialog that lists those of the present view.

import { h, openDialog } from "./dom.js";

const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
// Holding any other key a little too long would merge or undo half a case.
const REPEATING = /^(Arrow.+|[,.+=-])$/;
const bound = new Set();

/** `bindings` are [keys, what they do, action(key)]; a chord is spelt "Ctrl+Shift+z". */
export function bindKeys(heading, bindings, signal) {
  const group = { heading, bindings };
  bound.add(group);
  signal.addEventListener("abort", () => bound.delete(group));
}

addEventListener("keydown", (event) => {
  // A dialog that has closed stays in the document, perhaps with the focus, until the next frame.
  const target = event.target.closest?.("dialog") ? document.body : event.target;
  const isTyping = target.matches?.("input:not([type=checkbox], [type=range]), textarea");
  if (isTyping || event.altKey || document.querySelector("dialog[open]")) return;
  // A control that was reached with Tab keeps its own keys; one that was clicked does not.
  const ownsKey = /^( |Enter)$/.test(event.key)
    ? "button, input, select, summary"
    : event.key.startsWith("Arrow") && "select, input";
  if (ownsKey && target.matches?.(ownsKey) && target !== clicked) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const chord =
    event.ctrlKey || event.metaKey ? `Ctrl+${event.shiftKey ? "Shift+" : ""}${key}` : key;
  if (chord === "?") return showKeys();
  const binding = [...bound]
    .flatMap((group) => group.bindings)
    .find(([keys]) => keys.includes(chord));
  if (!binding) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.test(chord)) binding[2](chord);
});

let clicked = null;
addEventListener(
  "pointerdown",
  (event) => (clicked = event.target.closest("button, input, select")),
);
addEventListener("keyup", (event) => event.key === "Tab" && (clicked = null));

export function showKeys() {
  const name = (key) => NAMES[key] ?? key.replace(/\b\w$/, (letter) => letter.toUpperCase());
  const keysOf = (keys) =>
    keys.length > 3
      ? [h("kbd", keys[0]), "–", h("kbd", keys.at(-1))]
      : keys.map((key) => h("kbd", name(key)));
  const groups = [...bound].map(({ heading, bindings }) =>
    h(
      "section",
      h("h3", heading),
      h(
        "dl.keys",
        bindings.map(([keys, what]) => [h("dt", keysOf(keys)), h("dd", what)]),
      ),
    ),
  );
  const none = h(
    "p.muted",
    "Open a case or a search to see its keys. Elsewhere, Tab and Enter reach everything.",
  );
  openDialog("Keys", groups.length ? h("div.key-groups", { tabIndex: 0 }, groups) : none).classList.add("wide");
}
