// Text with its matches marked, and with Markdown's headings and bold shown as such. It stays text: nothing is parsed as HTML.
import { element } from "./dom.js";

const TABLE = /\.(csv|tsv|jsonl?|ndjson|xls[xm]?|parquet)(\.gz|\.xz)?$/i;
const HEADING = /^(…?[ \t]*)(#{1,6}[ \t]+)(.*)/dgm;
const BOLD = /()(\*\*)(?=[^\s*])((?:(?!\*\*).)+)(?<!\s)(\*\*)/dg;

/** Ranges in a string's own units. The server counts code points, where a JavaScript string counts an emoji as two. */
export function inUnits(text, ranges) {
  let [unit, point] = [0, 0];
  const convert = (bound) => {
    for (; point < bound; point++) unit += text.codePointAt(unit) > 0xffff ? 2 : 1;
    return unit;
  };
  return ranges.map((range) => range.map(convert));
}

/** In a review or a table's cell, ** is more often a word that was blanked out. */
const mayHaveBold = ({ file }) => Boolean(file) && !TABLE.test(file);

/**
 * Nodes for a text. `marks` and the `passage` are ranges in units. A match that a sign of Markdown cuts in two becomes
 * two marks.
 */
export function markedUp(text, marks, { item = {}, passage } = {}) {
  const signs = [...text.matchAll(HEADING), ...(mayHaveBold(item) ? text.matchAll(BOLD) : [])].map((match) => match.indices);
  const layers = {
    mark: marks,
    passage: passage ? [passage] : [],
    bold: signs.map((groups) => groups[3]),
    hidden: signs.flatMap((groups) => [groups[2], groups[4]].filter(Boolean)),
  };
  const steps = Object.entries(layers).flatMap(([name, ranges]) => ranges.flatMap(([start, end]) => [[start, name, 1], [end, name, -1]]));
  const [depths, nodes, inPassage] = [{ mark: 0, passage: 0, bold: 0, hidden: 0 }, document.createDocumentFragment(), element("span.passage")];
  let done = 0;
  for (const [place, name, step] of [...steps.sort((a, b) => a[0] - b[0]), [text.length, "mark", 0]]) {
    if (place > done && !depths.hidden) {
      const piece = depths.mark ? element("mark", {}, text.slice(done, place)) : text.slice(done, place);
      if (depths.passage && !inPassage.parentNode) nodes.append(inPassage);
      (depths.passage ? inPassage : nodes).append(depths.bold ? element("b", {}, piece) : piece);
    }
    done = place;
    depths[name] += step;
  }
  return nodes;
}

export function markedSnippet(hit) {
  let text = "";
  const marks = hit.snippet.map((piece) => [text.length, (text += piece.text).length]).filter((_, place) => hit.snippet[place].marked);
  return element("p.text", { lang: "ko" }, markedUp(text, marks, { item: hit }));
}
