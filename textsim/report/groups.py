"""A group of duplicates as pairs of documents, with what tells them apart, for the page and the report."""

import json
from collections.abc import Collection, Mapping
from typing import NamedTuple

from textsim.dedup.members import count_conflicts, title_of
from textsim.dedup.results import Dropped, Duplicates, Group
from textsim.document import Document
from textsim.index import Index
from textsim.io.tables.table import cell_text
from textsim.report.diff import marked_sides
from textsim.report.snippets import Stretch

MEMBERS_SHOWN = 8
_CONFLICTS_SHOWN = _KEYWORDS_SHOWN = 3


class Pair(NamedTuple):
    """Two ids to show side by side. `kind` is `Dropped.kind` of the other one, or None if it is kept too."""

    kept: str
    other: str
    score: float
    kind: str | None


class Side(NamedTuple):
    """One document of a pair. `fields` are those of its metadata in which the two differ."""

    id: str
    text: list[Stretch]
    fields: dict[str, list[Stretch]]


def count_findings(found: Duplicates) -> dict[str, int]:
    """The figures that head the page and the report."""
    sizes = {"documents": found.compared, "groups": len(found.groups)}
    return sizes | found.tally._asdict() | {"dropped": len(found.dropped), "kept": found.compared - len(found.dropped)}


def group_keywords(index: Index, group: Group) -> list[str]:
    """A few nouns that say what a group is about. Its documents are alike, so the first ones are enough."""
    return [keyword.term for keyword in index.keywords(group.ids[:MEMBERS_SHOWN], _KEYWORDS_SHOWN)]


def group_pairs(
    group: Group, dropped: Mapping[str, Dropped], limit: int = MEMBERS_SHOWN, offset: int = 0, is_against: bool = False
) -> list[Pair]:
    """Pair each dropped document with its keeper, and each kept one with the group's representative.

    The riskiest decisions come first: the least alike of the dropped, and then the most alike of the kept. On a first
    page of the default size, only one identical document is listed.
    """
    drops = [Pair(fate.kept_by, fate.id, fate.score, fate.kind) for fate in map(dropped.get, group.ids) if fate]
    identical = [pair for pair in drops if pair.kind == "identical"]
    different = sorted((pair for pair in drops if pair.kind != "identical"), key=lambda pair: pair.score)
    kept = [
        Pair(group.representative, id, score, None)
        for id, score in zip(group.ids, group.scores, strict=True)
        if (is_against or id != group.representative) and id not in dropped
    ]
    kept.sort(key=lambda pair: -pair.score)
    is_excerpt = offset == 0 and limit <= MEMBERS_SHOWN
    return [*different, *(identical[:1] if is_excerpt else identical), *kept][offset : offset + limit]


def compare_documents(one: Document, other: Document, fields: Collection[str], is_drop: bool) -> tuple[Side, Side]:
    """Mark what differs in two documents' texts and metadata.

    `fields` are the index's weighted fields. With `is_drop`, some other fields whose values would be lost are added.
    """
    names = _deciding_fields(one, other, fields)
    if is_drop:
        conflicts = count_conflicts([(one.metadata, other.metadata)])
        lost = [name for name in one.metadata | other.metadata if name in conflicts and name not in names]
        names += lost[:_CONFLICTS_SHOWN]
    cells = {name: _marked_cells(one.metadata.get(name), other.metadata.get(name)) for name in names}
    texts = marked_sides(one.text, other.text)
    return (
        Side(one.id, texts[0], {name: marked[0] for name, marked in cells.items()}),
        Side(other.id, texts[1], {name: marked[1] for name, marked in cells.items()}),
    )


def _deciding_fields(one: Document, other: Document, fields: Collection[str]) -> list[str]:
    """The differing fields that count as text: the title and weighted fields or, of a whole row, any cell."""

    def counted(document: Document, name: str) -> str:
        cell = {name: document.metadata[name]} if name in document.metadata else {}
        return json.dumps(cell) if one.whole_row or other.whole_row else title_of(Document("", "", cell), fields)

    return [name for name in one.metadata | other.metadata if counted(one, name) != counted(other, name)]


def _marked_cells(one: object, other: object) -> tuple[list[Stretch], list[Stretch]]:
    if cell_text(one) != cell_text(other):
        return marked_sides(cell_text(one), cell_text(other))
    return marked_sides(json.dumps(one, ensure_ascii=False), json.dumps(other, ensure_ascii=False))  # 7 and "7"
