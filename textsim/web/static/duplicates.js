// The duplicates view. The server decides what is dropped: the page only says which ids it would rather keep.
import { get, latestOnly, post, remember, send } from "./api.js";
import { $, button, element, emptyState, errorState, fill, pageNumber, pager, setOptions } from "./dom.js";
import { groupCard, MOST_PAIRS } from "./groups.js";
import { words } from "./words.js";

const PAGE_SIZE = 10;
const SLIDING_PAUSE = 150;
const USUAL = { threshold: "0.8", metric: "cosine", drop: "copies", keep: "first", within: "" };
const form = $("choices").elements;
const [reviewing, plotting] = [latestOnly(), latestOnly()];
let preferred = JSON.parse(sessionStorage.getItem("prefer")) ?? [];
let [page, revision, timer] = [1, null, null];
let fieldsListed;

const chosen = () => Object.fromEntries(Object.keys(USUAL).map((name) => [name, form[name].value]));
const options = () => ({ ...chosen(), threshold: form.threshold.valueAsNumber, within: form.within.value || null, prefer: preferred });

export function start(info, futureFields) {
  const similarities = ["cosine", "jaccard", "dice", "weighted_jaccard", "overlap"];
  setOptions(form.metric, Object.fromEntries(similarities.map((name) => [name, words.metrics[name]])));
  setOptions(form.drop, words.drops);
  setOptions(form.keep, words.keeps);
  setOptions(form.within, { "": words.everywhere });
  fieldsListed = futureFields.then((fields) => {
    for (const { name, kind } of fields) {
      form.within.add(new Option(words.sameField(name), name));
      if (kind !== "text") form.keep.append(new Option(words.highest(name), `max:${name}`), new Option(words.lowest(name), `min:${name}`));
    }
  });
  $("choices").oninput = () => change(SLIDING_PAUSE);
  $("undo").onclick = () => setPreferred([]);
  for (const each of $("review-bar").querySelectorAll("[data-part]")) each.onclick = () => download(each.dataset.part);
}

export async function show(parameters) {
  if (parameters.has("within") || parameters.has("keep")) await fieldsListed;
  for (const [name, usual] of Object.entries(USUAL)) {
    form[name].value = parameters.get(name) ?? usual;
    if (form[name].selectedIndex === -1) form[name].value = usual;
  }
  page = pageNumber(parameters.get("page"));
  review();
  plot();
}

function change(pause) {
  turnTo(1, pause);
  plot(pause);
}

function turnTo(number, pause) {
  page = number;
  const unusual = Object.entries(chosen()).filter(([name, value]) => value !== USUAL[name]);
  remember({ view: "duplicates", ...Object.fromEntries(unusual), page: page > 1 && page });
  return review(pause);
}

function setPreferred(ids) {
  preferred = ids;
  sessionStorage.setItem("prefer", JSON.stringify(ids));
  return review();
}

/** With a label, shows a bar and the seconds spent, once the work has taken a while. Without, takes them away. */
function showProgress(label) {
  clearInterval(timer);
  const [start, text] = [performance.now(), element("span")];
  for (const id of ["counts", "groups"]) $(id).ariaBusy = Boolean(label);
  // What is downloaded must be what is on show.
  for (const each of $("review-bar").querySelectorAll("[data-part]")) each.disabled = Boolean(label);
  if (!label) return fill($("progress"));
  timer = setInterval(() => {
    text.textContent = `${label} ${words.seconds(Math.floor((performance.now() - start) / 1000))}`;
    if (!text.isConnected) fill($("progress"), text, element("progress", { ariaLabel: label }));
  }, 400);
}

function review(pause = 0) {
  $("threshold-value").value = form.threshold.valueAsNumber.toFixed(2);
  $("drop-help").textContent = words.dropHelp[form.drop.value];
  Object.assign($("undo"), { hidden: preferred.length === 0, textContent: words.undoChoices(preferred.length) });
  const settle = (isFound, ...content) => {
    showProgress(null);
    $("counts").hidden = $("review-bar").hidden = !isFound;
    fill($("review-notice"));
    fill($("groups"), ...content);
  };
  showProgress(words.finding);
  return reviewing({
    pause,
    work: (signal) => post("duplicates", { ...options(), offset: (page - 1) * PAGE_SIZE, k: PAGE_SIZE }, signal),
    done: (found) => {
      const pages = Math.ceil(found.counts.groups / PAGE_SIZE);
      if (page > Math.max(pages, 1) && !$("duplicates").hidden) return turnTo(Math.max(pages, 1));
      revision = found.revision;
      const tile = ([name, label]) => element("div", { id: `count-${name}` }, element("b", {}, words.number(found.counts[name])), element("span", {}, label));
      fill($("counts"), Object.entries(words.counts).map(tile));
      const turn = (to) => turnTo(to).then(() => $("groups").firstChild.focus());
      const content = pages ? found.groups.map(card) : emptyState(words.noDuplicates, words.noDuplicatesHelp);
      settle(true, content, pager(page, page < pages, `${page} / ${words.number(pages)}`, turn));
      if (found.stale) complain({ status: 409 });
    },
    failed: (error) => settle(false, errorState(error, () => change())),
  });
}

function card(group) {
  const focus = (number) => $(`group-${number}`)?.focus({ preventScroll: true });
  return groupCard(group, {
    prefer: (id, number) => setPreferred([id, ...preferred.filter((each) => each !== id)]).then(() => focus(number)),
    expand: async (number) => {
      const shown = $(`group-${number}`);
      const found = await post("duplicates", { ...options(), offset: number, k: 1, pairs: MOST_PAIRS }).catch(complain);
      if (!found || !shown.isConnected) return;
      if (found.revision !== revision || found.stale) return complain({ status: 409 });
      shown.replaceWith(card(found.groups[0]));
      focus(number);
    },
  });
}

function complain(error) {
  const parts = error.status === 409 ? [`${words.changed} `, button("link", words.refresh, () => review())] : [error.status ? error.message : words.offline];
  fill($("review-notice"), element("p.warning", {}, parts)).scrollIntoView({ block: "nearest" });
}

function download(part) {
  const format = $("format").value;
  showProgress(words.writing);
  $("groups").inert = $("choices").inert = $("undo").disabled = true;
  send("duplicates/download", { ...options(), part, format, revision })
    .then(async (response) => {
      const href = URL.createObjectURL(await response.blob());
      element("a", { href, download: `clean${part === "kept" ? "" : ".dropped"}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    })
    .catch(complain)
    .finally(() => {
      $("groups").inert = $("choices").inert = $("undo").disabled = false;
      showProgress(null);
    });
}

function plot(pause = 0) {
  const { metric, threshold } = options();
  if (!$("plot").firstChild) fill($("plot"), element("div.state", {}, words.plotting));
  plotting({
    pause: pause / 5,
    work: (signal) => get("duplicates/plot", { metric, threshold }, signal),
    done: ({ svg, elbow, points }) => {
      if (!points) return fill($("plot"), element("div.state", {}, words.noPlot));
      const graph = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
      const labels = { title: words.plotTitle, axis: words.plotAxis(points), elbow: words.elbow, eps: `${words.threshold} ${threshold.toFixed(2)}` };
      for (const [name, label] of Object.entries(labels)) graph.querySelector(`.${name}`).textContent = label;
      graph.ariaLabel = words.plotTitle;
      fill($("plot"), graph, element("p.note", {}, words.plotHelp((1 - elbow).toFixed(2))));
    },
    failed: (error) => fill($("plot"), element("div.state", {}, error.status ? error.message : words.offline)),
  });
}
