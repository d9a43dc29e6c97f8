"""Every ranking measure, by its formula, one document at a time."""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import pytest

from textsim.analysis import variants as kinds
from textsim.search.emphasis import LIGHT_WORDS

METRICS = ("bm25", "cosine", "jaccard", "dice", "weighted_jaccard", "overlap")


def bigrams(text):
    return [a + b for a, b in pairwise("".join(text.split())) if "가" <= a <= "힣" and "가" <= b <= "힣"]


def variants(text, analyzer):
    return analyzer.analyze([text]).variants().spellings()


class Asked(NamedTuple):
    """By kind of term, the weights of a query's terms; the morph that each form comes from; and the phrase."""

    weights: list
    sources: tuple = ({}, {}, {})
    phrase: tuple = ()


def as_typed(query, analyzer, with_pairs=True):
    """A query as docs/ranking.md weighs it. tests/analysis/test_variants.py checks which variants a text has."""
    query = analyzer.folding(query)
    syllables, tokens, found = [0] * len(query), analyzer.tokens(query), analyzer.analyze([query]).variants(True)
    rows = list(zip(found.spellings(), found.rows.tolist(), strict=True))
    light = [token for token in tokens if token.term in LIGHT_WORDS]
    light += [tokens[row[kinds.TOKEN]] for spelt, row in rows if row[kinds.STEM] and spelt in LIGHT_WORDS]
    morphs, sources, phrase = {}, {}, []
    for token in tokens:
        term, start, end, tag = token
        morphs[term] = max(morphs.get(term, 0), 0.3 if token in light else 1)
        phrase += [] if "가" <= query[start] <= "힣" else [(0, term)]
        is_predicate = tag in ("Verb", "Adjective") and token not in light
        for place in range(start, end)[: len(term) - 1 if is_predicate else None]:
            syllables[place] = None if token in light else 0.5 if is_predicate else 1
    others = {}
    for spelt, (start, end, token, kind, _) in rows:
        if None in (syllables[start], syllables[end - 1]):
            continue
        if kind == kinds.COMPOUND:
            morphs[spelt] = 1
        elif with_pairs:
            others.setdefault(spelt, tokens[token].term if kind == kinds.FORM else None)
    others = {spelt: source for spelt, source in others.items() if spelt not in morphs}
    sources = {spelt: source for spelt, source in others.items() if source}
    phrase += [(2, spelt) for spelt in others if spelt not in sources]
    pairs = {}
    for (a, x), (b, y) in pairwise(each for each in zip(query, syllables, strict=True) if not each[0].isspace()):
        for pair in bigrams(a + b):
            weight = 1 if set(light) == set(tokens) else 0 if None in (x, y) else min(x, y) + 0.4 * abs(x - y)
            pairs[pair] = max(pairs.get(pair, 0), weight)
    phrase += [(1, pair) for pair in pairs if pairs[pair]]
    as_variants = {term: 0.4 * weight for term, weight in morphs.items()} | dict.fromkeys(others, 0.4)
    weights = [morphs | dict.fromkeys(others, 0.4), pairs, as_variants if with_pairs else {}]
    is_phrase = with_pairs and len(tokens) > 1
    return Asked(weights, (sources, {}, sources | {term: term for term in morphs}), tuple(phrase) * is_phrase)


class Space:
    """The counts of one kind of term in one field."""

    def __init__(self, rows):
        self.rows = [Counter(row) for row in rows]
        self.frequency = Counter(term for row in self.rows for term in row)
        self.lengths = [row.total() for row in self.rows]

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
        self.kind_weights, self.field_weights = [1, bigram_weight, 1], {"text": 1, **(fields or {})}
        self.spaces = {
            name: [Space(rows) for rows in self._cut([document.get(name, "") for document in documents])]
            for name in self.field_weights
        }

    def _cut(self, texts):
        analyzer = self.analyzer
        return [
            analyzer.many(texts),
            [bigrams(text) if analyzer.bigrams else [] for text in texts],
            [variants(text, analyzer) if analyzer.gives_variants else [] for text in texts],
        ]

    def _weight(self, asked, field, kind, term):
        """What a term would add to a document that repeats it without end."""
        count, source = len(self.documents), asked.sources[kind].get(term)
        both = self.spaces["text"], self.spaces[field]
        frequency = max(max(spaces[kind].frequency[term], spaces[0].frequency[source]) for spaces in both)
        idf = math.log(1 + (count - frequency + 0.5) / (frequency + 0.5))
        return asked.weights[kind][term] * self.kind_weights[kind] * self.field_weights[field] * idf

    def _bm25(self, asked):
        shares = [[] for _ in self.documents]
        title = max(list(self.field_weights)[1:], key=self.field_weights.get, default=None)
        for field, spaces in self.spaces.items():
            held = [(kind, term) for kind in range(3) for term in asked.weights[kind] if spaces[kind].frequency[term]]
            weights = {(kind, term): self._weight(asked, field, kind, term) for kind, term in held}
            for (kind, term), weight in weights.items():
                lengths = spaces[kind % 2].lengths
                mean = sum(lengths) / len(lengths)
                for own, row, length in zip(shares, spaces[kind].rows, lengths, strict=True):
                    if row[term]:
                        own.append(weight * row[term] / (row[term] + self.k1 * (1 - self.b + self.b * length / mean)))
            for place, own in enumerate(shares if field == title and asked.phrase else ()):
                if all(spaces[kind].rows[place][term] for kind, term in asked.phrase):
                    own.append(0.5 * math.fsum(weights.values()))
        return list(map(math.fsum, shares))

    def scores(self, query, metric, keeps=lambda document: True, is_typed=True):
        """The positive scores, by id."""
        (morphs,), (pairs,), _ = self._cut([query])
        if metric != "bm25":
            scores = self.spaces["text"][0].similarities(morphs, metric)
        elif is_typed and self.analyzer.gives_content_morphs:
            scores = self._bm25(as_typed(query, self.analyzer, bool(self.analyzer.bigrams and self.kind_weights[1])))
        else:
            scores = self._bm25(Asked([Counter(morphs), Counter(pairs), {}]))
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
