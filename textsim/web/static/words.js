// Everything that the page says, in the first of the browser's languages that it knows.
import english from "./words.en.js";
import korean from "./words.ko.js";

const known = { en: english, ko: korean };
export const language = navigator.languages.map((tag) => tag.split("-")[0]).find((code) => code in known) ?? "en";
export const words = known[language];
