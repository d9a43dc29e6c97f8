// The view that compares two texts. They may be private, so they stay out of the address bar.
import { latestOnly, post } from "./api.js";
import { $, bar, button, element, emptyState, errorState, fill } from "./dom.js";
import { words } from "./words.js";

const TYPING_PAUSE = 150;
const EXAMPLE = ["주문한 택배가 이틀이나 늦게 도착해서 속상했어요.", "택배 도착이 너무 늦어서 주문을 취소했습니다."];
const comparing = latestOnly();

export function start() {
  $("first").oninput = $("second").oninput = () => compare(TYPING_PAUSE);
}

export const show = () => compare();

function tryExample() {
  [$("first").value, $("second").value] = EXAMPLE;
  compare();
}

function compare(pause = 0) {
  const texts = { first: $("first").value, second: $("second").value };
  const prompt = () => emptyState(words.comparePrompt, words.compareHelp, !texts.first && !texts.second && button("", words.example, tryExample));
  comparing({
    pause,
    work: async (signal) => (texts.first.trim() && texts.second.trim() ? post("compare", texts, signal) : null),
    done: (found) => fill($("comparison"), found ? comparison(found) : prompt()),
    failed: (error) => fill($("comparison"), errorState(error, () => compare())),
  });
}

function comparison({ similarities, first, second }) {
  const tile = ([name, score]) => element("div", {}, element("b", {}, score.toFixed(3)), element("span", {}, words.metrics[name]), bar(score));
  const morph = ({ term, tag, shared }) => element(`span.chip.morph${shared ? ".shared" : ""}`, {}, term, tag && element("small", {}, words.tags[tag] ?? tag));
  const side = (morphs) =>
    element(
      "div.card",
      {},
      element("h3", {}, words.morphs(morphs.length, morphs.filter((each) => each.shared).length)),
      element("div.chips", {}, morphs.map(morph)),
    );
  return [
    element("div.card.figures", {}, Object.entries(similarities).map(tile)),
    element("div.columns", {}, side(first), side(second)),
    element("p.note", {}, words.morphsHelp),
  ];
}
