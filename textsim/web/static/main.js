// Starts the page, and shows the view that the address names.
import { get } from "./api.js";
import * as compare from "./compare.js";
import { $, errorState, fill } from "./dom.js";
import * as duplicates from "./duplicates.js";
import * as search from "./search.js";
import { language, say, words } from "./words.js";

const views = { search, duplicates, compare };
const tabs = [...document.querySelectorAll("nav a")];
let info;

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

async function route() {
  const parameters = new URLSearchParams(location.search);
  const name = Object.hasOwn(views, parameters.get("view")) ? parameters.get("view") : "search";
  try {
    const isFirst = !info;
    info = await get("info");
    if (isFirst) {
      // On a large index the fields take a moment, and nothing waits for them.
      const fields = get("fields").catch(() => []);
      for (const view of Object.values(views)) view.start(info, fields);
    }
  } catch (error) {
    if (error.status !== 401) {
      reveal(null);
      fill($("trouble"), errorState(error, route));
    }
    return;
  }
  fill($("trouble"));
  $("size").textContent = say(words.documentCount, { count: info.documents });
  document.title = `${words[name]} · textsim`;
  reveal(name);
  views[name].show(parameters, info);
}

function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}

for (const tab of tabs) {
  tab.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const leaving = tabs.find((each) => each.ariaCurrent);
    if (leaving) leaving.href = location.href; // so that coming back finds it as it was
    history.pushState(null, "", tab.href);
    route();
  };
}
addEventListener("popstate", () => {
  takeToken();
  route();
});
addEventListener("locked", () => {
  $("token-wrong").textContent = sessionStorage.getItem("token") ? words.tokenWrong : "";
  reveal("unlock");
  $("token").select();
});
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", $("token").value);
  route();
};

translate();
takeToken();
route();
