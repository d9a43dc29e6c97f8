// The search view. Its whole state is in the address bar.
import { get, latestOnly, remember } from "./api.js";
import { $, button, element, emptyState, errorState, fill, pageNumber, pager, setOptions } from "./dom.js";
import { filterPanel } from "./filters.js";
import { hitCard } from "./hits.js";
import { nameOf, openDocument } from "./reader.js";
import { words } from "./words.js";

const PAGE_SIZE = 10;
const DEEPEST_OFFSET = 10000;
const TYPING_PAUSE = 70;
const PASSAGE_METRICS = ["", "bm25", "dense", "hybrid"];
const [searching, completing] = [latestOnly(), latestOnly()];
let state = { q: "", like: "", metric: "", sort: "", passages: false, all: false, unfolded: false, syntax: false, typing: false, where: [], page: 1 };
let [filters, isEmptyIndex] = [filterPanel([]), false];
let editing = null; // the box whose typing made the newest entry of the history, until the focus leaves it

export function start(info, futureFields) {
  setOptions($("metric"), { "": words.automatic, ...Object.fromEntries(info.metrics.map((name) => [name, words.metrics[name]])) });
  setOptions($("sort"), { "": words.byScore });
  $("options").open = matchMedia("(min-width: 46.01rem)").matches;
  $("query-limit").textContent = words.queryLimit($("query").maxLength);
  futureFields.then((fields) => {
    filters = filterPanel(fields, () => state.where, (where, box) => go({ where }, { box }));
    fill($("filters"), filters.controls);
    const orders = ({ name, kind }) => words.sorts[kind].map((label, place) => new Option(`${name} ${label}`, place ? name : `-${name}`));
    fill($("sort"), $("sort").firstChild, fields.filter(({ name, distinct }) => distinct > 1 && !/^(-|source\.)/.test(name)).flatMap(orders));
    if (!$("search").hidden) load(); // now with the counts
  });
  // `input` comes during composition too. The box is never written to then, which would break the syllable.
  $("query").oninput = () => {
    if ($("query").value === state.q) return; // an IME repeats the event when it settles a syllable
    go({ q: $("query").value, like: "", typing: true }, { box: $("query"), pause: TYPING_PAUSE });
    offerCompletions();
  };
  $("search").addEventListener("focusout", () => (editing = null));
  $("ask").onsubmit = (event) => {
    event.preventDefault();
    searchFor($("query").value);
  };
  for (const name of ["metric", "sort"]) $(name).onchange = () => go({ [name]: $(name).value });
  for (const name of ["passages", "all", "syntax"]) $(name).onchange = () => go({ [name]: $(name).checked });
  $("collapse").onchange = () => go({ unfolded: !$("collapse").checked });
  $("clear").onclick = clearFilters;
  addEventListener("keydown", moveFocus);
}

export function show(parameters, info) {
  const text = (name) => parameters.get(name) ?? "";
  [isEmptyIndex, editing] = [info.documents === 0, null];
  state = {
    q: text("q"),
    like: text("like"),
    metric: info.metrics.includes(text("metric")) ? text("metric") : "",
    sort: text("sort"),
    ...Object.fromEntries(["passages", "all", "unfolded", "syntax", "typing"].map((name) => [name, parameters.has(name)])),
    where: parameters.getAll("where"),
    page: Math.min(pageNumber(text("page")), DEEPEST_OFFSET / PAGE_SIZE),
  };
  filters.showConditions();
  offerCompletions();
  load();
  if (!state.q && !state.like && document.activeElement === document.body) $("query").focus();
}

/** All that is typed into one `box` at a stretch makes one entry of the history. */
function go(changes, { box = null, isNewEntry = !box || box !== editing, pause = 0 } = {}) {
  editing = box;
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
  // On a phone, open filters stand between the box and the hits.
  if ($("hits").getBoundingClientRect().top > innerHeight / 2) $("results").scrollIntoView();
  $("hits").querySelector("h3 button")?.focus({ preventScroll: true });
}

function clearFilters() {
  go({ where: [] });
  filters.showConditions();
  $("options").querySelector("summary").focus();
}

/** The state without the options that passages do not take. They stay in the address, for when documents are listed again. */
function inForce() {
  if (state.like || !state.passages) return { ...state, passages: false };
  return { ...state, metric: PASSAGE_METRICS.includes(state.metric) ? state.metric : "", sort: "", all: false, unfolded: true };
}

function showOptions() {
  const { q, like, metric, sort, passages, all, unfolded, syntax, where } = inForce();
  if ($("query").value !== q) $("query").value = q;
  $("query-limit").hidden = q.length < 0.8 * $("query").maxLength;
  if (![...$("sort").options].some(({ value }) => value === sort)) $("sort").append(new Option(sort, sort));
  [$("metric").value, $("sort").value] = [metric, sort];
  [$("all").checked, $("collapse").checked, $("syntax").checked] = [all || Boolean(sort), !unfolded, syntax];
  $("passages").checked = passages;
  $("passages").disabled = $("syntax").disabled = Boolean(like);
  $("all").disabled = Boolean(like || sort || passages);
  $("collapse").disabled = Boolean(like || passages);
  for (const option of $("metric").options) option.disabled = passages && !PASSAGE_METRICS.includes(option.value);
  $("sort").hidden = Boolean(like || passages) || !q.trim() || $("sort").length < 2;
  $("syntax-help").hidden = !syntax;
  $("clear").hidden = $("filter-count").hidden = where.length === 0;
  $("filter-count").textContent = where.length;
  document.title = `${q.trim() || words.search} · textsim`;
}

function load(pause = 0) {
  const { q, like, metric, sort, passages, all, unfolded, syntax, typing, where, page } = inForce();
  const common = { metric, where, k: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE, highlight: true };
  const route = like ? "similar" : passages ? "passages" : "search";
  const own = { similar: { id: like }, passages: { q, syntax }, search: { q, syntax, typing, sort, match: all && "all", collapse: !unfolded } };
  const asked = { ...own[route], ...common };
  // Explaining reads a whole document, so it waits for the click.
  const explained = async (place) => (await get(route, { ...asked, k: 1, offset: common.offset + place, highlight: false, explain: true })).hits[0];
  const extras = { facet: filters.names, multiselect: true, suggest: true };
  const find = async (signal) => {
    if (!passages) return get(route, like ? asked : { ...asked, ...extras, total: true }, signal);
    // The completed query, the suggestion and the filters' counts come from a search of the documents.
    const { searched, did_you_mean, facets } = await get("search", { q, syntax, typing, metric, where, k: 1, ...extras }, signal);
    asked.q = searched;
    return { ...(await get(route, asked, signal)), searched, did_you_mean, facets };
  };
  const settle = (found, notices, ...content) => {
    $("metric").options[0].text = [words.automatic, !metric && words.metrics[found?.metric]].filter(Boolean).join(" · ");
    filters.showCounts(found?.facets);
    fill($("notices"), notices);
    fill($("hits"), content).ariaBusy = false;
  };
  const retry = () => {
    $("query").focus();
    load();
  };
  showOptions();
  $("hits").ariaBusy = true;
  return searching({
    pause,
    work: async (signal) => (like || q.trim() ? find(signal) : null),
    done: (found) => (found ? settle(found, notices(found), ...results(found, explained)) : settle(null, [], welcome())),
    failed: (error) => settle(null, [], errorState(error, retry, clearButton())),
  });
}

const clearButton = () => state.where.length > 0 && button("", words.clearFilters, clearFilters);
const welcome = () => (isEmptyIndex ? emptyState(words.noDocuments, words.noDocumentsHelp) : emptyState(words.welcome, words.welcomeHelp));

function notices({ searched = state.q, corrections = {}, did_you_mean, total, like }) {
  const lines = [
    total > 0 && [element("b", {}, words.total(total)), total > DEEPEST_OFFSET && state.page > 1 && ` ${words.deepest(DEEPEST_OFFSET)}`],
    like && [`${words.similarTo} `, button("link", nameOf(like), () => openDocument(like.id))],
    searched !== state.q && [`${words.completedTo(searched)} `, button("link", words.searchAsTyped(state.q), () => searchFor(state.q))],
    ...Object.entries(corrections).map(([typed, near]) => words.corrected(typed, near)),
    did_you_mean && [`${words.didYouMean} `, button("link", did_you_mean, () => searchFor(did_you_mean))],
  ].filter(Boolean);
  return lines.map((line) => element("p", {}, line));
}

function results({ hits, has_more }, explained) {
  const isFiltered = state.where.length > 0;
  const findSimilar = (like) => jump({ like, q: "", typing: false });
  return [
    hits.length
      ? element("ol", {}, hits.map((hit, place) => hitCard(hit, () => explained(place), findSimilar, () => jump({ unfolded: true }))))
      : emptyState(words.noResults, isFiltered ? words.noResultsFiltered : words.noResultsHelp, clearButton()),
    pager(state.page, has_more && state.page < DEEPEST_OFFSET / PAGE_SIZE, words.page(state.page), (page) => jump({ page })),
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
