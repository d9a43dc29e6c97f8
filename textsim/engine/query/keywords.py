"""Keywords: the nouns that set some documents apart from the rest.

A noun scores its mean weight in the chosen documents, times the logarithm of how much larger a share of them has it
than of the rest. For one document, that is TF-IDF. Postings hold morphs, not whole nouns, so the texts are read again.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, compress, pairwise
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from textsim.analysis.batches import batches_of
from textsim.document import Document
from textsim.engine.read.nouns import SAMPLE_SIZE, NounSample, size_of
from textsim.engine.read.reader import Reader
from textsim.errors import FieldError
from textsim.runtime.compiler import Array
from textsim.vectors.matrices import count_matrix
from textsim.vectors.weights import sublinear
from textsim.where.conditions import Condition
from textsim.where.facets import facet_keys
from textsim.where.values import Scalar

Group = TypeVar("Group", bound=Hashable)

_SHIFT = 32  # a key is a group's number, and below it a noun's


class Keyword(NamedTuple):
    """A noun that sets some documents apart.

    Attributes:
        term: The noun or compound, in folded case.
        score: Above 0. It grows with how often those documents use the term, and with how rarely the rest do.
    """

    term: str
    score: float


def find_keywords(
    reader: Reader, ids: Sequence[str] | None, conditions: tuple[Condition, ...], k: int
) -> list[Keyword]:
    """The keywords of the documents that have one of these ids, if any are given, and meet the conditions."""
    documents: Iterable[Document] = reader.stream(_passing(reader, conditions)) if ids is None else reader.fetch(ids)
    if ids is not None and conditions:
        passing = set(reader.directory.ids_of(np.flatnonzero(reader.passing(conditions))))
        documents = (document for document in documents if document.id in passing)
    return _keywords(reader, ((0, document) for document in documents), k).get(0, [])


def find_keywords_by(
    reader: Reader, field: str, conditions: tuple[Condition, ...], k: int
) -> dict[Scalar, list[Keyword]]:
    """The keywords for each value of a field, from the most frequent value down."""
    if not reader.value_counts([field]).get(field):
        raise FieldError.missing(field)
    numbers, (values, codes) = _passing(reader, conditions), reader.column(field)
    used, places = np.unique(codes[numbers], return_inverse=True)
    keys = facet_keys(values[code] for code in used.tolist())
    members = (
        (key, document)
        for place, document in zip(places.tolist(), reader.stream(numbers), strict=True)
        for key in dict.fromkeys(keys[place])
    )
    return _keywords(reader, members, k)


def _passing(reader: Reader, conditions: tuple[Condition, ...]) -> Array:
    numbers = reader.directory.in_order()
    return numbers[reader.passing(conditions)[numbers]] if conditions else numbers


def _keywords(reader: Reader, members: Iterable[tuple[Group, Document]], k: int) -> dict[Group, list[Keyword]]:
    """Each group's best k, with the largest group first."""
    sample = reader.noun_sample()
    tally = _Tally[Group](sample)
    for batch in batches_of(members, lambda member: size_of(member[1]), SAMPLE_SIZE):
        tally.add(batch)
    keys, weights, having, sampled = tally.totals()
    groups, nouns = keys >> _SHIFT, list(tally.nouns)
    terms = [nouns[number] for number in (keys & (1 << _SHIFT) - 1).tolist()]
    sizes = np.array(list(tally.sizes.values()))[groups]
    rest = len(sample.ids) - np.array([tally.sampled[group] for group in tally.sizes])[groups]
    rest_having = np.array([sample.frequencies[term] for term in terms]) - sampled
    # With no rest, a noun counts as far as it tells the chosen documents from each other.
    ratios = np.where(rest > 0, having / sizes * (rest + 1) / (rest_having + 0.5), (sizes + 1) / having)
    scores = np.round(weights / sizes * np.log(ratios), 9)
    telling = np.flatnonzero((scores > 0) & ((having * rest > rest_having * sizes) | (rest == 0)))
    telling = telling[np.lexsort((-scores[telling], groups[telling]))]
    bounds = np.searchsorted(groups[telling], np.arange(len(tally.sizes) + 1)).tolist()
    found = {
        group: _best(telling[start:end], terms, scores, k)
        for group, (start, end) in zip(tally.sizes, pairwise(bounds), strict=True)
    }
    return {group: found[group] for group, _ in tally.sizes.most_common()}


def _best(places: Array, terms: list[str], scores: Array, k: int) -> list[Keyword]:
    """The first k of places that are in falling order of score. Of equal scores, the longer term says more."""
    if len(places) > k:
        places = places[scores[places] >= scores[places[k]]]
    keywords = [Keyword(terms[place], float(scores[place])) for place in places.tolist()]
    return sorted(keywords, key=lambda each: (-each.score, -len(each.term), each.term))[:k]


class _Tally(Generic[Group]):
    """Sums for each noun of each group: its weight, the documents that have it, and those of them in the sample."""

    def __init__(self, sample: NounSample) -> None:
        self._sample, self._parts = sample, [(np.zeros(0, np.int64), np.zeros((3, 0)))]
        self._groups: dict[Group, int] = {}
        self.nouns: dict[str, int] = {}
        self.sizes, self.sampled = Counter[Group](), Counter[Group]()

    def add(self, members: Sequence[tuple[Group, Document]]) -> None:
        is_sampled = np.array([document.id in self._sample.ids for _, document in members])
        self.sizes.update(group for group, _ in members)
        self.sampled.update(group for group, _ in compress(members, is_sampled))
        groups = np.array([self._groups.setdefault(group, len(self._groups)) for group, _ in members], np.int64)
        batches = self._sample.compounds([document.text for _, document in members])
        for noun in chain.from_iterable(batch.vocabulary for batch in batches):
            self.nouns.setdefault(noun, len(self.nouns))
        counts = count_matrix(batches, self.nouns)
        rows = np.repeat(np.arange(len(members)), np.diff(counts.indptr))
        values = np.array([sublinear(counts.data), np.ones(len(rows)), is_sampled[rows]])
        self._parts.append(_summed(groups[rows] << _SHIFT | counts.indices, values))

    def totals(self) -> tuple[Array, ...]:
        """The keys in rising order, and the three sums."""
        keys, sums = _summed(*(np.concatenate(arrays, axis=-1) for arrays in zip(*self._parts, strict=True)))
        return keys, *sums


def _summed(keys: Array, values: Array) -> tuple[Array, Array]:
    distinct, places = np.unique(keys, return_inverse=True)
    return distinct, np.array([np.bincount(places, row, len(distinct)) for row in values])
