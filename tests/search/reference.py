"""Every ranking measure, by its formula, one document at a time."""

import math
from collections import Counter
from itertools import pairwise

import pytest

from textsim.search.emphasis import LIGHT_WORDS

METRICS = ("bm25", "cosine", "jaccard", "dice", "weighted_jaccard", "overlap")


def bigrams(text):
    return [a + b for a, b in pairwise("".join(text.split())) if "가" <= a <= "힣" and "가" <= b <= "힣"]


def as_typed(query, analyzer):
    """The weights of a query's morphs and of its bigrams, as docs/search.md defines them."""
    morphs, syllables, tokens = Counter(), [0] * len(query), analyzer.tokens(query)
    weighty = [token for token in tokens if token[0] not in LIGHT_WORDS]
    for token in tokens:
        morphs[token[0]] += 1 if token in weighty else 0.3
        if token not in weighty:
            syllables[token.start : token.end] = [None] * (token.end - token.start)
    for term, start, end, tag in weighty:
        is_predicate = tag in ("Verb", "Adjective")
        for place in range(start, end)[: len(term) - 1 if is_predicate else None]:
            syllables[place] = 0.5 if is_predicate else 1
    for a, b in pairwise(weighty):
        if a.tag == b.tag == "Noun" and query[a.end : b.start] in ("", " "):
            morphs[a[0] + b[0]] += 1
    pairs = Counter()
    for (a, x), (b, y) in pairwise(each for each in zip(query, syllables, strict=True) if not each[0].isspace()):
        for pair in bigrams(a + b):
            pairs[pair] += 1 if not weighty else 0 if None in (x, y) else min(x, y) + 0.4 * abs(x - y)
    return morphs, pairs


class Space:
    """The counts of one kind of term in one field."""

    def __init__(self, rows):
        self.rows = [Counter(row) for row in rows]
        self.frequency = Counter(term for row in self.rows for term in row)
        self.lengths = [row.total() for row in self.rows]

    def bm25(self, terms, k1, b, text=None):
        """`text` is the same kind of term in the main text."""
        count, query = len(self.rows), Counter(terms)
        mean = sum(self.lengths) / max(count, 1)

        def share(term, tf, length):
            frequency = max(self.frequency[term], (text or self).frequency[term])
            idf = math.log(1 + (count - frequency + 0.5) / (frequency + 0.5))
            return query[term] * idf * tf / (tf + k1 * (1 - b + b * length / mean))

        return [
            math.fsum(share(term, tf, length) for term, tf in row.items() if term in query)
            for row, length in zip(self.rows, self.lengths, strict=True)
        ]

    def weights(self, row):
        return {
            term: (1 + math.log(tf)) * (math.log((1 + len(self.rows)) / (1 + self.frequency[term])) + 1)
            for term, tf in row.items()
        }

    def similarities(self, terms, metric):
        query = Counter(term for term in terms if metric != "cosine" or self.frequency[term])
        asked = self.weights(query)

        def score(row):
            if not (common := [term for term in row if term in query]):
                return 0
            if metric == "jaccard":
                return len(common) / (len(row) + len(query) - len(common))
            if metric == "dice":
                return 2 * len(common) / (len(row) + len(query))
            if metric == "overlap":
                return len(common) / min(len(row), len(query))
            held = self.weights(row)
            if metric == "cosine":
                product = math.fsum(asked[term] * held[term] for term in common)
                return product / math.hypot(*asked.values()) / math.hypot(*held.values())
            minima = math.fsum(min(asked[term], held[term]) for term in common)
            return minima / (math.fsum(asked.values()) + math.fsum(held.values()) - minima)

        return list(map(score, self.rows))


class Reference:
    """Documents are mappings with "id" and "text"."""

    def __init__(self, documents, analyzer, fields=None, k1=0.7, b=0.85, bigram_weight=0.4):
        self.documents, self.analyzer, self.k1, self.b = documents, analyzer, k1, b
        kinds = [(analyzer.many, 1)]
        if analyzer.bigrams:
            kinds.append((lambda texts: list(map(bigrams, texts)), bigram_weight))
        self.spaces = [
            (cut, weight * kind_weight, Space(cut([document.get(name, "") for document in documents])))
            for name, weight in {"text": 1, **(fields or {})}.items()
            for cut, kind_weight in kinds
        ]

    def scores(self, query, metric, keeps=lambda document: True, is_typed=True):
        """The positive scores, by id."""
        if metric == "bm25":
            kinds = 1 + self.analyzer.bigrams
            asked = [cut([query])[0] for cut, _, _ in self.spaces[:kinds]]
            if is_typed and self.analyzer.gives_content_morphs:
                asked = as_typed(query, self.analyzer)
            parts = [
                [weight * s for s in space.bm25(asked[place % kinds], self.k1, self.b, self.spaces[place % kinds][2])]
                for place, (_, weight, space) in enumerate(self.spaces)
            ]
            scores = map(math.fsum, zip(*parts, strict=True))
        else:
            cut, _, space = self.spaces[0]
            scores = space.similarities(cut([query])[0], metric)
        return {each["id"]: score for each, score in zip(self.documents, scores, strict=True) if score and keeps(each)}


def assert_ranking(index, query, metric, expected, pages, where=None):
    """The whole ranking, where nothing can be pruned, has the right scores. Each page is exactly a slice of it."""
    ((ids, scores),) = index.search_many([query], len(index) + 1, metric, where)
    assert sorted(ids) == sorted(expected)
    assert max(
        (abs(score / expected[id] - 1) for id, score in zip(ids, scores, strict=True)), default=0
    ) == pytest.approx(0, abs=1e-9)
    assert metric == "bm25" or max(scores, default=0) <= 1
    ranking = list(zip(ids, scores, strict=True))
    assert ranking == sorted(ranking, key=lambda hit: (-hit[1], hit[0]))
    for k, offset in pages:
        hits = index.search(query, k, metric, where, offset=offset, fuzzy=False)
        assert [(hit.id, hit.score) for hit in hits] == ranking[offset : offset + k]
