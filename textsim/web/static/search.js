// The search view. Its whole state is in the address bar.
import { get, latestOnly, remember } from "./api.js";
import { $, button, element, emptyState, errorState, fill, pageNumber, pager, setOptions } from "./dom.js";
import { filterControls } from "./filters.js";
import { hitCard, openDocument } from "./hits.js";
import { words } from "./words.js";

const PAGE_SIZE = 10;
const TYPING_PAUSE = 70;
const [searching, completing] = [latestOnly(), latestOnly()];
let state = { q: "", like: "", metric: "", syntax: false, typing: false, where: [], page: 1 };
let [fields, isEmptyIndex] = [[], false];

const usualMetric = () => (state.like ? "cosine" : "bm25");

export function start(info, futureFields) {
  setOptions($("metric"), Object.fromEntries(info.metrics.map((name) => [name, words.metrics[name]])));
  $("options").open = matchMedia("(min-width: 46.01rem)").matches;
  futureFields.then((found) => {
    fields = found;
    drawFilters();
  });
  // `input` comes during composition too. The box is never written to then, which would break the syllable.
  $("query").oninput = () => {
    if ($("query").value === state.q) return; // an IME repeats the event when it settles a syllable
    go({ q: $("query").value, like: "", typing: true }, { isNewEntry: !state.typing, pause: TYPING_PAUSE });
    offerCompletions();
  };
  $("ask").onsubmit = (event) => {
    event.preventDefault();
    searchFor($("query").value);
  };
  $("metric").onchange = () => go({ metric: $("metric").value });
  $("syntax").onchange = () => go({ syntax: $("syntax").checked });
  $("clear").onclick = clearFilters;
  addEventListener("keydown", moveFocus);
}

export function show(parameters, info) {
  const text = (name) => parameters.get(name) ?? "";
  isEmptyIndex = info.documents === 0;
  state = {
    q: text("q"),
    like: text("like"),
    metric: info.metrics.includes(text("metric")) ? text("metric") : "",
    syntax: parameters.has("syntax"),
    typing: parameters.has("typing"),
    where: parameters.getAll("where"),
    page: pageNumber(text("page")),
  };
  drawFilters();
  offerCompletions();
  load();
  if (!state.q && !state.like && document.activeElement === document.body) $("query").focus();
}

function go(changes, { isNewEntry = true, pause = 0 } = {}) {
  state = { ...state, page: 1, ...changes };
  remember({ ...state, page: state.page > 1 && state.page }, isNewEntry);
  return load(pause);
}

function searchFor(q) {
  go({ q, like: "", typing: false }, { isNewEntry: !state.typing && q !== state.q });
  offerCompletions();
  $("query").focus();
}

async function jump(changes) {
  await go(changes);
  offerCompletions();
  scrollTo(0, 0);
  $("hits").querySelector("h3 button")?.focus({ preventScroll: true });
}

function clearFilters() {
  go({ where: [] });
  drawFilters();
  $("metric").focus();
}

function drawFilters() {
  fill($("filters"), filterControls(fields, () => state.where, (where) => go({ where })));
}

function load(pause = 0) {
  const { q, like, syntax, typing, where, page } = state;
  const metric = state.metric || usualMetric();
  if ($("query").value !== q) $("query").value = q;
  [$("metric").value, $("syntax").checked] = [metric, syntax];
  $("clear").hidden = $("filter-count").hidden = where.length === 0;
  $("filter-count").textContent = where.length;
  document.title = `${q.trim() || words.search} · textsim`;

  const common = { metric, where, k: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE, highlight: true, explain: true };
  const settle = (notices, ...content) => {
    fill($("notices"), notices);
    fill($("hits"), content).ariaBusy = false;
  };
  $("hits").ariaBusy = true;
  return searching({
    pause,
    work: async (signal) => {
      if (like) return get("similar", { id: like, ...common }, signal);
      return q.trim() ? get("search", { q, syntax, typing, suggest: true, ...common }, signal) : null;
    },
    done: (found) => (found ? settle(notices(found), ...results(found)) : settle([], welcome())),
    failed: (error) => settle([], errorState(error, () => load(), clearButton())),
  });
}

const clearButton = () => state.where.length > 0 && button("", words.clearFilters, clearFilters);
const welcome = () => (isEmptyIndex ? emptyState(words.noDocuments, words.noDocumentsHelp) : emptyState(words.welcome, words.welcomeHelp));

function notices({ hits, searched = state.q, corrections = {}, did_you_mean }) {
  const first = (state.page - 1) * PAGE_SIZE;
  const lines = [
    state.like && [`${words.similarTo} `, button("link", state.like, () => openDocument(state.like))],
    searched !== state.q && [`${words.completedTo(searched)} `, button("link", words.searchAsTyped(state.q), () => searchFor(state.q))],
    ...Object.entries(corrections).map(([typed, near]) => words.corrected(typed, near)),
    did_you_mean && [`${words.didYouMean} `, button("link", did_you_mean, () => searchFor(did_you_mean))],
  ].filter(Boolean);
  if (!lines.length && hits.length) lines.push(words.results(first + 1, first + hits.length));
  return lines.map((line) => element("p", {}, line));
}

function results({ hits, has_more }) {
  const isFiltered = state.where.length > 0;
  const findSimilar = (like) => jump({ like, q: "", typing: false });
  return [
    hits.length
      ? element("ol", {}, hits.map((hit) => hitCard(hit, findSimilar)))
      : emptyState(words.noResults, isFiltered ? words.noResultsFiltered : words.noResultsHelp, clearButton()),
    pager(state.page, has_more, words.page(state.page), (page) => jump({ page })),
  ];
}

function offerCompletions() {
  const { q, typing } = state;
  completing({
    pause: typing ? TYPING_PAUSE : 0,
    work: async (signal) => (typing && q ? (await get("complete", { q }, signal)).queries : []),
    done: (queries) => fill($("completions"), queries.map((each) => button("chip", each.split(" ").at(-1), () => searchFor(each)))),
    failed: () => fill($("completions")), // the search beside it reports the trouble
  });
}

/** "/" goes to the box. The arrows go from there through the completions and the hits. */
function moveFocus(event) {
  if ($("search").hidden || $("reader").open || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event;
  const isChip = target.parentElement === $("completions");
  const stops = [$("query"), isChip ? target : $("completions").firstChild, ...$("hits").querySelectorAll("h3 button")].filter(Boolean);
  const place = stops.indexOf(target);
  const next = {
    "/": !target.matches("input, select") && $("query"),
    ArrowDown: place >= 0 && stops[place + 1],
    ArrowUp: place > 0 && stops[place - 1],
    ArrowRight: isChip && target.nextSibling,
    ArrowLeft: isChip && target.previousSibling,
    Escape: isChip && $("query"),
  }[key];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
