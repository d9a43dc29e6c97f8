// Everything that the page says, in the first of the browser's languages that it knows.
import shared from "../report.words.js";
import english from "./words.en.js";
import korean from "./words.ko.js";

const known = { en: english, ko: korean };
export const language = navigator.languages.map((tag) => tag.split("-")[0]).find((code) => code in known) ?? "en";
/** The words for duplicates are those of the report, in textsim/report/words.LANGUAGE.json. */
export const words = { ...shared[language], ...known[language] };

/** Fills in one of the report's phrases. One with a `|` has a form for a `count` of one, and a form for any other. */
export function say(phrase, values) {
  const written = (value) => (typeof value === "number" ? words.number(value) : value);
  const form = phrase.split("|").at(values.count === 1 ? 0 : -1);
  return form.replace(/\{(\w+)\}/g, (_, name) => written(values[name]));
}
