"""Why a document matched one query: where in its text, and with how much from each term."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.bigrams import spell_bigram
from textsim.runtime.compiler import Array
from textsim.search.exact import contributions
from textsim.search.lists import Lists
from textsim.search.queries import Queries
from textsim.search.questions import Questions
from textsim.search.results import TermScore
from textsim.search.topk import Ranking, rank_range
from textsim.vectors.keys import BIGRAMS, NUMBER_MASK, SPACE_SHIFT, SPACES_PER_FIELD


class QueryEvidence(NamedTuple):
    analyzer: Analyzer
    fields: Sequence[str]
    lists: Lists
    questions: Questions
    queries: Queries
    query: int

    def _members(self) -> list[int]:
        first, last = self.queries.bounds[self.query : self.query + 2]
        members: list[int] = self.queries.members[first:last].tolist()
        return members

    def rank(self, k: int, allowed: Array) -> Ranking:
        return rank_range(self.lists, self.queries, self.query, self.query + 1, k, allowed, 0.0)

    def highlights(self, text: str) -> list[tuple[int, int]]:
        vocabulary, numbers, bounds = self.questions.terms
        asked = [vocabulary[number] for number in numbers[bounds[self.query] : bounds[self.query + 1]].tolist()]
        analysis, wanted = self.analyzer.analyze([text]), set(asked)
        matched = np.array([term in wanted for term in analysis.terms.vocabulary], bool)[analysis.terms.numbers]
        starts, ends = (each[matched] for each in analysis.spans())
        if pairs := [member & NUMBER_MASK for member in self._members() if member >> SPACE_SHIFT == BIGRAMS]:
            # Pairs from particles and endings are marked only where nothing else explains the hit.
            bigrams, content = analysis.bigrams(with_spans=True), "".join(asked)
            inside = {content[start : start + 2] for start in range(len(content))}
            matched = np.isin(bigrams.numbers, [pair for pair in pairs if spell_bigram(pair) in inside])
            # But one syllable may extend a match, as Okt takes the 서 of 계획서 for a particle.
            joined = (bigrams.ends - bigrams.starts == 2) & np.isin(bigrams.starts + 1, ends)
            matched |= joined & np.isin(bigrams.numbers, pairs)
            if len(starts) == 0 and not matched.any():
                matched = np.isin(bigrams.numbers, pairs)
            starts, ends = np.append(starts, bigrams.starts[matched]), np.append(ends, bigrams.ends[matched])
        starts, ends = self.analyzer.folding.original_spans(text, starts[ends > starts], ends[ends > starts])
        spans: list[tuple[int, int]] = []
        for start, end in sorted(zip(starts.tolist(), ends.tolist(), strict=True)):
            if spans and start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans

    def explain(self, document: int, score: float) -> list[TermScore]:
        shares = contributions(self.lists, self.queries, self.query, document)
        keys = self.lists.postings.keys[self.queries.terms[self.queries.bounds[self.query] :][: len(shares)]]
        explained = []
        for member, key, share in zip(
            self._members(), keys.tolist(), (shares * score / math.fsum(shares)).tolist(), strict=True
        ):
            field, kind = divmod(key >> SPACE_SHIFT, SPACES_PER_FIELD)
            if share > 0:
                term = (
                    spell_bigram(member & NUMBER_MASK) if kind == BIGRAMS else self.questions.terms.vocabulary[member]
                )
                explained.append(TermScore(term, share, "bigram" if kind == BIGRAMS else "morph", self.fields[field]))
        return sorted(explained, key=lambda each: (-each.score, each.term))
