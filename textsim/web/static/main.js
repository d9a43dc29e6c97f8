// Starts the page, and shows the view that the address names.
import { get, pendingStepBack } from "./api.js";
import * as compare from "./compare.js";
import { $, errorState, fill } from "./dom.js";
import * as duplicates from "./duplicates.js";
import { followHistory } from "./reader.js";
import * as search from "./search.js";
import { language, say, words } from "./words.js";

const views = { search, duplicates, compare };
const tabs = [...document.querySelectorAll("nav a")];
let info;
let deliverFields; // until they have come
const fields = new Promise((resolve) => (deliverFields = resolve));

function translate() {
  document.documentElement.lang = language;
  for (const [key, property] of Object.entries({ text: "textContent", label: "ariaLabel", placeholder: "placeholder" })) {
    for (const each of document.querySelectorAll(`[data-${key}]`)) each[property] = words[each.dataset[key]];
  }
}

function reveal(name) {
  for (const each of [...Object.keys(views), "unlock"]) $(each).hidden = each !== name;
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
}

/** On a large index the fields take a moment, and nothing waits for them. The next route asks again if this fails. */
async function fetchFields() {
  const found = await Promise.all([get("fields"), get("fields", { sources: true })]).catch(() => null);
  if (!found) return;
  deliverFields?.(found);
  deliverFields = null;
}

async function route({ takesFocus = false } = {}) {
  const parameters = new URLSearchParams(location.search);
  const name = Object.hasOwn(views, parameters.get("view")) ? parameters.get("view") : "search";
  try {
    const latest = await get("info");
    if (!info) {
      const [metadata, all] = [fields.then(([own]) => own), fields.then(([own, sources]) => [...sources, ...own])];
      for (const view of Object.values(views)) view.start(latest, view === search ? all : metadata);
    }
    info = latest;
  } catch (error) {
    if (error.status !== 401) {
      reveal(null);
      fill($("trouble"), errorState(error, () => route({ takesFocus: true })));
    }
    return;
  }
  if (deliverFields) fetchFields();
  fill($("trouble"));
  $("size").textContent = say(words.documentCount, { count: info.documents });
  document.title = `${words[name]} · textsim`;
  reveal(name);
  views[name].show(parameters, info);
  if (takesFocus && name === "search") $("query").focus();
  followHistory();
}

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  sessionStorage.setItem("token", token.trim());
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

for (const tab of tabs) {
  tab.onclick = async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    await pendingStepBack();
    const leaving = tabs.find((each) => each.ariaCurrent);
    if (leaving) leaving.href = location.href; // so that coming back finds it as it was
    history.pushState(null, "", tab.href);
    route();
  };
}
addEventListener("popstate", () => {
  if (takeToken() || !(pendingStepBack() || followHistory())) route();
});
addEventListener("locked", () => {
  $("token-wrong").textContent = sessionStorage.getItem("token") ? words.tokenWrong : "";
  fill($("trouble"));
  $("reader").close();
  reveal("unlock");
  $("token").focus();
  $("token").select();
});
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", $("token").value.trim());
  route({ takesFocus: true });
};

translate();
takeToken();
route();
