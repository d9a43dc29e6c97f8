"""Why a document matched one query: where in its text, and with how much from each term."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.bigrams import spell_bigram
from textsim.runtime.compiler import Array
from textsim.search.highlights import Highlighter
from textsim.search.impacts import ImpactIndex
from textsim.search.rescore import contributions
from textsim.search.results import TermScore
from textsim.search.topk import Ranking, rank_range
from textsim.search.weights import AnalyzedQueries, WeightedQueries
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, CHANNELS_PER_FIELD, NUMBER_MASK


@dataclass
class QueryEvidence:
    analyzer: Analyzer
    fields: Sequence[str]
    lists: ImpactIndex
    questions: AnalyzedQueries
    queries: WeightedQueries
    query: int

    def rank(self, k: int, allowed: Array) -> Ranking:
        return rank_range(self.lists, self.queries, self.query, self.query + 1, k, allowed, 0.0)

    def highlights(self, text: str) -> list[tuple[int, int]]:
        return self._highlighter(text)

    def explain(self, document: int, score: float) -> list[TermScore]:
        shares = contributions(self.lists, self.queries, self.query, document).tolist()
        whole, names = math.fsum(shares), self._names
        explained = [(-share, *name) for share, name in zip(shares, names, strict=True) if share > 0]
        return [TermScore(term, -share * score / whole, kind, field) for share, term, kind, field in sorted(explained)]

    def _entries(self) -> slice:
        return slice(*self.queries.bounds[self.query : self.query + 2].tolist())

    @cached_property
    def _highlighter(self) -> Highlighter:
        vocabulary, numbers, bounds = self.questions.terms
        terms = [vocabulary[number] for number in numbers[bounds[self.query] : bounds[self.query + 1]].tolist()]
        members = self.queries.members[self._entries()].tolist()
        return Highlighter(
            self.analyzer, terms, (each & NUMBER_MASK for each in members if each >> CHANNEL_SHIFT == BIGRAMS)
        )

    @cached_property
    def _names(self) -> list[tuple[str, str, str]]:
        """Each entry's term, kind and field."""
        entries, names = self._entries(), []
        keys = self.lists.postings.keys[self.queries.terms[entries]]
        for member, key in zip(self.queries.members[entries].tolist(), keys.tolist(), strict=True):
            field, kind = divmod(key >> CHANNEL_SHIFT, CHANNELS_PER_FIELD)
            term = spell_bigram(member & NUMBER_MASK) if kind == BIGRAMS else self.questions.terms.vocabulary[member]
            names.append((term, "bigram" if kind == BIGRAMS else "morph", self.fields[field]))
        return names
