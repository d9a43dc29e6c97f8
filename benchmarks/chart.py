"""Draw the headline rows of docs/benchmarks.md. Run `python -m benchmarks.chart` after changing that page."""

import math
import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
JOBS = {
    "Texts to count matrix": ("mecab-ko", "Tokenise and count"),
    "Raw texts to saved index": ("mecab-ko + tantivy", "Build an index"),
    "One `search` call, defaults": ("mecab-ko + tantivy", "One search"),
    "`search_many`, BM25, a query": ("bm25s", "Many searches, BM25"),
    "`search_many`, cosine, a query": ("sparse_dot_topn", "Many searches, cosine"),
    "`similar_pairs`, cosine 0.8": ("sparse_dot_topn", "All similar pairs"),
    "DBSCAN, cosine, eps 0.2; same labels": ("scikit-learn", "DBSCAN"),
}
COLOURS = {"reviews": "#2563eb", "statutes": "#d97706"}
_LEFT, _DECADE, _TOP, _ROW = 200, 140, 44, 42


def speed_ups():
    for line in (DOCS / "benchmarks.md").read_text("utf-8").splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:]]
        if cells and cells[0] in JOBS and cells[3].startswith(JOBS[cells[0]][0]):
            yield cells[0], cells[1].split()[-1], float(re.match(r"[\d.]+", cells[4])[0])


def main():
    bottom = _TOP + _ROW * len(JOBS)
    parts = ['<text x="12" y="24" font-size="14" font-weight="600">Times as fast as the best peer</text>']
    for decade in range(4):
        x = _LEFT + decade * _DECADE
        parts += [f'<path d="M{x} {_TOP - 4}V{bottom}" stroke="#d5d9e0"/>']
        parts += [f'<text x="{x}" y="{bottom + 16}" text-anchor="middle">{10**decade:,}x</text>']
    for place, (corpus, colour) in enumerate(COLOURS.items()):
        parts += [f'<text x="{520 + 80 * place}" y="24" fill="{colour}">■ {corpus}</text>']
    for row, (peer, label) in enumerate(JOBS.values()):
        y = _TOP + row * _ROW
        parts += [f'<text x="12" y="{y + 13}" font-weight="600">{label}</text>']
        parts += [f'<text x="12" y="{y + 28}" fill="#5b6573">against {peer}</text>']
    for job, corpus, ratio in speed_ups():
        if corpus in COLOURS:
            y, width = (
                _TOP + list(JOBS).index(job) * _ROW + 16 * list(COLOURS).index(corpus),
                math.log10(ratio) * _DECADE,
            )
            parts += [f'<rect x="{_LEFT}" y="{y}" width="{width:.0f}" height="14" fill="{COLOURS[corpus]}"/>']
            parts += [f'<text x="{_LEFT + width + 5:.0f}" y="{y + 11}">{ratio:,.{int(ratio < 20)}f}x</text>']
    size = f'width="700" height="{bottom + 28}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    body = "\n".join(['<rect width="100%" height="100%" fill="#fff"/>', *parts])
    (DOCS / "images/speed.svg").write_text(f"{opening}\n{body}\n</svg>\n", "utf-8")


if __name__ == "__main__":
    main()
