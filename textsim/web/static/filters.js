// Controls for the metadata. Their state is a list of conditions such as "rating>=8", as the API takes them.
import { element } from "./dom.js";
import { words } from "./words.js";

const MOST_CHIPS = 14;

/** `current` gives the conditions in force, and `change` takes the new ones. */
export function filterControls(fields, current, change) {
  function chip(name, value) {
    const condition = `${name}=${value}`;
    const box = element("input", { type: "checkbox", checked: current().includes(condition) });
    box.onchange = () => change([...current().filter((each) => each !== condition), ...(box.checked ? [condition] : [])]);
    return element("label.chip", {}, box, String(value));
  }

  function entry(name, relation, properties, label) {
    const start = name + relation;
    const value = current().find((each) => each.startsWith(start))?.slice(start.length) ?? "";
    const input = element("input", { ...properties, value, placeholder: label, ariaLabel: `${name} ${label}` });
    input.onchange = () => change([...current().filter((each) => !each.startsWith(start)), ...(input.value.trim() ? [start + input.value] : [])]);
    return input;
  }

  function control({ name, kind, distinct, values }, place) {
    if (kind === "date" && distinct > 2) {
      const [since, until] = [entry(name, ">=", { type: kind }, words.since), entry(name, "<=", { type: kind }, words.until)];
      return element("div.range.date", {}, since, words.since, until, words.until);
    }
    if (kind === "number" && distinct > 2) {
      const properties = { type: "text" }; // a number box would refuse 600g or 1.2만 원
      return element("div.range", {}, entry(name, ">=", properties, words.from), entry(name, "<=", properties, words.to));
    }
    if (distinct <= MOST_CHIPS) return element("div.chips", {}, values.map(({ value }) => chip(name, value)));
    const input = entry(name, "=", { type: "text" }, words.exactly);
    const list = element("datalist", { id: `values-${place}` }, values.map(({ value }) => new Option("", value)));
    input.setAttribute("list", list.id);
    return [input, list];
  }

  // A title is no filter, and a condition cannot name a field that has a relation in it.
  const isUseful = ({ name, kind, distinct, values }) =>
    /^[^=<>]+$/.test(name) && name === name.trim() && (kind !== "text" || distinct <= MOST_CHIPS || (!/^(title|제목)$/i.test(name) && values[0].documents > 1));
  return fields
    .filter(isUseful)
    .map((field, place) => element("fieldset.field", {}, element("legend", {}, field.name), control(field, place)));
}
