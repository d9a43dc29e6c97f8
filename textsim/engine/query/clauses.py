"""The documents that meet one clause of a query. Postings rule most in or out, and the text decides the rest."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from textsim.document import TITLE_NAMES
from textsim.engine.query.document_sets import DocumentSet, in_any, in_commit
from textsim.engine.query.every_word import SYLLABLES, Words, opens_a_word
from textsim.engine.query.syntax import Clause
from textsim.engine.read.reader import Reader
from textsim.engine.read.sources import is_disk_path
from textsim.runtime.compiler import Array
from textsim.search.docsets import bit_mask, documents_with_any, documents_with_terms, no_bits, set_bits
from textsim.search.ranker import Run, find_with_all
from textsim.search.scoring import BM25
from textsim.search.weights import WeightedQueries, keys_of
from textsim.vectors.counts import CHANNELS_PER_FIELD
from textsim.where.conditions import parse_where
from textsim.where.facets import facet_items

_COMPARISON = re.compile("([<>]=?)([^<>=]+)")


def scored_by(runs: Sequence[Run], parts: Sequence[WeightedQueries], slots: int) -> Array:
    """The documents to which one query gives a score above zero, and perhaps some that are gone."""
    # A term that weighs nothing is UNKNOWN among them.
    own_sets = [documents_with_terms(run.impacts, each.terms) for run, each in zip(runs, parts, strict=True)]
    return in_commit(runs, own_sets, slots)


def having_all(reader: Reader, terms: Sequence[str], pairs: Sequence[int], fields: Iterable[int]) -> Array:
    """The bit mask of the documents that have all of some morphs and bigrams, in one of some fields."""
    if not terms and not pairs:
        return reader.allowed(())
    runs, slots = reader.runs_with(terms, pairs), len(reader.snapshot.live)
    bits = no_bits(slots)
    for field in fields:
        set_bits(bits, find_with_all(runs, terms, pairs, field, slots))
    return bits


def _having_any(reader: Reader, terms: Sequence[str], fields: Sequence[int]) -> Array:
    runs = reader.runs_with(terms, ())
    own_sets = [documents_with_any(run.impacts, keys_of(run.term_ids(terms).tolist(), (), fields)) for run in runs]
    return in_commit(runs, own_sets, len(reader.snapshot.live))


def searched_fields(reader: Reader, name: str | None) -> Sequence[int]:
    """The searched fields that a clause looks in: all, one, or none if it names other metadata."""
    if name is None:
        return range(len(reader.fields))
    if reader.state.finds_titles and name in TITLE_NAMES:
        return range(1, len(reader.fields))
    return [reader.fields.index(name)] if name in reader.fields else []


def terms_opening_with(reader: Reader, prefix: str) -> list[str]:
    """The index's terms, the shortest first."""
    folded, vocabulary = reader.analyzer.folding(prefix), reader.postings.vocabulary(reader.connection)
    found = [term for term in vocabulary if term.startswith(folded)] if folded else []
    return sorted(found, key=lambda term: (len(term), term))


def meeting(reader: Reader, clause: Clause, completions: Mapping[str, list[str]]) -> DocumentSet:
    """The documents that meet a clause. `completions` has the terms that open with each prefix."""
    fields = searched_fields(reader, clause.field)
    if clause.field is not None and not fields:
        return _with_value(reader, clause.field, clause)
    test = _TextTest(reader, clause, completions.get(clause.text, []))
    found = test.documents(fields)
    if not (reader.state.finds_titles and clause.field in TITLE_NAMES):
        return found
    # A title that is a line of its text has no postings of its own.
    snapshot, channel = reader.snapshot, fields[0] * CHANNELS_PER_FIELD
    lengths = [snapshot.segment_lengths(reader.connection, segment)[channel] for segment in snapshot.segments]
    in_text = test.documents([0]).possibly & bit_mask(np.concatenate([np.zeros(0, np.uint8), *lengths]) == 0)
    return DocumentSet(found.surely, found.possibly | in_text, lambda _, texts: test.is_in(texts()[-1]))


class _TextTest:
    """A phrase is its characters in order, however they are spaced.

    A word is met as under `match="all"`, or by two or more syllables that open a written word. So is a prefix, for
    which any term that it opens will do.
    """

    def __init__(self, reader: Reader, clause: Clause, completions: list[str]) -> None:
        analyzer, self._reader, self._kind = reader.analyzer, reader, clause.kind
        self._spelt = "".join(analyzer.folding(clause.text).split())
        self._completions = completions if clause.kind == "prefix" else []
        analysis, self._analyzed = reader.analyze_queries([clause.text], BM25, is_typed=clause.kind == "word")
        self._words = Words(reader, analysis, self._analyzed) if clause.kind == "word" else None
        is_by_terms = self._words or clause.kind == "prefix"
        self._may_be_spelt = not is_by_terms or bool(analyzer.bigrams and SYLLABLES.fullmatch(self._spelt))
        # A stop word hides its syllables from the postings, though the text has them.
        has_pairs = self._may_be_spelt and analyzer.bigrams and not analyzer.drops_words
        self._pairs = analysis.bigrams().numbers.tolist() if has_pairs else []

    def documents(self, fields: Sequence[int]) -> DocumentSet:
        """Those that meet it in some fields."""
        reader, analyzed, ways = self._reader, self._analyzed, []
        if self._words:
            runs = reader.runs_with(analyzed.terms.vocabulary, analyzed.pairs.tolist(), analyzed.variant_keys.tolist())
            ways.append(self._words.documents(runs, fields))
        if self._kind == "prefix":
            opened = _having_any(reader, self._completions, fields)
            ways.append(DocumentSet(opened, opened))
        if self._may_be_spelt:
            ways.append(
                DocumentSet(
                    no_bits(len(reader.snapshot.live)),
                    having_all(reader, (), self._pairs, fields),
                    lambda _, texts: any(self._is_spelt_in(texts()[field]) for field in fields),
                )
            )
        return in_any(ways)

    def is_in(self, text: str) -> bool:
        """For a folded text that has no postings."""
        if self._words and self._words.are_in(text):
            return True
        return self._is_spelt_in(text) or not set(self._reader.analyzer(text)).isdisjoint(self._completions)

    def _is_spelt_in(self, text: str) -> bool:
        if self._kind == "phrase":
            return self._spelt in "".join(text.split())
        return self._may_be_spelt and opens_a_word(text, self._spelt)


def _with_value(reader: Reader, field: str, clause: Clause) -> DocumentSet:
    """A field that is not searched is compared as a filter compares it."""
    if clause.kind == "prefix":
        values, codes = reader.column(field)
        flags = [any(str(item).startswith(clause.text) for item in facet_items(value)) for value in values]
        bits = bit_mask(np.array(flags, bool)[codes])
    elif is_disk_path(field, clause.text):  # a query may come from anyone
        bits = no_bits(len(reader.snapshot.live))
    else:
        comparison = _COMPARISON.fullmatch(clause.text) if clause.kind == "word" else None
        bits = reader.allowed(parse_where({field: {comparison[1]: comparison[2]} if comparison else clause.text}))
    return DocumentSet(bits, bits)
