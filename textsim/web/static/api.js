// Requests to the server, and the address bar.

/** Parameters that are empty are left out, and a list is repeated. */
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return new URLSearchParams(pairs.filter(([, value]) => value)).toString();
}

export function remember(parameters, isNewEntry = false) {
  const query = queryString(parameters);
  history[isNewEntry ? "pushState" : "replaceState"](null, "", query ? `?${query}` : location.pathname);
}

export async function send(path, body, signal) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { ...(body && { "Content-Type": "application/json" }), ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("locked"));
  const { detail } = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
  throw Object.assign(new Error(detail), { status: response.status });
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
