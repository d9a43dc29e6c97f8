// A whole document in a dialog. It has an entry of its own in the history, so that Back closes it.
import { forgetEntry, get, latestOnly, pendingStepBack } from "./api.js";
import { $, button, element, errorState, fill } from "./dom.js";
import { inUnits, markedUp } from "./marks.js";
import { words } from "./words.js";

const FACTS_SHOWN = 5;
const LONGEST_FACT = 40;
const LONGEST_TITLE = 120;
const LONGEST_PART = 200_000; // units of text. A browser would stall on laying out a whole book
const reading = latestOnly();
let [matches, current] = [[], -1];

const cut = (text, length) => (text.length > length ? `${[...text.slice(0, 2 * length)].slice(0, length).join("")}…` : text);
const written = (value) => (Array.isArray(value) ? value.map(written).join(", ") : value instanceof Object ? JSON.stringify(value) : String(value));

/** An id that was made from a file's path is no name to show. */
const isPath = ({ id, file }) => Boolean(file) && (/[\\/]/.test(id) ? /^([\\/~.]|\w:)/.test(id) || id.normalize().includes(file.normalize()) : id.startsWith(file));
/** A passage's location may be just its section, which is shown apart. */
const placeOf = ({ location, passage }) => location !== passage?.section && words.location(location);
export const nameOf = (item) => item.title ?? (isPath(item) ? [item.file, placeOf(item)].filter(Boolean).join(" · ") : item.id);

/** Copies in two folders often share a file name, so this keeps the path, and says "row 5" for the code that ends it. */
export function pathOf({ id, file, location }) {
  const start = file && location ? id.lastIndexOf(`${file}#`) : -1;
  return start < 0 ? id : `${id.slice(0, start)}${file} · ${words.location(location)}`;
}

export function markedName(item, highlights = []) {
  const name = cut(nameOf(item), LONGEST_TITLE);
  return markedUp(name, inUnits(name, highlights), { item });
}

/** The metadata, and where the document or its passage is. A hit shows a little of it, and a whole document all. */
export function facts(item, isWhole) {
  const name = nameOf(item);
  const entries = Object.entries(item.metadata).filter(([, value]) => value !== null && value !== "" && value !== name);
  const shown = (isWhole ? entries : entries.slice(0, FACTS_SHOWN)).map(([field, value]) =>
    element("span", {}, `${field} `, element("b", {}, isWhole ? written(value) : cut(written(value), LONGEST_FACT))),
  );
  const place = [isWhole && !isPath(item) && item.id, ...(isWhole || isPath(item) ? [item.file, placeOf(item)] : [])];
  const section = item.passage?.section && cut(item.passage.section.replaceAll("**", ""), LONGEST_FACT);
  const origin = [...place.filter((part) => part && !name.includes(part)), section !== name && section].filter(Boolean).join(" · ");
  return element("div.facts", {}, shown, origin && element("span", {}, origin));
}

/** Opens a document at its `passage`, if it is a hit's. */
export async function openDocument(id, { highlights = [], title_highlights = [], passage } = {}) {
  await pendingStepBack();
  const opened = { id, highlights, title_highlights, passage: passage && [passage.start, passage.end] };
  history[history.state?.opened ? "replaceState" : "pushState"]({ opened }, "");
  show(opened);
}

/** Opens or closes the dialog as the present entry of the history says. Returns whether that changed anything. */
export function followHistory() {
  const opened = history.state?.opened;
  if (Boolean(opened) === $("reader").open) return false;
  if (opened) show(opened);
  else $("reader").close();
  return true;
}

function show(opened) {
  const { id, highlights, title_highlights, passage } = opened;
  const draw = (title, ...body) => {
    fill($("reader-title"), title);
    fill($("reader-body"), body);
    $("reader").scrollTop = 0;
    matches = [...$("reader-body").querySelectorAll("mark")];
    const start = $("reader-body").querySelector(".passage");
    // The first match from the passage on. One that was found by its meaning may have none of its own.
    const first = start ? matches.findIndex((mark) => start.compareDocumentPosition(mark) & Node.DOCUMENT_POSITION_FOLLOWING) : 0;
    goToMatch(first < 0 ? matches.length - 1 : first);
    start?.scrollIntoView();
  };
  const drawDocument = (found) => {
    const { text } = found;
    const isPart = passage && passage[1] - passage[0] < [...text.trim().slice(0, 2000)].length;
    const [marks, passages] = [inUnits(text, highlights), inUnits(text, isPart ? [passage] : [])];
    const whole = (place) => (text.codePointAt(place - 1) > 0xffff ? place - 1 : place); // not inside an emoji
    const drawFrom = (place) => {
      const [start, end] = [whole(place), whole(place + LONGEST_PART)];
      const inside = (ranges) => ranges.filter(([from, to]) => from >= start && to <= end).map((range) => range.map((bound) => bound - start));
      draw(
        markedName(found, title_highlights),
        facts(found, true),
        start > 0 && button("link", words.earlierPart, () => drawFrom(Math.max(place - LONGEST_PART, 0))),
        element("p.text", { lang: "ko" }, markedUp(text.slice(start, end), inside(marks), { item: found, passage: inside(passages)[0] })),
        end < text.length && button("link", words.laterPart, () => drawFrom(place + LONGEST_PART)),
        pageTurner(found),
      );
    };
    drawFrom(text.length > LONGEST_PART ? Math.max((passages[0]?.[0] ?? 0) - LONGEST_PART / 2, 0) : 0);
  };
  if (!$("reader").open) $("reader").showModal();
  draw("");
  reading({
    work: (signal) => get("documents", { id }, signal),
    done: drawDocument,
    failed: (error) => draw(words.failed, errorState(error, () => show(opened))),
  });
}

/** A page or a slide is a document by itself, but its last sentence often ends on the next. */
function pageTurner({ previous, next }) {
  const turn = (label, id) => {
    const made = button("", label, async () => {
      await openDocument(id);
      $("reader-close").focus();
    });
    return Object.assign(made, { disabled: !id });
  };
  return Boolean(previous || next) && element("div.spread.turner", {}, turn(words.previousPage, previous), turn(words.nextPage, next));
}

function goToMatch(place) {
  $("reader-body").querySelector(".current")?.classList.remove("current");
  $("match-place").hidden = $("match-previous").hidden = $("match-next").hidden = matches.length === 0;
  if (!matches.length) return;
  current = (place + matches.length) % matches.length;
  $("match-place").textContent = `${words.number(current + 1)} / ${words.number(matches.length)}`;
  matches[current].classList.add("current");
  matches[current].scrollIntoView({ block: "nearest" });
}

$("match-previous").onclick = () => goToMatch(current - 1);
$("match-next").onclick = () => goToMatch(current + 1);
$("reader").addEventListener("close", () => !$("reader").open && history.state?.opened && forgetEntry());
