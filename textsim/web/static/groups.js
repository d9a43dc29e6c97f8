// One group of duplicates, in the report's markup and style.
import * as choices from "./choices.js";
import { button, element, jumpingPager, markedText } from "./dom.js";
import { openDocument, pathOf } from "./reader.js";
import { say, words } from "./words.js";

export const PAIRS_A_PAGE = 50;

function side(item, tag, notes, actions) {
  const { id, text, fields } = item;
  const cells = fields.map((field) => element("div.cell", {}, element("span", {}, field.name), markedText(field.text, tag)));
  const heading = element("div.row", {}, button("link.id", pathOf(item), () => openDocument(id)), notes);
  return element("div", {}, heading, cells, markedText(text, tag), element("div.row.actions", {}, actions));
}

function pairRow({ kept, other, score, dropped_as, retained }, choose) {
  const action = (label, change, kind, id) => button("link", label, () => choose(row, () => change(kind, id)));
  const verdict = (kind, id, isChosen) =>
    isChosen
      ? [element("span.badge.chosen", {}, words.chosen[kind]), action(words.undo, choices.undo, kind, id)]
      : [element("span.badge.kept", {}, words.kept)];
  const [keptBadge, ...keptActions] = verdict("prefer", kept.id, choices.has("prefer", kept.id));
  const [badge, ...actions] = dropped_as
    ? [
        element("span.badge.dropped", {}, words.droppedAs[dropped_as]),
        action(words.keepBoth, choices.make, "retain", other.id),
        // A contained text cannot stand for the fuller one.
        dropped_as !== "contained" && action(words.keepThis, choices.make, "prefer", other.id),
      ]
    : verdict("retain", other.id, retained);
  const notes = [badge, element("span.score", { title: words.score }, score.toFixed(3))];
  const row = element("div.pair", { tabIndex: -1 }, side(kept, "del", keptBadge, keptActions), side(other, "ins", notes, actions));
  return row;
}

/** `page` is that of the pairs in an opened group, and 0 for an excerpt. `turn` takes the next such number. */
export function groupCard({ number, documents, dropped, keywords, pairs }, page, { choose, turn }) {
  const [count, before] = [documents - 1, (page - 1) * PAIRS_A_PAGE];
  const title = say(dropped ? words.groupTitle : words.groupAllKept, { count: documents, dropped });
  const heading = element("h3", {}, element("span.note", {}, say(words.groupNumber, { count: number + 1 })), ` ${title}`);
  const range = page > 0 && element("span.note", {}, say(words.pairRange, { first: before + 1, last: before + pairs.length, count }));
  const more = page
    ? [jumpingPager(page, Math.ceil(count / PAIRS_A_PAGE), turn), button("link", words.showFewer, () => turn(0))]
    : count > pairs.length && button("link", say(words.showMore, { count: count - pairs.length }), () => turn(1));
  const rows = pairs.map((pair, place) => Object.assign(pairRow(pair, choose), { id: `pair-${number}-${place}` }));
  const label = keywords.length > 0 && element("p.note.keywords", {}, keywords.join(" · "));
  return element("section.card.group", { id: `group-${number}`, tabIndex: -1 }, element("div.spread", {}, heading, range), label, rows, more);
}
