// One hit, why it scored as it did, and the near-duplicates that it stands for.
import { get } from "./api.js";
import { bar, button, element, errorState, fill } from "./dom.js";
import { markedSnippet } from "./marks.js";
import { facts, markedName, nameOf, openDocument } from "./reader.js";
import { words } from "./words.js";

const SHARES_SHOWN = 12;
const COPIES_A_STEP = 5;

function shares({ explanation, score }) {
  const row = (label, note, share) => [
    element("span", {}, `${label} `, element("small", {}, note)),
    bar(share / score),
    element("span.score", {}, share.toFixed(3)),
  ];
  const rest = explanation.slice(SHARES_SHOWN);
  return [
    explanation.slice(0, SHARES_SHOWN).flatMap((each) => row(each.term, [words.kinds[each.kind] ?? each.kind, each.field !== "text" && each.field].filter(Boolean).join(" · "), each.score)),
    rest.length > 0 && row(words.otherTerms(rest.length), "", rest.reduce((sum, each) => sum + each.score, 0)),
  ];
}

/** `explained` gives the hit that now stands at this one's place, which is another if the index has changed. */
async function listShares(list, hit, explained) {
  try {
    const found = await explained();
    fill(list, found?.id === hit.id ? element("div.shares", {}, ...shares(found)) : element("p.note", {}, words.resultsChanged));
  } catch (error) {
    fill(list, errorState(error, () => listShares(list, hit, explained)));
  }
}

/** Lists the next few near-duplicates. `unfold` leads to those that the server did not name. */
async function listCopies(list, hit, unfold, shown = []) {
  const more = () => listCopies(list, hit, unfold, shown);
  const row = (copy) => element("p", {}, button("link", nameOf(copy), () => openDocument(copy.id)), element("span.note", { lang: "ko" }, copy.text.slice(0, 200)));
  try {
    const next = hit.collapsed.slice(shown.length, shown.length + COPIES_A_STEP);
    const rows = (await Promise.all(next.map((id) => get("documents", { id })))).map(row);
    shown = [...shown, ...rows];
    fill(list, shown, element("div.row", {}, shown.length < hit.collapsed.length && button("link", words.moreCopies, more), button("link", words.unfold, unfold)));
    if (shown.length > COPIES_A_STEP) rows[0].firstChild.focus();
  } catch (error) {
    fill(list, shown, errorState(error, more));
  }
}

function toggle(label, panel, onFirstOpening) {
  const made = button("link", label, () => {
    panel.hidden = !panel.hidden;
    made.ariaExpanded = !panel.hidden;
    if (!panel.hasChildNodes()) onFirstOpening();
  });
  made.ariaExpanded = false;
  return made;
}

export function hitCard(hit, explained, findSimilar, unfold) {
  const [reasons, copies] = [element("div", { hidden: true }), element("div.copies", { hidden: true })];
  const { id, highlights, title_highlights, passage } = hit;
  const heading = element("h3", {}, button("link", markedName(hit, title_highlights), () => openDocument(id, { highlights, title_highlights, passage })));
  const actions = element(
    "div.row",
    {},
    hit.score > 0 && toggle(words.why, reasons, () => listShares(reasons, hit, explained)),
    button("link", words.moreLikeThis, () => findSimilar(id)),
    hit.collapsed && toggle(words.copies(hit.collapsed_count), copies, () => listCopies(copies, hit, unfold)),
  );
  return element(
    "li.card.hit",
    {},
    element("div.spread", {}, heading, element("span.score", { title: words.score }, hit.score.toFixed(3))),
    markedSnippet(hit),
    element("div.spread", {}, facts(hit, false), actions),
    reasons,
    copies,
  );
}
