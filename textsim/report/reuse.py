"""The report on shared passages: one self-contained HTML page that shows documents beside their sources."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from textsim.analysis.canonical import canonical_forms, utf8
from textsim.document import Document, first_title
from textsim.index import Index
from textsim.report.diff import differences, shortened
from textsim.report.export import FileNames
from textsim.report.html import input_names, render_page, spread
from textsim.report.snippets import Stretch
from textsim.reuse.find import Reuse
from textsim.reuse.overview import Overview, Reuser

DOCUMENTS_SHOWN, PASSAGES_SHOWN = 200, 8
_SOURCES_SHOWN, _MOST_BANDS = 4, 200
_CONTEXT, _HEAD, _TAIL, _EDITS_SHOWN = 80, 260, 100, 30


class _Excerpt(NamedTuple):
    """A passage in its document. Within the passage, the edits are marked."""

    id: str
    title: str | None
    before: str
    passage: list[Stretch]
    after: str


class _Card(NamedTuple):
    id: str
    title: str | None
    reuser: Reuser
    sources: list[tuple[str, float]]
    bands: list[tuple[float, float]]  # where the passages start and how long they are, in hundredths of the text
    pairs: list[tuple[_Excerpt, _Excerpt, int]]  # with the letters that match
    hidden: int  # passages that are not shown


def reuse_html(
    index: Index,
    against: Index | None,
    seen: Overview,
    passages: Sequence[Reuse],
    inputs: Sequence[str | os.PathLike[str]],
    against_inputs: Sequence[str | os.PathLike[str]],
) -> str:
    """Make the report, in English and Korean. It needs no network and no script, and names no folder."""
    sources = index if against is None else against
    names, by_id = FileNames(sorted({*index.files(), *sources.files()})), defaultdict[str, list[Reuse]](list)
    for each in passages:
        by_id[each.id].append(each)
    shown = [seen.reusers[place] for place in spread(list(range(len(seen.reusers))), DOCUMENTS_SHOWN)]
    firsts = sources.fetch(each.source_id for each in seen.repeated)
    return render_page(
        "reuse.html",
        inputs=input_names(index, inputs),
        against=input_names(sources, against_inputs) if against_inputs else [],
        seen=seen,
        repeated=[
            (each.documents, names.id(first), shortened(each.excerpt(first.text), _HEAD, _TAIL))
            for each, first in zip(seen.repeated, firsts, strict=True)
        ],
        cards=[_card(index[each.id], each, by_id[each.id], sources, names.id) for each in shown],
    )


def _card(
    document: Document, reuser: Reuser, passages: list[Reuse], sources: Index, name: Callable[[Document], str]
) -> _Card:
    longest, main = sorted(passages, key=lambda each: -each.letters), reuser.sources[:_SOURCES_SHOWN]
    shown = sorted(longest[:PASSAGES_SHOWN])
    wanted = list({*(each.source_id for each in shown), *(id for id, _ in main)})
    fetched, scale = dict(zip(wanted, sources.fetch(wanted), strict=True)), 100 / len(document.text)

    def excerpt(whole: Document, start: int, end: int, passage: list[Stretch]) -> _Excerpt:
        before = "…" * (start > _CONTEXT) + whole.text[max(start - _CONTEXT, 0) : start].lstrip()
        after = whole.text[end : end + _CONTEXT].rstrip() + "…" * (end + _CONTEXT < len(whole.text))
        return _Excerpt(name(whole), first_title(whole.metadata), before, passage, after)

    def pair(each: Reuse) -> tuple[_Excerpt, _Excerpt, int]:
        source = fetched[each.source_id]
        texts = document.text[each.start : each.end], source.text[each.source_start : each.source_end]
        own, theirs = (
            _with_edits(*texts) if each.edits else ([Stretch(shortened(text, _HEAD, _TAIL), False)] for text in texts)
        )
        return (
            excerpt(document, each.start, each.end, own),
            excerpt(source, each.source_start, each.source_end, theirs),
            each.letters,
        )

    return _Card(
        name(document),
        first_title(document.metadata),
        reuser,
        [(name(fetched[id]), letters / reuser.letters) for id, letters in main],
        [(each.start * scale, (each.end - each.start) * scale) for each in longest[:_MOST_BANDS]],
        list(map(pair, shown)),
        len(passages) - len(shown),
    )


def _with_edits(one: str, other: str) -> tuple[list[Stretch], list[Stretch]]:
    """Both passages, with the changes marked that are more than layout."""
    pieces = differences(one, other)
    sides: tuple[list[Stretch], list[Stretch]] = [], []
    for place, piece in enumerate(pieces[: 2 * _EDITS_SHOWN]):
        before = pieces[place - 1].old[-_CONTEXT:] if place else ""
        after = pieces[place + 1].old[:_CONTEXT] if place + 1 < len(pieces) else ""
        is_edit = (
            piece.changed and len(set(canonical_forms(utf8(before + each + after for each in piece[:2])).hashes())) > 1
        )
        for side, text in zip(sides, (piece.old, piece.new), strict=True):
            side += [Stretch(shortened(text, _TAIL, _TAIL), is_edit)] if text else []
    for side in sides if len(pieces) > 2 * _EDITS_SHOWN else ():
        side.append(Stretch(" …", False))
    return sides
