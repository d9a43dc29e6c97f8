// Building blocks. Strings only ever become text nodes, so stored text can never be markup.
import { words } from "./words.js";

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat().filter(Boolean);

/** element("p.note", {lang: "ko"}, "text", otherElement). Empty children are left out. */
export function element(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
  return parent;
}

export const button = (kind, label, onclick) => element(kind ? `button.${kind}` : "button", { type: "button", onclick }, label);

export const markedPieces = (pieces, tag) => pieces.map(({ text, marked }) => (marked && text ? element(tag, {}, text) : text));

export const markedText = (pieces, tag) => element("p.text", { lang: "ko" }, markedPieces(pieces, tag));

export function bar(share) {
  const filled = element("i");
  filled.style.width = `${100 * share}%`;
  return element("span.bar", {}, filled);
}

export function emptyState(title, help, ...actions) {
  return element("div.state", {}, element("h2", {}, title), element("p", {}, help), element("div.row", {}, actions));
}

export function errorState(error, retry, ...actions) {
  const [title, help] = error.status ? [words.failed, error.message] : [words.offline, words.offlineHelp];
  const state = emptyState(title, help, button("", words.retry, retry), ...actions);
  // An error that the page can only word in general keeps the server's own account, for whoever runs it.
  if (!error.code && [400, 503].includes(error.status) && error.detail !== help) {
    state.append(element("details", {}, element("summary", {}, words.serverSays), element("p", { lang: "en" }, error.detail)));
  }
  state.classList.add("failed");
  state.role = "alert";
  return state;
}

export function pager(page, hasMore, label, turnTo) {
  const step = (text, to, allowed) => Object.assign(button("", text, () => turnTo(to)), { disabled: !allowed });
  const parts = [step(words.previous, page - 1, page > 1), element("span.note", {}, label), step(words.next, page + 1, hasMore)];
  return (page > 1 || hasMore) && element("div.row.pages", {}, parts);
}

/** A pager for a known number of pages, with a box that jumps to any of them. */
export function jumpingPager(page, pages, turnTo) {
  const box = element("input.jump", { type: "number", min: 1, max: pages, value: page, ariaLabel: words.goToPage });
  box.onchange = () => turnTo(Math.min(pageNumber(box.value), pages));
  return pager(page, page < pages, [box, ` / ${words.number(pages)}`], turnTo);
}

export const pageNumber = (text) => Math.max(1, Number.parseInt(text, 10) || 1);

export function setOptions(select, labels) {
  fill(select, Object.entries(labels).map(([value, label]) => new Option(label, value)));
}
