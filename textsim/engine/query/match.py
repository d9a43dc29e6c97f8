"""Match: the documents that a query may find, by its metadata filter, its clauses and the words that it needs."""

import functools
import operator
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from textsim.document import Entry, stored_metadata, titles_in, weighted_text
from textsim.engine.query.clauses import meeting, searched_fields, terms_opening_with
from textsim.engine.query.document_sets import DocumentSet, Texts, in_all, in_any, in_none
from textsim.engine.query.syntax import Clause, Node, clauses_of, parse_query
from textsim.engine.read.reader import Reader
from textsim.runtime.compiler import Array
from textsim.search.docsets import are_in
from textsim.search.results import Expansion
from textsim.where.conditions import Condition

_CONFIRMED_AT_ONCE = 100
_MOST_COMPLETIONS = 100  # that a prefix ranks by. It matches by all


class Match(NamedTuple):
    """A set of documents, as bit masks. Those candidates match that have a score above zero, or are `unscored`."""

    candidates: Array
    doubtful: Array | None = None  # these candidates match only if `confirm`, given their numbers, says so
    confirm: Callable[[list[int]], list[bool]] = lambda numbers: []
    unscored: Array | None = None

    def among(self, scored: Callable[[], Array]) -> Array:
        """The candidates that match, given a way to those with a score. Some may be doubtful."""
        found: Array = self.candidates & (scored() if self.unscored is None else scored() | self.unscored)
        return found

    def holds(self, documents: Array) -> Array:
        """Whether each of some candidates stands, once any doubt is settled."""
        flags = np.ones(len(documents), bool)
        if self.doubtful is not None:
            places = np.flatnonzero(are_in(self.doubtful, documents))
            if len(places):
                flags[places] = self.confirm(documents[places].tolist())
        return flags


class Clauses(NamedTuple):
    """What a query in the opt-in syntax asks of one commit."""

    ranked: str  # the text to rank by
    plain: str  # its words that stand in no clause
    root: Node | None
    wanted: list[Clause]  # the clauses that are not excluded
    completions: dict[str, list[str]]  # for each prefix, the terms that open with it

    @property
    def expansions(self) -> list[Expansion]:
        prefixes = dict.fromkeys(clause.text for clause in self.wanted if clause.kind == "prefix")
        found = ((prefix, self.completions.get(prefix, [])[:_MOST_COMPLETIONS]) for prefix in prefixes)
        return [Expansion(f"{prefix}*", term, "prefix") for prefix, terms in found for term in terms]


def read_clauses(reader: Reader, query: str, needs_all: bool) -> Clauses:
    """Parse a query in the opt-in syntax. A clause on a field that is not searched only filters."""

    def is_field(name: str) -> bool:
        return bool(searched_fields(reader, name)) or reader.columns.has_field(reader.connection, name)

    root, plain, wanted = parse_query(query, is_field, needs_all)
    ranked = " ".join(clause.text for clause, _ in wanted if searched_fields(reader, clause.field))
    prefixes = {each.text for each in clauses_of(root) if each.kind == "prefix" and searched_fields(reader, each.field)}
    completions = {prefix: terms_opening_with(reader, prefix) for prefix in prefixes}
    return Clauses(ranked, plain, root, [clause for clause, is_plain in wanted if not is_plain], completions)


def match_documents(
    reader: Reader, conditions: tuple[Condition, ...], clauses: Clauses | None = None, words: DocumentSet | None = None
) -> Match:
    """The documents that pass the filter, meet the clauses and are among those with the `words`."""
    allowed, unscored = reader.allowed(conditions), None
    needed = [] if words is None else [words]
    if clauses is not None and clauses.root is not None:
        sets = {clause: meeting(reader, clause, clauses.completions) for clause in set(clauses_of(clauses.root))}
        needed.append(_evaluated(clauses.root, sets))
        # A field or a prefix may be met by a document that has none of the terms which the query ranks by.
        # Beside plain words and nothing else to rank by, as in `산불 label:사회`, fields only filter.
        only_filter = bool(clauses.plain) and clauses.plain == clauses.ranked
        asked_for = [
            sets[each].surely for each in clauses.wanted if each in sets and (each.field or each.kind == "prefix")
        ]
        unscored = functools.reduce(operator.or_, asked_for) if asked_for and not only_filter else None
    if not needed:
        return Match(allowed)
    whole = in_all(needed)
    candidates = allowed & whole.possibly
    doubtful = candidates & ~whole.surely

    def confirm(numbers: list[int]) -> list[bool]:
        flags: list[bool] = []
        for start in range(0, len(numbers), _CONFIRMED_AT_ONCE):
            some = numbers[start : start + _CONFIRMED_AT_ONCE]
            flags += map(whole.holds, some, [_texts_of(reader, entry) for entry in reader.entries(some)])
        return flags

    return Match(candidates, doubtful if doubtful.any() else None, confirm, unscored)


def _texts_of(reader: Reader, entry: Entry) -> Texts:
    folded: list[str] = []

    def texts() -> list[str]:
        if not folded:
            (id, text, stored, *_), state = entry, reader.state
            metadata = stored_metadata(id, stored) if state.fields else {}
            fields = (weighted_text(text, metadata, name, state.finds_titles) for name in state.fields)
            folded.extend(map(reader.analyzer.folding, [text, *fields, "\n".join(titles_in(metadata).values())]))
        return folded

    return texts


def _evaluated(node: Node, sets: Mapping[Clause, DocumentSet]) -> DocumentSet:
    if isinstance(node, Clause):
        return sets[node]
    operands = [_evaluated(operand, sets) for operand in node.operands]
    if node.operator == "NOT":
        return in_none(operands[0])
    return in_all(operands) if node.operator == "AND" else in_any(operands)
