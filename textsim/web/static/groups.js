// One group of duplicates, in the report's markup and style.
import { button, element, markedText } from "./dom.js";
import { openDocument } from "./hits.js";
import { words } from "./words.js";

export const MOST_PAIRS = 200;

function side({ id, text }, tag, notes, action) {
  return element("div", {}, element("div.row", {}, button("link.id", id, () => openDocument(id)), notes), markedText(text, tag), action);
}

export function groupCard(group, { prefer, expand }) {
  const keptBadge = () => element("span.badge.kept", {}, words.kept);
  const pairs = group.pairs.map(({ kept, other, score, dropped_as }) => {
    const fate = dropped_as ? element("span.badge.dropped", {}, words.droppedAs[dropped_as]) : keptBadge();
    const notes = [fate, element("span.score", { title: words.score }, score.toFixed(3))];
    const swap = dropped_as && button("link", words.keepThis, () => prefer(other.id, group.number));
    return element("div.pair", {}, side(kept, "del", keptBadge()), side(other, "ins", notes, swap));
  });
  const hidden = group.documents - 1 - pairs.length;
  const more = pairs.length < MOST_PAIRS ? button("link", words.showMore(hidden), () => expand(group.number)) : element("p.note", {}, words.andMore(hidden));
  const heading = element("h3", {}, words.groupTitle(group.documents, group.dropped));
  return element("section.card.group", { id: `group-${group.number}`, tabIndex: -1 }, heading, pairs, hidden > 0 && more);
}
