"""Put measured tables in the manual. A page marks each with a comment, such as `<!-- races -->`, on the line before."""

import math
import re
from pathlib import Path

from benchmarks.harness import ENGINE, LARGE, table_head, table_line

ROOT = Path(__file__).parents[1]
PAGE, README, CHART = "docs/benchmarks.md", "README.md", "docs/images/speed.svg"
# The races in the README and the chart: each one's label, its job in the table, and its peer.
HEADLINES = (
    ("Tokenise and count", "Texts to count matrix", "mecab-ko"),
    ("Tokenise and count", "Texts to count matrix", "konlpy"),
    ("Build a saved index", "Raw texts to saved index", ENGINE),
    ("One search", "One `search` call, defaults", ENGINE),
    ("Searches in a batch, each", "`search_many`, BM25, a query", "bm25s"),
    ("Find all duplicates", "`Index.duplicates()`", "mecab-ko, only tokenising"),
)
_JUDGED_SETS = {
    "korquad": "Questions on Wikipedia paragraphs",
    "opinions": "Legal issues, on court opinions",
    "paraphrases": "Paraphrased requests",
    "questions": "Short web questions",
}
_COLOURS = dict(zip(LARGE, ("#2563eb", "#d97706"), strict=True))
_LEFT, _DECADE, _TOP, _ROW = 210, 140, 44, 42


def _split(page, name):
    """The text before the named table, its lines, and the text after it."""
    before, table, after = re.fullmatch(
        rf"((?s:.*)^<!-- {name} -->\n)((?:\|.*\n)*)((?s:.*))", page.read_text("utf-8"), re.MULTILINE
    ).groups()
    return before, table.splitlines(), after


def _replace(page, name, lines):
    before, _, after = _split(page, name)
    page.write_text("".join([before, *(f"{line}\n" for line in lines), after]), "utf-8")


def _by_race(lines):
    """The lines of a table of races, by job, data and the peer's name."""
    rows = ((line, [cell.strip() for cell in line.split("|")[1:]]) for line in lines[2:])
    return {(job, data, re.sub(r",? [\d.,]+( \w+)?$", "", peer)): line for line, (job, data, _, peer, *_) in rows}


def _figures(races, job, peer):
    """For each corpus, our time and the speed-up."""
    rows = [races[job, corpus, peer].split(" | ") for corpus in LARGE]
    return [(row[2], float(row[4].partition("x")[0])) for row in rows]


def _summary(races):
    yield from table_head(["Job", *map(str.capitalize, LARGE), "Against"])
    for label, job, peer in HEADLINES:
        yield table_line([label, *(f"{ours}, {ratio:g}x" for ours, ratio in _figures(races, job, peer)), peer])


def _ranking(lines):
    """nDCG@10 over all queries of each set, for textsim and its two peers."""
    yield from table_head(["nDCG@10 on", "textsim", "Kiwi + BM25", "mecab-ko + BM25"])
    for _, name, ours, peers, *_ in (line.split(" | ") for line in lines if "all queries" in line):
        scores = [ours, *re.findall(r"\d\.\d+", peers)]
        yield table_line([_JUDGED_SETS[name], *(f"{float(score):.3f}" for score in scores)])


def _chart(races):
    bottom = _TOP + _ROW * len(HEADLINES)
    size = f'width="700" height="{bottom + 28}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    yield '<rect width="100%" height="100%" fill="#fff"/>'
    yield '<text x="12" y="24" font-size="14" font-weight="600">Times as fast as the peer</text>'
    for decade in range(4):
        x = _LEFT + decade * _DECADE
        yield f'<path d="M{x} {_TOP - 4}V{bottom}" stroke="#d5d9e0"/>'
        yield f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{10**decade:,}x</text>'
    for place, (corpus, colour) in enumerate(_COLOURS.items()):
        yield f'<text x="{520 + 80 * place}" y="24" fill="{colour}">■ {corpus}</text>'
    for row, (label, job, peer) in enumerate(HEADLINES):
        top = _TOP + row * _ROW
        yield f'<text x="12" y="{top + 13}" font-weight="600">{label}</text>'
        yield f'<text x="12" y="{top + 28}" fill="#5b6573">against {peer}</text>'
        for place, (colour, (_, ratio)) in enumerate(zip(_COLOURS.values(), _figures(races, job, peer), strict=True)):
            y, width = top + 16 * place, math.log10(max(ratio, 1)) * _DECADE
            yield f'<rect x="{_LEFT}" y="{y}" width="{width:.0f}" height="14" fill="{colour}"/>'
            yield f'<text x="{_LEFT + width + 5:.0f}" y="{y + 11}">{ratio:g}x</text>'
    yield "</svg>\n"


def write(suite, lines, is_whole=True, root=ROOT):
    """Replace a suite's table or, for some of the races, their rows. The README and the chart follow."""
    if not is_whole:
        lines = [*lines[:2], *(_by_race(_split(root / PAGE, suite)[1]) | _by_race(lines)).values()]
    _replace(root / PAGE, suite, lines)
    if suite == "races":
        _replace(root / README, "headlines", _summary(_by_race(lines)))
        (root / CHART).write_text("\n".join(_chart(_by_race(lines))), "utf-8")
    if suite == "quality":
        _replace(root / README, "ranking", _ranking(lines))
