"""Why a document matched one query: where in its text, and with how much from each term.

All of it is worked out from the hit's own text, so that a hit keeps no postings alive.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.bigrams import spell_bigram
from textsim.document import field_text, titles_in, weighted_text
from textsim.runtime.compiler import Array
from textsim.search.highlights import Highlighter
from textsim.search.rescore import share_of
from textsim.search.results import Evidence, Hit, Passage, TermScore
from textsim.search.scoring import BM25
from textsim.search.weights import AnalyzedQueries, WeightedQueries
from textsim.vectors.counts import BIGRAMS, CHANNELS_PER_FIELD, NUMBER_MASK, VARIANTS, length_channel

if TYPE_CHECKING:
    from textsim.search.splitter import Split

_KINDS = "morph", "bigram", "variant"
_PAGE_HITS, _PAGE_CHARACTERS = 20, 100_000


@dataclass
class Explanation:
    """For one of some queries."""

    analyzer: Analyzer
    fields: Sequence[str]
    damping: Array  # BM25's, by channel
    analyzed: AnalyzedQueries
    queries: WeightedQueries
    query: int
    finds_titles: bool
    page: Sequence[str] = ()  # the texts of the first hits, which are highlighted together

    def expect(self, hits: Sequence[Hit]) -> None:
        """Say which hits the query gave. Whoever asks for the highlights of one will want those of the first page."""
        texts = [hit.text for hit in hits[:_PAGE_HITS]]
        self.page = texts if sum(map(len, texts)) <= _PAGE_CHARACTERS else ()

    def highlights(self, text: str) -> list[tuple[int, int]]:
        return list(self._page_highlights[text]) if text in self.page else self._highlighter([text])[0]

    @cached_property
    def _page_highlights(self) -> dict[str, list[tuple[int, int]]]:
        return dict(zip(self.page, self._highlighter(self.page), strict=True))

    def field_highlights(self, hit: Hit) -> dict[str, list[tuple[int, int]]]:
        if self.queries.measure != BM25:  # the others use only the text
            return {}
        names = titles_in(hit.metadata) if self.finds_titles else self.fields[1:]
        texts = [field_text(hit.metadata.get(name)) for name in names]
        found = zip(names, self._highlighter(texts), strict=True) if any(texts) else ()
        return {name: spans for name, spans in found if spans}

    def explain(self, hit: Hit) -> list[TermScore]:
        return self.shares(hit, hit.score)

    def best_passage(self, text: str) -> tuple[Sequence[int], Evidence]:
        split, scores = self.passage_scores(text)
        return split.best_span(scores), self

    def passage_scores(self, text: str) -> "tuple[Split, Array | None]":
        """The passages of a text and, if there are several, how well the words match each."""
        from textsim.search.splitter import split_passages

        split = split_passages([text])
        if len(split.spans) < 2:
            return split, None
        from textsim.search.passages import scores_within

        return split, scores_within(self.analyzer, text, split, self.analyzed, self.queries, self.query)

    def shares(self, hit: Hit, total: float) -> list[TermScore]:
        """Divide `total` among the terms, largest first."""
        counts = {field: self._count(hit, field) for field in {field for _, field, _, _ in self._entries}}
        found, phrase = [], self._phrase()
        for entry, field, kind, term in self._entries:
            if count := counts[field][kind][term]:
                length = counts[field][length_channel(kind)].total()
                damping = self._damping_in(hit, field * CHANNELS_PER_FIELD + kind, length)
                # A cosine's norm divides every share alike, so it can be left out.
                share = share_of(self.queries, entry, count, damping if self.queries.measure == BM25 else 1.0)
                found.append((-share, term, _KINDS[kind], self.fields[field]))
                if entry in phrase:
                    phrase.remove(entry)
                    found += (
                        [] if phrase else [(-self.queries.bonuses.item(self.query), "", "phrase", self.fields[field])]
                    )
        whole = math.fsum(each[0] for each in found)
        return [TermScore(term, share * total / whole, kind, field) for share, term, kind, field in sorted(found)]

    def _phrase(self) -> set[int]:
        """The entries that a hit needs for the query's bonus."""
        start, end = self.queries.bounds[self.query : self.query + 2].tolist()
        return set(compress(range(start, end), self.queries.in_phrase[start:end].tolist()))

    def _damping_in(self, hit: Hit, channel: int, tokens: int) -> float:
        if isinstance(hit, Passage):
            from textsim.search.passages import passage_damping

            return passage_damping(len(hit.text))
        return float(tokens * self.damping[channel, 0] + self.damping[channel, 1])

    def _count(self, hit: Hit, field: int) -> list[Counter[str]]:
        """The morphs, the bigrams and the variants in one field of a hit."""
        text = weighted_text(hit.text, hit.metadata, self.fields[field], self.finds_titles) if field else hit.text
        analysis = self.analyzer.analyze([text])
        pairs = Counter(analysis.bigrams().numbers.tolist() if len(self.analyzed.pairs) else ())
        variants = analysis.variants().spellings() if len(self.analyzed.variant_keys) else ()
        spelt_pairs = Counter({spell_bigram(pair): pairs[pair] for pair in pairs})
        return [Counter(analysis.terms.lists()[0]), spelt_pairs, Counter(variants)]

    def _searched(self) -> list[tuple[int, int, int]]:
        """The place, channel and member of each entry that some document has."""
        start, end = self.queries.bounds[self.query : self.query + 2].tolist()
        columns = (each[start:end].tolist() for each in (self.queries.channels, self.queries.members))
        entries = zip(range(start, end), *columns, strict=True)
        return list(compress(entries, self.queries.frequencies[start:end].tolist()))

    @cached_property
    def _entries(self) -> list[tuple[int, int, int, str]]:
        """The place, field, kind and term of each entry that some document has."""
        entries = []
        for entry, channel, member in self._searched():
            field, kind = divmod(channel, CHANNELS_PER_FIELD)
            term = spell_bigram(member & NUMBER_MASK) if kind == BIGRAMS else self.analyzed.terms.vocabulary[member]
            entries.append((entry, field, kind, term))
        return entries

    @cached_property
    def _highlighter(self) -> Highlighter:
        (vocabulary, numbers, bounds), weights = self.analyzed.terms, self.analyzed.morph_weights
        own = slice(*bounds[self.query : self.query + 2].tolist())
        terms = [vocabulary[number] for number in numbers[own].tolist()]
        light = set(compress(terms, (weights[own] < 1).tolist()))
        searched = [(channel % CHANNELS_PER_FIELD, member) for _, channel, member in self._searched()]
        pairs = [member & NUMBER_MASK for kind, member in searched if kind == BIGRAMS]
        variants = {vocabulary[member] for kind, member in searched if kind == VARIANTS}
        return Highlighter(self.analyzer, terms, pairs, light, variants)
