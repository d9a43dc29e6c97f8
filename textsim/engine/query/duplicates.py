"""Duplicates within one commit of an index, and matches between it and other documents."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from textsim.cluster.kdistance import KDistances, sample_of
from textsim.dedup.canonical import canonical_forms
from textsim.dedup.find import Points, find_duplicates, make_points
from textsim.dedup.policy import Policy
from textsim.dedup.results import Duplicates
from textsim.engine.query.search import Request, rank_stored
from textsim.engine.read.matrix import counts_in_order
from textsim.engine.read.reader import Reader
from textsim.engine.write.batches import batched
from textsim.errors import DamagedIndexError, FieldError
from textsim.join.rows import is_weighted, lowest_passing
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads, stream_threads, thread_count
from textsim.search.results import NO_EVIDENCE, Hit
from textsim.search.weights import analyze_queries
from textsim.store.documents import stream_text_bytes
from textsim.store.terms import find_terms
from textsim.validation import check_text
from textsim.vectors.weights import smooth_idf, sublinear
from textsim.where.conditions import Condition
from textsim.where.values import survey

_HASHED_BYTES = 400_000  # at once, so that their forms stay in the processor's cache
_WEIGHED_AT_ONCE = 1 << 20


def _field_values(reader: Reader, field: str, numbers: Array) -> tuple[list[object], Array]:
    """The values that some documents have, and which each has.

    A misspelt field must not pass for one that is equal everywhere: documents would be dropped across it.
    """
    values, codes = reader.column(check_text(field, "The name of a field"))
    used, codes = np.unique(codes[numbers], return_inverse=True)
    if len(numbers) and all(values[code] is None for code in used):
        raise FieldError.missing(field)
    return [values[code] for code in used], codes


def _parts(reader: Reader, within: str, numbers: Array) -> Array:
    """A number for each of some documents, equal for those that agree in a field."""
    values, codes = _field_values(reader, within, numbers)
    parts: Array = np.unique([repr(value) for value in values], return_inverse=True)[1][codes]
    return parts


def _hash_forms(reader: Reader) -> Array:
    """By document number."""
    batches = stream_text_bytes(reader.connection, _HASHED_BYTES)
    hashes = np.concatenate(
        list(stream_threads(lambda texts: canonical_forms(texts).hashes(), batches, thread_count()))
    )
    live, by_number = np.flatnonzero(reader.snapshot.live), np.zeros(len(reader.snapshot.live), np.uint64)
    if len(hashes) != len(live):
        raise DamagedIndexError("its segments do not list its documents")
    by_number[live[np.argsort(reader.directory.rows[live])]] = hashes
    return by_number


def _weigh(counts: sparse.csr_matrix) -> sparse.csr_matrix:
    """Sublinear TF-IDF, in place and a block at a time."""
    blocks = [slice(start, start + _WEIGHED_AT_ONCE) for start in range(0, counts.nnz, _WEIGHED_AT_ONCE)]
    frequencies = np.zeros(counts.shape[1], np.int64)
    for block in blocks:
        frequencies += np.bincount(counts.indices[block], minlength=counts.shape[1])
    idf, weights = smooth_idf(counts.shape[0], frequencies), np.empty(counts.nnz)
    by_count = sublinear(np.arange(1, counts.data.max(initial=0) + 1))
    for block in blocks:
        weights[block] = idf[counts.indices[block]] * by_count[counts.data[block] - 1]
    counts.data = weights
    return counts


def _points(reader: Reader, order: Array, passing: Array, measure: int, within: str | None) -> Points:
    """The idf is that of the whole index, so a filter changes no score."""
    parts = None if within is None else _parts(reader, within, order[passing])
    # Not through the cache, which would keep the postings and the terms in memory during the join.
    loaded = [(reader.snapshot.postings(reader.connection, channels=1), find_terms(reader.connection))]

    def weighted_matrix() -> sparse.csr_matrix:
        counts = counts_in_order(len(reader.snapshot.live), *loaded.pop(), order)[0]
        return _weigh(counts) if is_weighted(measure) else counts

    jobs: list[Callable[[], Any]] = [partial(_hash_forms, reader), weighted_matrix]
    forms, matrix = map_threads(lambda job: job(), jobs)
    return make_points(matrix if passing.all() else matrix[passing], forms[order[passing]], measure, parts)


def index_duplicates(
    reader: Reader, policy: Policy, within: str | None, conditions: tuple[Condition, ...]
) -> Duplicates:
    order = reader.directory.in_order()
    passing = reader.passing(conditions)[order]
    fields = () if reader.state.finds_titles else tuple(reader.state.fields)  # titles count in any case
    numbers, policy = order[passing], policy._replace(fields=fields)
    if field := policy.keep_field:
        ordering = survey(_field_values(reader, field, numbers)[0]).ordering(field)
        policy = policy._replace(keep_key=ordering.key)
    return find_duplicates(
        _points(reader, order, passing, policy.measure, within),
        policy,
        lambda points: reader.stream(numbers[points]),
        lambda: reader.directory.ids_of(order),
        np.flatnonzero(~passing).tolist(),
    )


def find_matches(reader: Reader, items: Iterable[Any], threshold: float, request: Request) -> list[list[Hit]]:
    allowed, found = reader.allowed(request.conditions), []
    termless: dict[str, list[Hit]] | None = None
    for batch in batched(items):
        texts = [item if isinstance(item, str) else item.text for item in batch]
        analyzed = analyze_queries(reader.analyzer.analyze(texts), with_bigrams=False)
        # Terms that the index lacks count, so that a mostly new document is not taken for a copy.
        ranker = reader.ranker(analyzed, request.measure, strict=True)
        ranking = ranker.rank_all(reader.snapshot.live_count, allowed, lowest_passing(threshold))
        distinct = list(set(ranking.documents.tolist()))  # hits of one document share its text
        entries = dict(zip(distinct, reader.entries(distinct), strict=True))
        for query, row in enumerate(ranking.rows()):
            if ranker.queries.sizes[query] == 0:
                termless = _termless_hits(reader, request.conditions) if termless is None else termless
                found.append(list(termless.get(texts[query], ())))
            else:
                evidence = reader.explanation(ranker, query)
                hits = zip(ranking.documents[row].tolist(), ranking.scores[row].tolist(), strict=True)
                found.append([Hit(entries[number], score, evidence) for number, score in hits])
    return found


def _termless_hits(reader: Reader, conditions: tuple[Condition, ...]) -> dict[str, list[Hit]]:
    """Texts without terms match only when they are identical."""
    numbers = np.flatnonzero(reader.passing(conditions) & (reader.snapshot.lengths(reader.connection)[0] == 0))
    hits: dict[str, list[Hit]] = {}
    for entry in sorted(reader.entries(numbers.tolist())):  # by id
        hit = Hit(entry, 1.0, NO_EVIDENCE)
        hits.setdefault(hit.text, []).append(hit)
    return hits


def index_k_distances(reader: Reader, request: Request, within: str | None, sample: int | None) -> KDistances:
    """Each sampled text is a query, whose best hit is itself or its equal. Texts without terms are left out."""
    numbers = reader.directory.in_order()
    numbers, parts = numbers[reader.passing(request.conditions)[numbers]], None
    sampled = numbers[reader.snapshot.lengths(reader.connection)[0, numbers] > 0]
    sampled = sampled[sample_of(len(sampled), sample)]
    if within is not None:
        parts = np.full(len(reader.snapshot.live), -1)
        parts[numbers] = _parts(reader, within, numbers)
        sampled = sampled[np.argsort(parts[sampled], kind="stable")]
    ranking = rank_stored(reader, sampled, request._replace(k=request.k + 1), parts)
    distances, neighbours, is_full = np.ones(len(sampled)), np.full(len(sampled), None), ranking.sizes > request.k
    lasts = np.cumsum(ranking.sizes)[is_full] - 1
    distances[is_full] -= ranking.scores[lasts]
    lasts -= ranking.documents[lasts] == sampled[is_full]  # after its equals, a document may itself come last
    neighbours[is_full] = reader.directory.ids_of(ranking.documents[lasts])
    return KDistances.sorted(request.k, distances, np.array(reader.directory.ids_of(sampled), object), neighbours)
