"""Searching with tantivy, and comparing with Counter and rapidfuzz. Each takes raw text, as textsim does."""

import math
import re
from collections import Counter
from functools import cached_property

import tantivy
from rapidfuzz.distance import Levenshtein

from benchmarks import peers

_WORD = re.compile(r"\w+")


def _english_words(text):
    return " ".join(_WORD.findall(text.lower()))


def tokenisers(is_korean):
    """The quickest, and the one whose terms make a search quickest. Both give terms between spaces."""
    return (peers.mecab_morphs, peers.mecab_content_words) if is_korean else (_english_words, _english_words)


def cosine(one, other):
    """Of two Counters."""
    lengths = math.hypot(*one.values()) * math.hypot(*other.values())
    return sum(count * other[term] for term, count in one.items()) / (lengths or 1)


def compare(tokenise, first, second):
    one, other = (Counter(tokenise(text).split()) for text in (first, second))
    shared, sizes = one & other, len(one) + len(other)
    return {
        "cosine": cosine(one, other),
        "jaccard": len(shared) / (sizes - len(shared) or 1),
        "dice": 2 * len(shared) / (sizes or 1),
        "overlap": len(shared) / (min(len(one), len(other)) or 1),
        "weighted_jaccard": shared.total() / ((one | other).total() or 1),
        "levenshtein": Levenshtein.normalized_similarity(first, second),
        "terms": [shared, one - other, other - one],
    }


class Engine:
    """A saved tantivy index with labels."""

    def __init__(self, folder, tokenise):
        self.index, self.tokenise = tantivy.Index.open(str(folder)), tokenise
        self.schema, self.searcher = self.index.schema, self.index.searcher()

    def query(self, text):
        return peers.tantivy_query(self.schema, self.tokenise(text))

    def ranked(self, query, k=10):
        return self.searcher.search(query, k, count=False).hits

    def search(self, text, k=10):
        return peers.tantivy_search(self.searcher, self.schema, self.tokenise(text), k)

    def filtered(self, text, label):
        wanted = tantivy.Query.const_score_query(tantivy.Query.term_query(self.schema, "label", label), 0)
        hits = self.ranked(self.query(text).and_must_match(wanted))
        return [(score, self._text(address)) for score, address in hits]

    def with_first_word(self, text):
        query = self.query(text)
        for term in self.tokenise(text.partition(" ")[0]).split():
            query = query.and_must_match(tantivy.Query.term_query(self.schema, "terms", term, "freq"))
        return [(score, self._text(address)) for score, address in self.ranked(query)]

    def highlighted(self, text):
        """tantivy's own snippets need its own tokeniser, so the terms are looked for as they stand."""
        terms = self.tokenise(text)
        pattern = re.compile("|".join(map(re.escape, terms.split())))
        hits = peers.tantivy_search(self.searcher, self.schema, terms)
        return [[match.span() for match in pattern.finditer(found)] for _, found in hits]

    def explained(self, text):
        query = self.query(text)
        return [(self._text(each), query.explain(self.searcher, each).to_json()) for _, each in self.ranked(query)]

    def classify(self, text):
        hits, votes = self.ranked(self.query(text), 15), Counter()
        labels = self.searcher.fast_field_values("label", [address for _, address in hits])
        for (score, _), label in zip(hits, labels, strict=True):
            votes[label] += score
        return votes.most_common(1)

    def get(self, id):
        return self._text(self.ranked(tantivy.Query.term_query(self.schema, "id", id), 1)[0][1])

    def similar(self, id):
        return self.search(self.get(id), 11)[1:]

    def facets(self):
        return self.searcher.aggregate(tantivy.Query.all_query(), {"label": {"terms": {"field": "label"}}})

    def add(self, id, text):
        self._writer.add_document(peers.tantivy_document(id, self.tokenise(text), text))
        self._writer.commit()

    def delete(self, id):
        self._writer.delete_documents_by_term("id", id)
        self._writer.commit()

    def close(self):
        """So that no merge runs on into another job's time."""
        if writer := vars(self).pop("_writer", None):
            writer.wait_merging_threads()

    @cached_property
    def _writer(self):
        return self.index.writer(num_threads=1)

    def _text(self, address):
        return self.searcher.doc(address)["text"][0].decode()
