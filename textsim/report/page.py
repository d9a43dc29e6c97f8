"""One self-contained HTML page from which a person can judge the groups and pick a threshold."""

import re
from html import escape
from importlib import resources
from typing import TYPE_CHECKING, Any

import numpy as np

from textsim.cluster.kdistance import KDistances
from textsim.dedup.results import Duplicates, Group
from textsim.report.groups import group_html, label_html, pair_html

if TYPE_CHECKING:
    from textsim.index import Index

GROUPS_SHOWN = 300
_EXAMPLES = 3
_NEARBY = (-0.2, -0.1, -0.05, 0, 0.05, 0.1, 0.2)
_UNSHOWABLE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff]")


def report_html(index: "Index", found: Duplicates, options: dict[str, Any]) -> str:
    """`found` is what `index.duplicates(**options)` gave. `options` names the threshold, metric, drop and where."""
    threshold, metric = options["threshold"], options["metric"]

    def found_at(other: Any) -> Duplicates:
        return found if other == threshold else index.duplicates(**options | {"threshold": other})

    nearby = {
        round(min(threshold + step, 1), 6) if step else threshold
        for step in _NEARBY
        if step >= 0 or threshold + step >= 0.3
    }
    graph = index.k_distances(max(options.get("min_samples", 2) - 1, 1), metric, options["where"])
    rows = [_counts_row(each, found_at(each), threshold) for each in sorted(nearby)]
    dropped, shown = {each.id: each for each in found.dropped}, _spread(found.groups)
    figures = {
        "documents": len(found.keep) + len(found.dropped),
        "groups": len(found.groups),
        "identical": found.tally.identical,
        "copies": found.tally.copies,
        "merely similar": found.tally.similar,
        "dropped": len(found.dropped),
        "kept": len(found.keep),
    }
    tiles = "".join(f"<div><b>{count:,}</b><span>{name}</span></div>" for name, count in figures.items())
    settings = ", ".join(f"{name} {value}" for name, value in options.items() if value is not None)
    excerpt = (
        f"The largest, and an even sample of the others: {len(shown)} of {len(found.groups):,}. "
        if len(shown) < len(found.groups)
        else ""
    )
    page = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Duplicates</title><style>{resources.files(__package__).joinpath("style.css").read_text("utf-8")}</style>
<main><h1>Duplicates</h1><p class="note">{escape(settings)}</p>
<div class="card figures">{tiles}</div>
<h2>Choosing a threshold</h2>
<div class="columns"><div class="card"><table>
<tr><th>Threshold<th>Groups<th>In groups<th>Dropped</tr>{"".join(rows)}</table></div>
<div class="card">{graph.svg(1 - threshold)}
<p class="note">A distance is 1 − score, so the elbow suggests a threshold of {1 - graph.elbow:.2f}.</p></div></div>
{"".join(_examples(index, graph, each, options) for each in sorted(nearby) if each < 1)}
<h2>Groups</h2><p class="note">{excerpt}{"What only one side has is marked." if shown else "There are none."}</p>
{"".join(group_html(index, group, dropped) for group in shown)}
</main></html>
"""
    return _UNSHOWABLE.sub("\ufffd", page)


def _spread(groups: list[Group]) -> list[Group]:
    if len(groups) <= GROUPS_SHOWN:
        return groups
    largest = GROUPS_SHOWN // 6
    return groups[:largest] + [
        groups[place] for place in np.linspace(largest, len(groups) - 1, GROUPS_SHOWN - largest, dtype=int)
    ]


def _counts_row(threshold: float, found: Duplicates, chosen: float) -> str:
    counts = len(found.groups), sum(len(group.ids) for group in found.groups), len(found.dropped)
    cells = "".join(f"<td>{count:,}" for count in counts)
    return f"<tr{' class=chosen' * (threshold == chosen)}><td>{threshold:g}{cells}</tr>"


def _examples(index: "Index", graph: KDistances, threshold: float, options: dict[str, Any]) -> str:
    """The weakest pairs that a threshold would still accept."""
    scores, pairs = 1 - graph.distances, dict[frozenset[str], str]()
    for id in graph.points[(scores >= threshold) & (scores < threshold + 0.05)][: 2 * _EXAMPLES]:
        for hit in index.similar(id, 1, options["metric"], options["where"], offset=graph.k - 1):
            html = pair_html(label_html(id), index[id].text, label_html(hit.id, f"<b>{hit.score:.3f}</b>"), hit.text)
            pairs.setdefault(frozenset((id, hit.id)), html)
    shown = "".join(list(pairs.values())[:_EXAMPLES])
    return (
        shown and f'<details class="card"><summary>Pairs that only just reach {threshold:g}</summary>{shown}</details>'
    )
