// Controls for the metadata, with counts. Their state is a list of conditions such as "rating>=8", as the API takes them.
import { element, fill } from "./dom.js";
import { words } from "./words.js";

const MOST_FIELDS = 32;
const MOST_CHIPS = 14;
const CHIPS_OF_MANY = 8;
const LONGEST_VALUE = 200;

/** A title is no filter, and a condition cannot name a field that has a relation in it. */
function isUseful({ name, kind, distinct, values }) {
  if (Object.hasOwn(words.sources, name)) return distinct > 1;
  if (!/^[^=<>]+$/.test(name) || name !== name.trim() || /^(title|제목)$/i.test(name)) return false;
  return kind !== "text" || distinct <= MOST_CHIPS || values[0].documents > 1;
}

/** `current` gives the conditions in force. `change` takes the new ones, and the box that they are being typed in. */
export function filterPanel(fields, current, change) {
  const parts = fields.filter(isUseful).slice(0, MOST_FIELDS).map((field, place) => fieldControl(field, place, current, change));
  return {
    names: parts.map(({ name }) => name),
    controls: parts.map(({ control }) => control),
    showConditions: () => parts.forEach((part) => part.showConditions()),
    /** Without facets, as before a search, the chips have no counts. */
    showCounts: (facets) => parts.forEach((part) => part.showCounts(facets?.[part.name])),
  };
}

function fieldControl({ name, kind, distinct, values }, place, current, change) {
  const isSource = Object.hasOwn(words.sources, name);
  const isListed = distinct <= MOST_CHIPS && kind !== "date";
  const isRange = (condition) => condition.startsWith(`${name}<`) || condition.startsWith(`${name}>`);
  const [chips, boxes, known] = [element("div.chips"), new Map(), new Map()];

  function entry(relation, type, label) {
    const start = name + relation;
    const input = element("input", { type, placeholder: label, ariaLabel: `${name} ${label}`, maxLength: LONGEST_VALUE, max: "9999-12-31" });
    input.onchange = () => {
      if (type === "date" && input.value.startsWith("0")) return; // each digit of the year makes a date
      const others = current().filter((each) => !each.startsWith(name + relation[0]));
      change([...others, ...(input.value.trim() ? [start + input.value] : [])], input);
    };
    boxes.set(start, input);
    return input;
  }

  function inputs() {
    if (kind === "date" && !isSource) return element("div.range.date", {}, entry(">=", kind, words.since), words.since, entry("<=", kind, words.until), words.until);
    // A number box would refuse 600g or 1.2만 원.
    if (kind === "number" && distinct > 2 && !isSource) return element("div.range", {}, entry(">=", "text", words.from), entry("<=", "text", words.to));
    if (isListed) return [];
    const [input, list] = [entry("=", "text", words.exactly), element("datalist", { id: `values-${place}` }, values.map(({ value }) => new Option("", value)))];
    input.setAttribute("list", list.id);
    return [input, list];
  }

  /** Several values can be chosen, but only one range. A chip is made once, so that it keeps the focus. */
  function chip({ value, documents, where }) {
    const conditions = where ?? [`${name}=${value}`];
    if (!known.has(conditions.join())) {
      const box = element("input", { type: "checkbox" });
      box.onchange = () => {
        const others = current().filter((each) => !(where ? isRange(each) : conditions.includes(each)));
        change([...others, ...(box.checked ? conditions : [])]);
        showConditions();
      };
      known.set(conditions.join(), element("label.chip", {}, box, String(value), element("small")));
    }
    const made = known.get(conditions.join());
    made.firstChild.checked = conditions.every((each) => current().includes(each));
    made.lastChild.textContent = documents === undefined ? "" : words.number(documents);
    made.classList.toggle("none", documents === 0);
    return made;
  }

  /** A short list keeps its order, so that nothing moves under the pointer. A long one shows what the results have most. */
  function choices(counts) {
    if (counts?.[0]?.where) return counts;
    const chosen = current().filter((each) => each.startsWith(`${name}=`)).map((each) => each.slice(name.length + 1));
    const offered = isListed ? values : (counts ?? (kind === "text" ? values : [])).slice(0, CHIPS_OF_MANY);
    const listed = [...new Set([...offered.map(({ value }) => String(value)), ...chosen])];
    if (kind === "number" || isSource) listed.sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
    const countOf = (text) => counts?.find(({ value }) => String(value) === text)?.documents ?? (counts && isListed ? 0 : undefined);
    return listed.map((value) => ({ value, documents: countOf(value) }));
  }

  function showCounts(counts) {
    const focused = document.activeElement;
    // One table in a folder of reports would otherwise put all its columns beside every search.
    const isInUse = control.contains(focused) || current().some((each) => isRange(each) || each.startsWith(`${name}=`));
    control.hidden = counts?.length === 0 && !isInUse;
    const made = choices(counts).map(chip);
    if (made.length === chips.children.length && made.every((each, at) => each === chips.children[at])) return;
    fill(chips, made);
    if (chips.contains(focused)) focused.focus({ preventScroll: true });
  }

  function showConditions() {
    // The upper end of a chosen range is a <, and shows in the box for <=.
    const written = current().map((each) => (each.startsWith(`${name}<`) && !each.startsWith(`${name}<=`) ? each.replace("<", "<=") : each));
    for (const [start, input] of boxes) input.value = written.find((each) => each.startsWith(start))?.slice(start.length) ?? "";
  }

  const control = element("fieldset.field", {}, element("legend", {}, isSource ? words.sources[name] : name), inputs(), chips);
  showConditions();
  showCounts();
  return { name, control, showConditions, showCounts };
}
