"""The documents that meet one clause of a query. Postings rule most in or out, and the text decides the rest."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from textsim.document import TITLE_NAMES
from textsim.engine.query.syntax import Clause
from textsim.engine.read.reader import Reader
from textsim.engine.read.sources import is_disk_path
from textsim.runtime.compiler import Array
from textsim.search.docsets import (
    bit_mask,
    copy_bits,
    documents_with_any,
    documents_with_terms,
    has_bit,
    no_bits,
    set_bits,
)
from textsim.search.ranker import Run, find_with_all
from textsim.search.weights import WeightedQueries, keys_of
from textsim.vectors.counts import CHANNELS_PER_FIELD
from textsim.where.conditions import parse_where
from textsim.where.facets import facet_items

SYLLABLES = re.compile("[가-힣]{2,}")
_SPACED_FROM = 3  # syllables. Two meet across a space by mere chance

Texts = Callable[[], list[str]]  # a document's searched fields and then its titles, folded


class DocumentSet(NamedTuple):
    """Two bit masks. Of a document that is only `possibly` in the set, `holds` tells from its number and its texts."""

    surely: Array
    possibly: Array
    holds: Callable[[int, Texts], bool] = lambda number, texts: False

    def has(self, number: int, texts: Texts) -> bool:
        return has_bit(self.surely, number) or (has_bit(self.possibly, number) and self.holds(number, texts))


def in_commit(runs: Sequence[Run], own_sets: Sequence[Array], slots: int) -> Array:
    """One set of the commit's documents, from a set for each run."""
    if runs[0].spans is None:
        return own_sets[0]
    bits = no_bits(slots)
    for run, own in zip(runs, own_sets, strict=True):
        if run.spans is not None:
            copy_bits(own, run.spans.take([1, 0, 2], axis=1), bits)
    return bits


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


def opens_a_word(text: str, word: str) -> bool:
    """Whether a written word of the text opens with this one. A longer Korean word may be spaced otherwise."""
    may_be_spaced = len(word) >= _SPACED_FROM and SYLLABLES.fullmatch(word)
    opening = word[0] if may_be_spaced else word
    start = text.find(opening)  # compiling a pattern would take longer than most searches
    while start >= 0:
        is_inside = start > 0 and (text[start - 1].isalnum() or text[start - 1] == "_")
        if not is_inside and "".join(text[start : start + 2 * len(word)].split()).startswith(word):
            return True
        start = text.find(opening, start + 1)
    return False


def meeting(reader: Reader, clause: Clause, completions: Mapping[str, list[str]]) -> DocumentSet:
    """The documents that meet a clause. `completions` has the terms that open with each prefix."""
    fields = searched_fields(reader, clause.field)
    if clause.field is not None and not fields:
        return _with_value(reader, clause.field, clause)
    test = _TextTest(reader, clause, completions.get(clause.text, []))
    surely, possibly = test.in_postings(fields)
    if not (reader.state.finds_titles and clause.field in TITLE_NAMES):
        return DocumentSet(surely, possibly, lambda _, texts: any(test.is_spelt_in(texts()[each]) for each in fields))
    # A title that is a line of its text has no postings of its own.
    snapshot, channel = reader.snapshot, fields[0] * CHANNELS_PER_FIELD
    lengths = [snapshot.segment_lengths(reader.connection, segment)[channel] for segment in snapshot.segments]
    in_text = test.in_postings([0])[1] & bit_mask(np.concatenate([np.zeros(0, np.uint8), *lengths]) == 0)
    return DocumentSet(surely, possibly | in_text, lambda _, texts: test.is_in(texts()[-1]))


class _TextTest:
    """A phrase is its characters in order, however they are spaced.

    A word is all its terms or, since Okt misreads some (문서일까), two or more syllables that open a written word. So
    is a prefix, for which any term that it opens will do.
    """

    def __init__(self, reader: Reader, clause: Clause, completions: list[str]) -> None:
        analyzer, self._reader, self._kind = reader.analyzer, reader, clause.kind
        analysis, self._spelt = analyzer.analyze([clause.text]), "".join(analyzer.folding(clause.text).split())
        self._terms = {"word": analysis.terms.vocabulary, "prefix": completions, "phrase": []}[clause.kind]
        is_by_terms = self._terms or clause.kind == "prefix"
        self._may_be_spelt = not is_by_terms or bool(analyzer.bigrams and SYLLABLES.fullmatch(self._spelt))
        # A stop word hides its syllables from the postings, though the text has them.
        has_pairs = self._may_be_spelt and analyzer.bigrams and not analyzer.stop_words
        self._pairs = analysis.bigrams().numbers.tolist() if has_pairs else []

    def in_postings(self, fields: Sequence[int]) -> tuple[Array, Array]:
        """The documents that surely meet it in one of some fields, and those that possibly do."""
        reader, terms = self._reader, self._terms
        if not terms:
            surely = no_bits(len(reader.snapshot.live))
        elif self._kind == "prefix":
            surely = _having_any(reader, terms, fields)
        else:
            surely = having_all(reader, terms, (), fields)
        return surely, surely | having_all(reader, (), self._pairs, fields) if self._may_be_spelt else surely

    def is_spelt_in(self, text: str) -> bool:
        if self._kind == "phrase":
            return self._spelt in "".join(text.split())
        return self._may_be_spelt and opens_a_word(text, self._spelt)

    def is_in(self, text: str) -> bool:
        """By its terms or its spelling."""
        found = map(set(self._reader.analyzer(text)).__contains__, self._terms)
        return (bool(self._terms) and (any if self._kind == "prefix" else all)(found)) or self.is_spelt_in(text)


def _with_value(reader: Reader, field: str, clause: Clause) -> DocumentSet:
    """A field that is not searched is compared as a filter compares it."""
    if clause.kind == "prefix":
        values, codes = reader.column(field)
        flags = [any(str(item).startswith(clause.text) for item in facet_items(value)) for value in values]
        bits = bit_mask(np.array(flags, bool)[codes])
    elif is_disk_path(field, clause.text):  # a query may come from anyone
        bits = no_bits(len(reader.snapshot.live))
    else:
        bits = reader.allowed(parse_where({field: clause.text}))
    return DocumentSet(bits, bits)
