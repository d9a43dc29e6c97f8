// The duplicates view. The server decides what is dropped: the page only says which ids it would rather keep.
import { get, latestOnly, post, remember, send } from "./api.js";
import * as choices from "./choices.js";
import { $, button, element, emptyState, errorState, fill, jumpingPager, pageNumber, setOptions } from "./dom.js";
import { groupCard, PAIRS_A_PAGE } from "./groups.js";
import { language, say, words } from "./words.js";

const PAGE_SIZE = 10;
const SLIDING_PAUSE = 150;
const CONFLICTS_SHOWN = 8;
const USUAL = { threshold: "0.8", metric: "cosine", drop: "copies", keep: "first", within: "" };
const NEW_FORMATS = { csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines" };
const form = $("choices").elements;
const [reviewing, plotting] = [latestOnly(), latestOnly()];
const opened = new Map(); // the page of pairs on show, by the number of the group
let [page, revision, origin, timer] = [1, undefined, null, null];
let fieldsListed;

const chosen = () => Object.fromEntries(Object.keys(USUAL).map((name) => [name, form[name].value]));
const options = () => ({ ...chosen(), threshold: form.threshold.valueAsNumber, within: form.within.value || null, ...choices.current() });

export function start(info, futureFields) {
  const similarities = ["cosine", "jaccard", "dice", "weighted_jaccard", "overlap"];
  const { max, min, ...keeps } = words.keeps;
  setOptions(form.metric, Object.fromEntries(similarities.map((name) => [name, words.metrics[name]])));
  setOptions(form.keep, keeps);
  setOptions(form.within, { "": words.everywhere });
  fill($("steps"), Object.keys(words.drops).map(ladderStep));
  fieldsListed = futureFields.then((fields) => {
    for (const { name: field, kind } of fields) {
      form.within.add(new Option(say(words.sameField, { field }), field));
      if (kind !== "text") form.keep.append(new Option(say(max, { field }), `max:${field}`), new Option(say(min, { field }), `min:${field}`));
    }
  });
  $("choices").oninput = () => change(SLIDING_PAUSE);
  $("only-drops").onchange = () => turnTo(1);
  for (const each of $("review-bar").querySelectorAll("[data-part]")) each.onclick = () => download(each.dataset.part);
}

function ladderStep(value) {
  const radio = element("input", { type: "radio", name: "drop", value, checked: value === USUAL.drop });
  const name = element("strong", {}, radio, words.drops[value]);
  return element("label.step", {}, name, element("b", { id: `step-${value}` }), element("small", {}, words.dropHelp[value]));
}

export async function show(parameters) {
  if (parameters.has("within") || parameters.has("keep")) await fieldsListed;
  for (const [name, usual] of Object.entries(USUAL)) {
    form[name].value = usual;
    form[name].value = parameters.get(name) ?? usual;
    if (form[name].selectedIndex === -1) form[name].value = usual;
  }
  $("only-drops").checked = parameters.has("drops");
  [page, origin] = [pageNumber(parameters.get("page")), null];
  opened.clear();
  review();
  plot();
}

function change(pause) {
  turnTo(1, pause);
  plot(pause);
}

function choose(name, value) {
  form[name].value = value;
  change();
}

function turnTo(number, pause) {
  page = number;
  opened.clear();
  const unusual = Object.entries(chosen()).filter(([name, value]) => value !== USUAL[name]);
  remember({ view: "duplicates", ...Object.fromEntries(unusual), drops: $("only-drops").checked && "only", page: page > 1 && page });
  return review(pause);
}

/** With a label, shows a bar and the seconds spent, once the work has taken a while. Without, takes them away. */
function showProgress(label) {
  clearInterval(timer);
  const [start, text] = [performance.now(), element("span")];
  for (const id of ["counts", "steps", "groups"]) $(id).ariaBusy = Boolean(label);
  // What is downloaded must be what is on show.
  for (const each of $("review-bar").querySelectorAll("[data-part]")) each.disabled = Boolean(label);
  if (!label) return fill($("progress"));
  timer = setInterval(() => {
    text.textContent = `${label} ${say(words.seconds, { count: Math.floor((performance.now() - start) / 1000) })}`;
    if (!text.isConnected) fill($("progress"), text, element("progress", { ariaLabel: label }));
  }, 400);
}

/** A page of groups, in which each opened one has its own page of pairs. */
async function fetchReview(signal) {
  const listing = { offset: (page - 1) * PAGE_SIZE, k: PAGE_SIZE, only_drops: $("only-drops").checked, origin: !origin };
  const found = await post("duplicates", { ...options(), ...listing }, signal);
  if (found.revision !== revision) opened.clear(); // the groups have other numbers now
  if (choices.forgetUnlessFor(found.corpus)) return fetchReview(signal);
  for (const [place, { number }] of found.groups.entries()) {
    if (!opened.get(number)) continue;
    const pairs = { offset: number, k: 1, pairs: PAIRS_A_PAGE, pair_offset: (opened.get(number) - 1) * PAIRS_A_PAGE };
    const whole = await post("duplicates", { ...options(), ...pairs }, signal);
    found.stale ||= whole.stale || whole.revision !== found.revision;
    if (!found.stale) found.groups[place] = whole.groups[0];
  }
  return found;
}

/** The element with the id `anchor` stays where it is in the window, and gets the focus. */
function review(pause = 0, anchor = null) {
  $("threshold-value").value = form.threshold.valueAsNumber.toFixed(2);
  const settle = (isFound, ...content) => {
    showProgress(null);
    for (const id of ["counts", "review-bar", "group-bar"]) $(id).hidden = !isFound;
    choices.list(() => review());
    fill($("review-notice"));
    fill($("groups"), ...content);
  };
  showProgress(words.finding);
  return reviewing({
    pause,
    work: fetchReview,
    done: (found) => {
      const pages = Math.ceil(found.matching / PAGE_SIZE);
      if (page > Math.max(pages, 1) && !$("duplicates").hidden) return turnTo(Math.max(pages, 1));
      const top = $(anchor)?.getBoundingClientRect().top;
      const pager = () => jumpingPager(page, pages, (to) => turnTo(to).then(() => $("groups").firstChild.focus()));
      const nothing = found.counts.groups ? emptyState(words.noDrops, words.noDropsHelp) : emptyState(words.noDuplicates, words.noDuplicatesHelp);
      summarise(found);
      settle(true, pages ? found.groups.map(card) : nothing, pager());
      fill($("group-pages"), pager());
      if ($(anchor) && top !== undefined) scrollBy(0, $(anchor).getBoundingClientRect().top - top);
      $(anchor)?.focus({ preventScroll: true });
      if (found.stale) complain({ status: 409 });
    },
    failed: (error) => {
      for (const each of [$("conflicts"), ...$("steps").querySelectorAll("b")]) fill(each);
      settle(false, errorState(error, () => change()));
    },
  });
}

function summarise(found) {
  if (revision !== undefined && revision !== found.revision) plot();
  revision = found.revision;
  $("size").textContent = say(words.documentCount, { count: found.counts.documents });
  const tile = ([name, label]) => element("div", { id: `count-${name}` }, element("b", {}, words.number(found.counts[name])), element("span", {}, label));
  fill($("counts"), Object.entries(words.counts).map(tile));
  for (const [step, count] of Object.entries(found.ladder)) fill($(`step-${step}`), words.number(count));
  showConflicts(Object.entries(found.conflicts));
  if (found.origin) showOrigin(found.origin);
}

function showConflicts(conflicts) {
  if (conflicts.length === 0) return fill($("conflicts"));
  const chip = ([field, count]) => {
    const compareWithin = () => fieldsListed.then(() => choose("within", field));
    return Object.assign(button("chip", `${field} ${words.number(count)}`, compareWithin), { title: say(words.sameField, { field }) });
  };
  const more = conflicts.length > CONFLICTS_SHOWN && say(words.andMore, { count: conflicts.length - CONFLICTS_SHOWN });
  const list = element("div.row", {}, element("span", {}, words.conflicts), conflicts.slice(0, CONFLICTS_SHOWN).map(chip), more);
  fill($("conflicts"), list, element("p.note", {}, words.conflictsHelp));
}

/** One table is copied in its own format. Anything else is written from the stored documents. */
function showOrigin(found) {
  origin = found;
  const [lapse, format] = [words.origins[origin.state], $("format").value];
  setOptions($("format"), origin.state === "table" ? { source: origin.name } : NEW_FORMATS);
  if (origin.state !== "table" && format in NEW_FORMATS) $("format").value = format;
  $("format").hidden = origin.state === "table";
  $("download").textContent = lapse ? words.downloadStored : words.downloadKept;
  fill($("origin"), lapse && element("p.warning", {}, say(lapse, origin)));
}

function card(group) {
  const id = `group-${group.number}`;
  return groupCard(group, opened.get(group.number) ?? 0, {
    choose: (pair, change) => {
      change();
      review(0, pair.id);
    },
    turn: async (to) => {
      opened.set(group.number, to);
      await review(0, id);
      if ($(id)?.getBoundingClientRect().top < 0) $(id).scrollIntoView();
    },
  });
}

function findAgain() {
  origin = null;
  return review();
}

function complain(error) {
  const parts = error.status === 409 ? [`${words.changed} `, button("link", words.refresh, findAgain)] : [error.status ? error.message : words.offline];
  fill($("review-notice"), element("p.warning", {}, parts)).scrollIntoView({ block: "nearest" });
}

async function download(part) {
  const lock = (isLocked) => ($("groups").inert = $("choices").inert = $("group-bar").inert = $("chosen").inert = isLocked);
  // Beside a workbook, --output writes the record as CSV.
  const format = part === "dropped" && $("format").value === "xlsx" ? "csv" : $("format").value;
  fill($("review-notice"));
  showProgress(words.writing);
  lock(true);
  try {
    const response = await send("duplicates/download", { ...options(), part, format, revision });
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1] }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    if (error.status === 410) await findAgain(); // the table has changed or gone, and the review says which
    else complain(error);
  }
  lock(false);
  showProgress(null);
}

function plot(pause = 0) {
  const { metric, threshold, within } = options();
  const settle = (suggested, ...content) => {
    fill($("suggestions"), suggested && new Option("", suggested));
    const use = suggested && button("link", say(words.useSuggested, { score: suggested.toFixed(2) }), () => choose("threshold", suggested));
    fill($("suggestion"), suggested && `${say(words.gap, { score: suggested.toFixed(2) })} `, use);
    fill($("plot"), ...content);
  };
  if (!$("plot").firstChild) fill($("plot"), element("div.state", {}, words.plotting));
  plotting({
    pause: pause / 5,
    work: (signal) => get("duplicates/plot", { metric, threshold, within, language }, signal),
    done: ({ svg, suggested, points }) => {
      if (!points) return settle(null, element("div.state", {}, words.noPlot));
      const graph = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
      settle(suggested, graph, element("p.note", {}, words.plotHelp, !suggested && ` ${words.noGap}`));
    },
    failed: (error) => settle(null, element("div.state", {}, error.status ? error.message : words.offline)),
  });
}
