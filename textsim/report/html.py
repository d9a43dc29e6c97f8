"""The report: one self-contained HTML page from which a person can judge the groups and pick a threshold."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

import jinja2
import numpy as np

from textsim.choices import DROPS, LANGUAGES
from textsim.cluster.kdistance import KDistances
from textsim.dedup.defaults import KEEP, MIN_SAMPLES
from textsim.dedup.results import Duplicates, Group
from textsim.index import Index
from textsim.io.paths import given_name
from textsim.report.export import FileNames
from textsim.report.groups import Pair, Side, compare_documents, count_findings, group_keywords, group_pairs
from textsim.report.threshold import LOWEST_THRESHOLD, plot_svg, sample_graph, suggest_threshold
from textsim.report.words import percent, say, user_language

GROUPS_SHOWN = 300
_EXAMPLES, _JUST_ABOVE = 3, 0.05
_NEARBY = (-0.2, -0.1, -0.05, 0.05, 0.1, 0.2)
_MOST_GROUPED = 30_000  # the pairs among more would take long to find at a lower threshold
_UNSHOWABLE = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff]")


class _Row(NamedTuple):
    """The counts at one threshold. Where `groups` is None, `grouped` is an estimate and `ladder` is empty."""

    threshold: float
    groups: int | None
    grouped: int
    ladder: dict[str, int]


class _ShownPair(NamedTuple):
    kept: Side
    other: Side
    score: float
    kind: str | None


class _Card(NamedTuple):
    number: int
    documents: int
    dropped: int
    keywords: list[str]
    pairs: list[_ShownPair]


def report_html(
    index: Index,
    found: Duplicates,
    options: Mapping[str, Any],
    inputs: Sequence[str | os.PathLike[str]] = (),
    against_inputs: Sequence[str | os.PathLike[str]] = (),
) -> str:
    """Make the report, in English and Korean. It opens in the language of the user's locale.

    Args:
        index: The documents.
        found: What `index.duplicates(**options)` gave.
        options: These name at least the threshold, the metric and drop. Any `against` is an `Index`.
        inputs: The files and folders that were read. By default, the index's own file or else its sources.
        against_inputs: The same for `against`.

    Returns:
        HTML that needs no network and no script, and names no folder.
    """
    threshold, info = options["threshold"], index.info()
    k = max(options.get("min_samples", MIN_SAMPLES) - 1, 1)
    is_against = options.get("against") is not None
    keepers: Index = options["against"] if is_against else index
    if is_against:  # the graph measures a corpus against itself
        graph = KDistances.sorted(k, np.zeros(0), np.zeros(0, object), np.zeros(0, object))
    else:
        graph = sample_graph(index, options["metric"], options.get("within"), options.get("where"), k)
    rows = {each: _count_at(each, index, found, options, graph) for each in _nearby(threshold)}
    names = FileNames(sorted({*index.files(), *keepers.files()}))

    def shown(pair: Pair) -> _ShownPair:
        one, other = keepers[pair.kept], index[pair.other]
        left, right = compare_documents(one, other, info["fields"], is_drop=pair.kind is not None)
        return _ShownPair(left._replace(id=names.id(one)), right._replace(id=names.id(other)), pair.score, pair.kind)

    dropped = {each.id: each for each in found.dropped}
    losses = [sum(id in dropped for id in group.ids) for group in found.groups]

    def card(number: int, group: Group) -> _Card:
        pairs = group_pairs(group, dropped, is_against=is_against)
        size, keywords = len(group.ids) + is_against, group_keywords(index, group)
        return _Card(number + 1, size, losses[number], keywords, list(map(shown, pairs)))

    return render_page(
        "report.html",
        inputs=input_names(index, inputs),
        against=input_names(keepers, against_inputs) if is_against else None,
        options={"keep": KEEP, "min_samples": MIN_SAMPLES} | dict(options),
        counts=count_findings(found),
        conflicts=found.conflicts,
        ladder=rows[threshold].ladder,
        rows=rows.values(),
        plots={each: plot_svg(graph, threshold, each) for each in LANGUAGES} if len(graph.distances) else None,
        suggested=suggest_threshold(graph),
        examples={each: list(map(shown, _weakest_pairs(graph, each))) for each in rows if each < 1},
        cards=[card(number, found.groups[number]) for number in _groups_shown(losses)],
    )


def input_names(index: Index, inputs: Sequence[str | os.PathLike[str]]) -> list[str]:
    """The names of the files and folders that were read: by default, the index's own file or else its sources."""
    paths = inputs or ([index.path] if index.path else index.files())
    return [given_name(os.path.basename(os.path.abspath(path))) for path in paths]


def render_page(template: str, **values: object) -> str:
    """Fill in a template. The page opens in the language of the user's locale."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("textsim.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = resources.files(__package__).joinpath("style.css").read_text("utf-8")
    environment.globals.update(say=say, languages=LANGUAGES, style=style)
    environment.filters.update(number="{:,}".format, percent=percent)
    return _UNSHOWABLE.sub("\ufffd", environment.get_template(template).render(language=user_language(), **values))


def _nearby(threshold: float) -> list[float]:
    others = {round(min(threshold + step, 1), 6) for step in _NEARBY}
    return sorted({threshold, *(each for each in others if each >= min(threshold, LOWEST_THRESHOLD))})


def _count_at(threshold: float, index: Index, found: Duplicates, options: Mapping[str, Any], graph: KDistances) -> _Row:
    if threshold < options["threshold"] and len(graph.distances):
        estimate = float(np.mean(1 - graph.distances >= threshold)) * found.compared
        if estimate > _MOST_GROUPED:
            return _Row(threshold, None, min(round(int(estimate), -3), found.compared), {})
    if threshold != options["threshold"] or len(found.ladder) < len(DROPS):
        found = index.duplicates(**{**options, "threshold": threshold, "ladder": True})
    return _Row(threshold, len(found.groups), sum(len(group.ids) for group in found.groups), found.ladder)


def _weakest_pairs(graph: KDistances, threshold: float) -> Iterator[Pair]:
    """A few of the sample's pairs that a threshold would only just accept."""
    scores, seen = 1 - graph.distances, set[frozenset[str]]()
    for place in np.flatnonzero((scores >= threshold) & (scores < threshold + _JUST_ABOVE)):
        if graph.neighbours is None or len(seen) == _EXAMPLES:
            return
        ids = graph.points[place], graph.neighbours[place]
        if frozenset(ids) not in seen:
            seen.add(frozenset(ids))
            yield Pair(*ids, float(scores[place]), None)


def _groups_shown(losses: list[int]) -> list[int]:
    """The places of the groups with drops, and then of the others. Each kind takes the room that the other leaves."""
    losing = [place for place, lost in enumerate(losses) if lost]
    whole = [place for place, lost in enumerate(losses) if not lost]
    shown = spread(losing, max(GROUPS_SHOWN // 2, GROUPS_SHOWN - len(whole)))
    return shown + spread(whole, GROUPS_SHOWN - len(shown))


def spread(places: list[int], room: int) -> list[int]:
    """The first few, which matter most, and an even sample of the rest."""
    if len(places) <= room:
        return places
    first = room // 6
    return places[:first] + [places[each] for each in np.linspace(first, len(places) - 1, room - first, dtype=int)]
