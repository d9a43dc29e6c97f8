"""Duplicates within one commit of an index or against another, and matches between it and new documents."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np
from scipy import sparse

from textsim.analysis.canonical import canonical_forms
from textsim.cluster.kdistance import KDistances, sample_of
from textsim.dedup.against import find_against, kinds_of_pairs
from textsim.dedup.find import Points, find_duplicates, make_points
from textsim.dedup.members import describe_members
from textsim.dedup.policy import Policy
from textsim.dedup.results import Duplicates, MatchHit
from textsim.document import Document
from textsim.engine.query.search import Request, rank_stored
from textsim.engine.read.matrix import counts_in_order
from textsim.engine.read.reader import Reader
from textsim.engine.session import Session
from textsim.engine.write.batches import batched
from textsim.errors import DamagedIndexError, FieldError
from textsim.join.rows import is_weighted, lowest_passing
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads, stream_threads, thread_count
from textsim.search.results import NO_EVIDENCE, Evidence
from textsim.search.weights import analyze_queries
from textsim.store.documents import require_rows, stream_text_bytes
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


def _parts(within: str, *sides: tuple[Reader, Array]) -> Array:
    """A number for each of some documents of each reader, equal for those that agree in a field."""
    known, parts = dict[str, int](), []
    for reader, numbers in sides:
        values, codes = _field_values(reader, within, numbers)
        parts.append(np.array([known.setdefault(repr(value), len(known)) for value in values], np.int64)[codes])
    return np.concatenate(parts)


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


def _weigh(counts: sparse.csr_matrix, counted: int) -> sparse.csr_matrix:
    """Sublinear TF-IDF with the idf of the first so many rows, in place and a block at a time."""
    blocks = [slice(start, start + _WEIGHED_AT_ONCE) for start in range(0, counts.nnz, _WEIGHED_AT_ONCE)]
    frequencies = np.zeros(counts.shape[1], np.int64)
    for block in blocks:
        frequencies += np.bincount(counts.indices[: counts.indptr[counted]][block], minlength=counts.shape[1])
    idf, weights = smooth_idf(counted, frequencies), np.empty(counts.nnz)
    by_count = sublinear(np.arange(1, counts.data.max(initial=0) + 1))
    for block in blocks:
        weights[block] = idf[counts.indices[block]] * by_count[counts.data[block] - 1]
    counts.data = weights
    return counts


def _load_counts(reader: Reader, order: Array) -> Callable[[], tuple[sparse.csr_matrix, list[str]]]:
    """Read the postings. The function that is returned makes the matrix and its terms, once and in any thread."""
    # Not through the cache, which would keep the postings and the terms in memory during the join.
    loaded = [(reader.snapshot.postings(reader.connection, channels=1), find_terms(reader.connection))]
    return lambda: counts_in_order(len(reader.snapshot.live), *loaded.pop(), order)


def _points(reader: Reader, order: Array, passing: Array, measure: int, within: str | None) -> Points:
    """The idf is that of the whole index, so a filter changes no score."""
    parts = None if within is None else _parts(within, (reader, order[passing]))
    make_counts = _load_counts(reader, order)

    def weighted_matrix() -> sparse.csr_matrix:
        counts = make_counts()[0]
        return _weigh(counts, len(order)) if is_weighted(measure) else counts

    jobs: list[Callable[[], Any]] = [partial(_hash_forms, reader), weighted_matrix]
    forms, matrix = map_threads(lambda job: job(), jobs)
    return make_points(matrix if passing.all() else matrix[passing], forms[order[passing]], measure, parts)


def _weighted_fields(reader: Reader) -> tuple[str, ...]:
    return () if reader.state.finds_titles else tuple(reader.state.fields)  # titles count in any case


def index_duplicates(
    reader: Reader, policy: Policy, within: str | None, conditions: tuple[Condition, ...]
) -> Duplicates:
    order = reader.directory.in_order()
    passing = reader.passing(conditions)[order]
    numbers, policy = order[passing], policy._replace(fields=_weighted_fields(reader))
    if field := policy.keep_field:
        reader.columns.refuse_source_field(reader.connection, field, "keep")
        ordering = survey(_field_values(reader, field, numbers)[0]).ordering(field)
        policy = policy._replace(keep_key=ordering.key)
    return find_duplicates(
        _points(reader, order, passing, policy.measure, within),
        policy,
        lambda points: reader.stream(numbers[points]),
        lambda: reader.directory.ids_of(order),
        np.flatnonzero(~passing).tolist(),
    )


def _stacked_counts(*sides: tuple[sparse.csr_matrix, list[str]]) -> sparse.csr_matrix:
    """The rows of all sides, with a column for each term of any, in sorted order."""
    places = {term: place for place, term in enumerate(dict.fromkeys(sorted(chain(*(terms for _, terms in sides)))))}
    blocks = []
    for counts, terms in sides:
        columns = np.fromiter(map(places.__getitem__, terms), np.int32, len(terms))[counts.indices]
        blocks.append(sparse.csr_matrix((counts.data, columns, counts.indptr), (counts.shape[0], len(places))))
    return sparse.vstack(blocks, format="csr")


def duplicates_against(
    session: Session, sources: Session, policy: Policy, within: str | None, conditions: tuple[Condition, ...]
) -> Duplicates:
    with ExitStack() as stack:
        # Reading an index in memory locks it, so all threads take the two in the same order.
        readers = {each: stack.enter_context(each.reading()) for each in sorted((session, sources), key=id)}
        require_rows(readers[session].connection, policy.named_ids)
        return _between(readers[session], readers[sources], policy, within, conditions)


def _between(
    reader: Reader, sources: Reader, policy: Policy, within: str | None, conditions: tuple[Condition, ...]
) -> Duplicates:
    """The idf is that of the sources alone, as in `find_matches`, so no document changes the fate of another."""
    order, theirs = reader.directory.in_order(), sources.directory.in_order()
    passing, split = reader.passing(conditions)[order], len(theirs)
    own = order[passing]
    parts = None if within is None else _parts(within, (sources, theirs), (reader, own))
    counts, terms = _load_counts(reader, order)()
    counts = _stacked_counts(_load_counts(sources, theirs)(), (counts[passing], terms))
    forms = np.concatenate([_hash_forms(sources)[theirs], _hash_forms(reader)[own]])
    points = make_points(_weigh(counts, split) if is_weighted(policy.measure) else counts, forms, policy.measure, parts)
    del counts, terms

    def fetch(chosen: Array) -> Iterator[Document]:
        return chain(
            sources.stream(theirs[chosen[chosen < split]]), reader.stream(own[chosen[chosen >= split] - split])
        )

    policy = policy._replace(fields=_weighted_fields(reader))
    return find_against(points, split, policy, fetch, reader.directory.ids_of(order), np.flatnonzero(~passing).tolist())


_Found = tuple[list[int], list[float], Evidence]  # one new document's hits by number, and their scores


def find_matches(reader: Reader, items: Iterable[Any], threshold: float, request: Request) -> list[list[MatchHit]]:
    allowed, matches = reader.allowed(request.conditions), []
    termless: dict[str, list[int]] | None = None
    for batch in batched(items):
        texts = [item if isinstance(item, str) else item.text for item in batch]
        analyzed = analyze_queries(reader.analyzer.analyze(texts), with_bigrams=False)
        # Terms that the index lacks count, so that a mostly new document is not taken for a copy.
        ranker = reader.ranker(analyzed, request.measure, strict=True)
        ranking = ranker.rank_all(reader.snapshot.live_count, allowed, lowest_passing(threshold))
        found: list[_Found] = []
        for query, row in enumerate(ranking.rows()):
            if ranker.queries.sizes[query] == 0:
                termless = _termless_numbers(reader, request.conditions) if termless is None else termless
                numbers = termless.get(texts[query], [])
                found.append((numbers, [1.0] * len(numbers), NO_EVIDENCE))
            else:
                found.append(
                    (ranking.documents[row].tolist(), ranking.scores[row].tolist(), reader.explanation(ranker, query))
                )
        matches += _judged_hits(reader, batch, found)
    return matches


def _judged_hits(reader: Reader, batch: list[str | Document], found: list[_Found]) -> list[list[MatchHit]]:
    sizes = np.array([len(numbers) for numbers, _, _ in found])
    if not sizes.any():
        return [[] for _ in found]
    distinct, sources = np.unique(np.fromiter(chain(*(each[0] for each in found)), np.int64), return_inverse=True)
    new = (Document("", item) if isinstance(item, str) else item for item in compress(batch, sizes.tolist()))
    members = describe_members(chain(reader.stream(distinct), new), _weighted_fields(reader), with_sentences=True)
    kinds = iter(kinds_of_pairs(members, sources, np.repeat(len(distinct) + np.cumsum(sizes > 0) - 1, sizes)))
    entries = dict(zip(distinct.tolist(), reader.entries(distinct.tolist()), strict=True))  # hits share their text
    return [
        [MatchHit(entries[number], score, evidence, next(kinds)) for number, score in zip(numbers, scores, strict=True)]
        for numbers, scores, evidence in found
    ]


def _termless_numbers(reader: Reader, conditions: tuple[Condition, ...]) -> dict[str, list[int]]:
    """By their text: those without terms match only when they are identical."""
    numbers = np.flatnonzero(reader.passing(conditions) & (reader.snapshot.lengths(reader.connection)[0] == 0)).tolist()
    by_text: dict[str, list[int]] = {}
    for (_, text, *_), number in sorted(zip(reader.entries(numbers), numbers, strict=True)):  # by id
        by_text.setdefault(text, []).append(number)
    return by_text


def index_k_distances(reader: Reader, request: Request, within: str | None, sample: int | None) -> KDistances:
    """Each sampled text is a query, whose best hit is itself or its equal. Texts without terms are left out."""
    numbers = reader.directory.in_order()
    numbers, parts = numbers[reader.passing(request.conditions)[numbers]], None
    sampled = numbers[reader.snapshot.lengths(reader.connection)[0, numbers] > 0]
    sampled = sampled[sample_of(len(sampled), sample)]
    if within is not None:
        parts = np.full(len(reader.snapshot.live), -1)
        parts[numbers] = _parts(within, (reader, numbers))
        sampled = sampled[np.argsort(parts[sampled], kind="stable")]
    ranking = rank_stored(reader, sampled, request._replace(k=request.k + 1), parts)
    distances, neighbours, is_full = np.ones(len(sampled)), np.full(len(sampled), None), ranking.sizes > request.k
    lasts = np.cumsum(ranking.sizes)[is_full] - 1
    distances[is_full] -= ranking.scores[lasts]
    lasts -= ranking.documents[lasts] == sampled[is_full]  # after its equals, a document may itself come last
    neighbours[is_full] = reader.directory.ids_of(ranking.documents[lasts])
    return KDistances.sorted(request.k, distances, np.array(reader.directory.ids_of(sampled), object), neighbours)
