// Calls to the server. A refusal becomes an error whose message is fit to show.

import { adviceFor } from "./advice.js";

export class Refusal extends Error {
  isExpected = true;

  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const UNREACHABLE = "Trocar's server does not answer. Is it still running?";

function queryOf(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter((each) => each != null && each !== "" && each !== false)
      .map((each) => [name, each]),
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

export const apiUrl = (path, query = {}) => `api/${path}${queryOf(query)}`;

const unreachable = (signal) => (error) => {
  throw signal?.aborted ? error : new Refusal(UNREACHABLE, 0);
};

export async function request(path, { method = "GET", query, json, body, signal } = {}) {
  const headers = json ? { "Content-Type": "application/json" } : {};
  const options = { method, headers, signal, body: json ? JSON.stringify(json) : body };
  const response = await fetch(apiUrl(path, query), options).catch(unreachable(signal));
  if (!response.ok) throw refusalOf(response.status, await response.text().catch(() => ""));
  return response;
}

export async function api(path, options) {
  const response = await request(path, options);
  return response.status === 204 ? null : response.json().catch(unreachable(options?.signal));
}

export const send = (method, path, json) => api(path, { method, json });

/** Unlike `fetch`, this can tell how far an upload has come. */
export function upload(path, file, { query, onprogress, signal }) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const xhr = new XMLHttpRequest();
    xhr.open("POST", apiUrl(path, { name: file.name, ...query }));
    xhr.upload.onprogress = (event) => onprogress(event.loaded);
    xhr.onload = () =>
      xhr.status < 300
        ? resolve(JSON.parse(xhr.responseText))
        : reject(refusalOf(xhr.status, xhr.responseText));
    xhr.onerror = () => reject(new Refusal(`${file.name} could not be sent.`, 0));
    xhr.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => xhr.abort());
    xhr.send(file);
  });
}

function refusalOf(status, text) {
  if ([401, 403].includes(status)) dispatchEvent(new Event("refused"));
  if (status === 404) dispatchEvent(new Event("missing"));
  const { detail, code } = text.startsWith("{") ? JSON.parse(text) : { detail: text };
  const message = String(detail || `the server answered ${status}`);
  return new Refusal([message + (code ? "." : ""), ...adviceFor([code])].join(" "), status);
}

export const linkTo = (path, query = {}) => `#/${path}${queryOf(query)}`;

/** The address of the view on screen. Any other is that of a view which is about to show. */
let shown = location.hash;

/** Keeps the address in step with the view, without showing the view anew. */
export function remember(path, query) {
  const address = linkTo(path, query);
  if (location.hash !== shown || address === shown) return;
  history.replaceState(null, "", address);
  shown = location.hash;
}

/** Remembers an address that keeps changing, as with a video's time. Browsers limit how often. */
export function keepRemembering(path, queryNow, signal) {
  signal.throwIfAborted();
  const timer = setInterval(() => remember(path, queryNow()), 400);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/** By path, the address that its view had when it was last left. */
const left = new Map();
addEventListener("hashchange", ({ oldURL }) => {
  shown = location.hash;
  const { hash } = new URL(oldURL);
  left.set(hash.slice("#/".length).split("?")[0] || "library", hash || "#/library");
});

export function showAnew() {
  if (location.hash === shown)
    dispatchEvent(new HashChangeEvent("hashchange", { oldURL: location.href }));
}

/** A link back to a view as it was left, with its filters; or, if it never was, with `query`. */
export const linkBackTo = (path, query) => left.get(path) ?? linkTo(path, query);

/** For a `catch` in a view that shows a refusal in place of its results, and keeps its filters. */
export function asProblem(error) {
  if (!error.isExpected) throw error;
  return { problem: error.message, status: error.status };
}
