// One hit, why it scored as it did, and a whole document.
import { get, latestOnly } from "./api.js";
import { $, bar, button, element, errorState, fill, markedPieces, markedText } from "./dom.js";
import { words } from "./words.js";

const FACTS_SHOWN = 5;
const LONGEST_FACT = 40;
const LONGEST_TITLE = 120;
const SHARES_SHOWN = 12;
const reading = latestOnly();

const titleOf = ({ id, title }) => title ?? id;
const cut = (text, length) => (text.length > length ? `${[...text.slice(0, 2 * length)].slice(0, length).join("")}…` : text);
const markedTitle = (title, highlights) => markedPieces(piecesOf(cut(title, LONGEST_TITLE), highlights), "mark");
const written = (value) => (Array.isArray(value) ? value.map(written).join(", ") : value instanceof Object ? JSON.stringify(value) : String(value));

function facts(item, isWhole) {
  const title = titleOf(item);
  const entries = Object.entries(item.metadata).filter(([, value]) => value !== null && value !== "" && value !== title);
  const shown = (isWhole ? entries : entries.slice(0, FACTS_SHOWN)).map(([name, value]) =>
    element("span", {}, `${name} `, element("b", {}, isWhole ? written(value) : cut(written(value), LONGEST_FACT))),
  );
  const origin = isWhole ? [title !== item.id && item.id, item.file, item.location].filter(Boolean).join(" · ") : "";
  return element("div.facts", {}, shown, origin && element("span", {}, origin));
}

function shares({ explanation, score }) {
  const row = (label, note, share) => [
    element("span", {}, `${label} `, element("small", {}, note)),
    bar(share / score),
    element("span.score", {}, share.toFixed(3)),
  ];
  const rest = explanation.slice(SHARES_SHOWN);
  return element(
    "div.shares",
    { hidden: true },
    explanation.slice(0, SHARES_SHOWN).flatMap((each) => row(each.term, [words.kinds[each.kind] ?? each.kind, each.field !== "text" && each.field].filter(Boolean).join(" · "), each.score)),
    rest.length > 0 && row(words.otherTerms(rest.length), "", rest.reduce((sum, each) => sum + each.score, 0)),
  );
}

export function hitCard(hit, findSimilar) {
  const reasons = shares(hit);
  const why = button("link", words.why, () => {
    reasons.hidden = !reasons.hidden;
    why.ariaExpanded = !reasons.hidden;
  });
  why.ariaExpanded = false;
  const heading = element("h3", {}, button("link", markedTitle(titleOf(hit), hit.title_highlights), () => openDocument(hit.id, hit.highlights, hit.title_highlights)));
  const actions = element("div.row", {}, hit.explanation.length > 0 && why, button("link", words.moreLikeThis, () => findSimilar(hit.id)));
  return element(
    "li.card.hit",
    {},
    element("div.spread", {}, heading, element("span.score", { title: words.score }, hit.score.toFixed(3))),
    markedText(hit.snippet, "mark"),
    element("div.spread", {}, facts(hit, false), actions),
    reasons,
  );
}

/** The server counts code points, where a JavaScript string counts an emoji as two. */
function piecesOf(text, highlights) {
  const pieces = [];
  let [unit, point] = [0, 0];
  for (const [place, bound] of highlights.flat().entries()) {
    const start = unit;
    for (; point < bound; point++) unit += text.codePointAt(unit) > 0xffff ? 2 : 1;
    pieces.push({ text: text.slice(start, unit), marked: place % 2 === 1 });
  }
  return [...pieces, { text: text.slice(unit), marked: false }];
}

export function openDocument(id, highlights = [], titleHighlights = []) {
  const show = (title, ...body) => {
    fill($("reader-title"), title);
    fill($("reader-body"), body);
    if (!$("reader").open) $("reader").showModal();
    $("reader").scrollTop = 0;
  };
  reading({
    work: (signal) => get("documents", { id }, signal),
    done: (found) => show(markedTitle(titleOf(found), titleHighlights), facts(found, true), markedText(piecesOf(found.text, highlights), "mark")),
    failed: (error) => show(cut(id, LONGEST_TITLE), errorState(error, () => openDocument(id, highlights, titleHighlights))),
  });
}
