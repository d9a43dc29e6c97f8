// Requests to the server, and the address bar.
import { words } from "./words.js";

let stepBack = null; // while one is under way, a new entry would be lost to it

/** Parameters that are empty are left out, and a list is repeated. */
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return new URLSearchParams(pairs.filter(([, value]) => value)).toString();
}

export async function remember(parameters, isNewEntry = false) {
  const query = queryString(parameters);
  if (stepBack) await stepBack;
  history[isNewEntry ? "pushState" : "replaceState"](isNewEntry ? null : history.state, "", query ? `?${query}` : location.pathname);
}

/** Takes back the newest entry of the history, without the page showing the one before anew. */
export function forgetEntry() {
  stepBack ??= new Promise((resolve) => {
    addEventListener("popstate", () => resolve((stepBack = null)), { once: true });
    history.back();
  });
}

export const pendingStepBack = () => stepBack;

export async function send(path, body, signal) {
  const token = sessionStorage.getItem("token")?.match(/^[!-~]+$/)?.[0]; // no header could carry any other
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { ...(body && { "Content-Type": "application/json" }), ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  const { status } = response;
  if (status === 401) dispatchEvent(new Event("locked"));
  const problem = await response.json().catch(() => ({ detail: `HTTP ${status}` }));
  throw Object.assign(new Error(words.problem({ ...problem, status })), problem, { name: "Error", status });
}

export const get = async (path, parameters = {}, signal) => (await send(`${path}?${queryString(parameters)}`, null, signal)).json();
export const post = async (path, body, signal) => (await send(path, body, signal)).json();

/** Gives a function that runs work after a pause and cancels the work before, so a late answer never wins. */
export function latestOnly() {
  let controller;
  return async ({ work, done, failed, pause = 0 }) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    if (pause) await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal.aborted) return;
    await work(signal).then(
      (result) => signal.aborted || done(result),
      (error) => signal.aborted || failed(error),
    );
  };
}
