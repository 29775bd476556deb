// Building elements. Text only ever becomes text nodes: nothing here parses HTML.

import { awaited } from "./clicks.js";
import { ICONS } from "./icons.js";
import { undoneOnFailure } from "./undoing.js";

const MS_A_LETTER = 70; // to read a message

/** `h("a.button", { href }, "Text")`. A list of children may hold nulls and other lists. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const props = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  for (const [name, value] of Object.entries(props)) {
    if (value == null) continue;
    if (name === "style") {
      for (const [property, setting] of Object.entries(value)) {
        element.style.setProperty(property, setting);
      }
    } else if (name.includes("-") || name === "list") element.setAttribute(name, value);
    else element[name] = name === "onclick" ? awaited(element, value) : value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon", `icon-${name}`);
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

/** `look` holds classes; `key` is the key that does the same. */
export function button(label, onclick, { icon: name, look, key, ...props } = {}) {
  const title = key ? `${label} (${key})` : null;
  return h(
    `button.button${look ? `.${look}` : ""}`,
    { type: "button", onclick, title, ...props },
    name && icon(name),
    h("span", label),
  );
}

export function iconButton(name, label, onclick, { key, ...props } = {}) {
  const title = key ? `${label} (${key})` : label;
  return h(
    "button.button.quiet.square",
    { type: "button", onclick, title, "aria-label": label, ...props },
    icon(name),
  );
}

/** `options` are [value, text] pairs. A value that they lack is added, so that it shows. */
export function select(label, options, value, onchange) {
  const isListed = options.some(([each]) => String(each) === String(value));
  const all = isListed || !value ? options : [...options, [value, value]];
  const menu = h(
    "select",
    { "aria-label": label, value: isListed || value ? value : options[0]?.[0] },
    all.map(([each, text]) => h("option", { value: each }, text)),
  );
  return undoneOnFailure(menu, label, onchange);
}

export function checkbox(label, checked, onchange) {
  const box = h("input", { type: "checkbox", checked });
  const element = h("label.check", box, label);
  undoneOnFailure(box, element.textContent, onchange);
  return element;
}

export function searchBox(label, value, oninput) {
  return h(
    "label.search-box",
    icon("search"),
    h("input", {
      type: "search",
      placeholder: label,
      "aria-label": label,
      value: value ?? "",
      oninput: (event) => oninput(event.target.value),
    }),
  );
}

export function toast(message, { isError = false } = {}) {
  const toasts = document.getElementById("toasts");
  const note = h(isError ? "div.toast.error" : "div.toast", message);
  toasts.append(note);
  // Shown again, it lies above a dialog that has opened since. Safari 16 has no popovers.
  toasts.hidePopover?.();
  toasts.showPopover?.();
  setTimeout(() => note.remove(), Math.max(isError ? 8000 : 3000, MS_A_LETTER * message.length));
}

export function openDialog(title, ...body) {
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("div.dialog-body", body),
    // Last in the document, so that a field of the body has the focus first.
    h(
      "header",
      h("h2", title),
      iconButton("close", "Close", () => dialog.close()),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A dialog that closes once `onsubmit` has succeeded. */
export function openForm(title, body, { action, look = "primary", onsubmit }) {
  const submit = h(`button.button.${look}`, action);
  const form = h(
    "form.stack",
    body,
    h(
      "footer",
      button("Cancel", () => dialog.close(), { look: "quiet" }),
      submit,
    ),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    try {
      await onsubmit();
      dialog.close();
    } finally {
      submit.disabled = false;
    }
  };
  const dialog = openDialog(title, form);
  return dialog;
}

/** A dialog that asks for one line of text. `suggestions` may be a promise. */
export function askText(title, { label, value = "", suggestions = [], extra, action, onsubmit }) {
  const input = h("input", { value, required: true, list: "suggestions", autocomplete: "off" });
  const choices = h("datalist", { id: "suggestions" });
  Promise.resolve(suggestions).then((names) =>
    choices.append(...names.map((name) => h("option", { value: name }))),
  );
  const dialog = openForm(title, [h("label.field", label, input), choices, extra], {
    action,
    onsubmit: () => onsubmit(input.value),
  });
  input.select();
  return dialog;
}

// Held here, since a browser may discard an input that nothing refers to while its chooser is open.
let chooser;

export function chooseFiles(onfiles, props = {}) {
  const onchange = (event) => event.target.files.length && onfiles([...event.target.files]);
  chooser = h("input", { type: "file", onchange, ...props });
  chooser.click();
}

export function acceptDrops(element, onfiles) {
  element.ondragover = (event) =>
    element.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
  element.ondragleave = () => element.classList.remove("dropping");
  element.ondrop = (event) => {
    element.classList.remove("dropping");
    if (event.dataTransfer.files.length) onfiles([...event.dataTransfer.files]);
  };
}

/**
 * Wraps `task(signal)` so that each call aborts the one before: old answers never land last.
 * A call that is overtaken ends as the latest does.
 */
export function latestOnly(signal, task) {
  let current, latest;
  signal.addEventListener("abort", () => current?.abort());
  return () => {
    current?.abort();
    const own = (current = new AbortController());
    if (signal.aborted) own.abort();
    return (latest = task(own.signal).catch((error) =>
      own === current ? Promise.reject(error) : latest,
    ));
  };
}

/** An event target whose listeners may also ask to be called at once. */
export class Watched extends EventTarget {
  on(type, listener) {
    this.addEventListener(type, listener);
    listener();
  }
}
