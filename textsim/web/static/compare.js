// The view that compares two texts. They may be private, so they stay out of the address bar.
import { latestOnly, post } from "./api.js";
import { $, bar, button, element, emptyState, errorState, fill, markedText, setOptions } from "./dom.js";
import { say, words } from "./words.js";

const TYPING_PAUSE = 150;
const EXAMPLE = ["주문한 택배가 이틀이나 늦게 도착해서 속상했어요.", "택배 도착이 너무 늦어서 주문을 취소했습니다."];
const LENGTHS = [10, 20, 50, 100];
const comparing = latestOnly();
// Made once and never redrawn, so that it keeps the focus.
const minLength = element("select", { id: "min-length", onchange: () => compare() });
const [scoresView, sharedTexts, morphsView] = [element("div"), element("div"), element("div")];
const passagesView = element(
  "section",
  { id: "passages", hidden: true },
  element("div.row", {}, element("h3", {}, words.reuse.title), element("label.note", {}, `${words.reuse.minLength} `, minLength)),
  sharedTexts,
);

export function start() {
  setOptions(minLength, Object.fromEntries(LENGTHS.map((count) => [count, say(words.reuse.letters, { count })])));
  minLength.value = 20;
  $("comparison").append(scoresView, passagesView, morphsView);
  $("first").oninput = $("second").oninput = () => compare(TYPING_PAUSE);
}

export const show = () => compare();

function tryExample() {
  [$("first").value, $("second").value] = EXAMPLE;
  compare();
}

function compare(pause = 0) {
  const texts = { first: $("first").value, second: $("second").value, min_length: Number(minLength.value) };
  const prompt = () => emptyState(words.comparePrompt, words.compareHelp, !texts.first && !texts.second && button("", words.example, tryExample));
  comparing({
    pause,
    work: async (signal) => (texts.first.trim() && texts.second.trim() ? post("compare", texts, signal) : null),
    done: (found) => draw(found ? scores(found) : prompt(), found),
    failed: (error) => draw(errorState(error, () => compare())),
  });
}

function draw(content, found) {
  fill(scoresView, content);
  passagesView.hidden = !found;
  fill(sharedTexts, found && sharedPassages(found.passages));
  fill(morphsView, found && morphs(found));
}

function sharedPassages(passages) {
  if (!passages.some(({ share }) => share)) return element("p.note", {}, words.reuse.none);
  const heading = (share) => say(words.reuse.inText, { share: `${Math.floor(1000 * share) / 10}%` });
  const side = ({ text, share }) => element("div.card", {}, element("h3", {}, heading(share)), markedText(text, "mark.shared"));
  return [element("div.columns", {}, passages.map(side)), element("p.note", {}, words.reuse.layout)];
}

function scores({ similarities }) {
  const tile = ([name, score]) => element("div", {}, element("b", {}, score.toFixed(3)), element("span", {}, words.metrics[name]), bar(score));
  return element("div.card.figures", {}, Object.entries(similarities).map(tile));
}

function morphs({ first, second }) {
  const morph = ({ term, tag, shared }) => element(`span.chip.morph${shared ? ".shared" : ""}`, {}, term, tag && element("small", {}, words.tags[tag] ?? tag));
  const side = (own) =>
    element(
      "div.card",
      {},
      element("h3", {}, words.morphs(own.length, own.filter((each) => each.shared).length)),
      element("div.chips", {}, own.map(morph)),
    );
  return [element("div.columns", {}, side(first), side(second)), element("p.note", {}, words.morphsHelp)];
}
