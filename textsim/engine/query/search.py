"""Rank the documents of one commit."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress, pairwise, repeat
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np

from textsim.analysis.batches import text_batches
from textsim.analysis.bigrams import NO_BIGRAMS
from textsim.analysis.folding import folding
from textsim.document import Document
from textsim.engine.query.clauses import parse_query
from textsim.engine.query.parse import ExpansionOptions, prepare_query
from textsim.engine.read.reader import View
from textsim.engine.session import Session
from textsim.errors import InputError
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads
from textsim.search.docsets import bit_mask
from textsim.search.explain import QueryEvidence
from textsim.search.hybrid import Fusion, rank_fused
from textsim.search.results import Hit, Hits, Rankings, corrections_among
from textsim.search.scoring import BM25, RANKINGS
from textsim.search.topk import Ranking, query_ranges, rank, rank_range
from textsim.search.weights import analyze_queries, weigh_queries
from textsim.validation import check_choice, check_count
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, MORPHS, NUMBER_MASK, Postings
from textsim.where.conditions import Condition, parse_where

METRICS = (*RANKINGS, "dense", "hybrid")
MOST_CLAUSES = 64
# A model of terms knows little that BM25 does not, so it mainly orders what BM25 leaves tied or does not find.
_ENCODER_WEIGHT, _TERM_MODEL_WEIGHT = 0.3, 0.02
_DECOMPOSED = re.compile("[\u1161-\u11c2]")


class Request(NamedTuple):
    k: int
    offset: int
    measure: int
    conditions: tuple[Condition, ...]
    vectors: str | None  # "dense" or "hybrid", beside which the measure is BM25


def check_request(k: Any, metric: Any, where: Any, offset: Any = 0, choices: Collection[str] = METRICS) -> Request:
    check_choice(metric, "metric", choices)
    return Request(
        check_count(k, "k"),
        check_count(offset, "offset"),
        RANKINGS.get(metric, BM25),
        parse_where(where),
        None if metric in RANKINGS else metric,
    )


Accepts = Callable[[int, Hit], bool]  # the last word on a hit, given its number


def search(
    session: Session, query: str | Sequence[str], request: Request, syntax: bool, widening: ExpansionOptions
) -> Hits:
    with session.reading() as current:
        if current is None:
            return Hits()
        connection, view = current
        typed = query = (
            folding(case_and_width=False)(query) if isinstance(query, str) and _DECOMPOSED.search(query) else query
        )
        query, clauses = parse_query(query) if syntax and isinstance(query, str) else (query, [])
        if len(clauses) > MOST_CLAUSES:
            raise InputError(f"A query can require or exclude at most {MOST_CLAUSES} words and phrases.")
        prepared = prepare_query(
            connection, view, query, request.measure, ExpansionOptions() if request.vectors == "dense" else widening
        )
        accepts, allowed = None, view.allowed(connection, request.conditions)
        if clauses:
            from textsim.engine.query.clauses import narrow

            flags, accepts = narrow(connection, view, clauses, corrections_among(prepared.expansions))
            allowed = allowed & bit_mask(flags)
        ranker = (
            _fusions(connection, view, [prepared.evidence], [query], request, allowed)[0]
            if request.vectors
            else prepared.evidence
        )
        if prepared.exact is None:
            hits = _hits(connection, view, ranker, request, allowed, accepts)
        else:
            hits = _exact_first(connection, view, ranker, prepared.exact, request, allowed, accepts)

    def suggest() -> str | None:
        with session.reading() as latest:
            return prepared.corrector.did_you_mean(*latest, str(typed)) if latest and prepared.corrector else None

    return Hits(hits, prepared.expansions, suggest)


def find_similar(connection: Connection, view: View, document: Document, request: Request) -> list[Hit]:
    evidence = prepare_query(connection, view, document.text, request.measure, ExpansionOptions()).evidence
    ranker: QueryEvidence | Fusion = evidence
    allowed = view.allowed(connection, request.conditions)
    if request.vectors:
        ranker = _fusions(connection, view, [evidence], [document.text], request, allowed)[0]
    return _hits(connection, view, ranker, request, allowed, lambda _, other: other.id != document.id)


def _fusions(
    connection: Connection,
    view: View,
    words: Sequence[QueryEvidence],
    texts: Sequence[Any],
    request: Request,
    allowed: Array,
) -> list[Fusion]:
    encoders, about = view.settings.encoders, view.state.vectors or {}
    encode = encoders.encoder(connection, view.state, view.analyzer)
    weight = 1.0 if request.vectors == "dense" else view.settings.dense_weight
    if weight is None:
        weight = _TERM_MODEL_WEIGHT if about["is_stored"] else _ENCODER_WEIGHT
    texts = [text if isinstance(text, str) else " ".join(text) for text in texts]
    queries, parts = encode(texts), view.vectors(connection)
    queries[[row for row, text in enumerate(texts) if not text.strip()]] = 0  # an empty query finds nothing
    return [Fusion(each, parts, query, weight, allowed) for each, query in zip(words, queries, strict=True)]


def _hits(
    connection: Connection,
    view: View,
    ranker: QueryEvidence | Fusion,
    request: Request,
    allowed: Array,
    accepts: Accepts | None,
) -> list[Hit]:
    # Where hits may be turned down, rank ever deeper until there are enough.
    to_skip, seen = (request.offset, 0) if accepts else (0, request.offset)
    hits: list[Hit] = []
    depth = request.offset + request.k + (accepts is not None)
    while True:
        ranking = ranker.rank(depth, allowed)
        numbers, scores = ranking.documents.tolist()[seen:], ranking.scores.tolist()[seen:]
        found = list(map(Hit, view.shelf.entries(connection, numbers), scores, repeat(ranker), numbers))
        hits += compress(found, map(accepts, numbers, found)) if accepts else found
        if len(hits) >= to_skip + request.k or len(ranking.documents) < depth:
            return hits[to_skip : to_skip + request.k]
        seen, depth = depth, depth * 4


def _exact_first(
    connection: Connection,
    view: View,
    ranker: QueryEvidence | Fusion,
    exact: Array,
    request: Request,
    allowed: Array,
    accepts: Accepts | None,
) -> list[Hit]:
    """Documents with every typed word, and then the others, their scores scaled down if need be to stay in order."""
    flags, depth = np.zeros(len(view.snapshot.live), bool), request.offset + request.k
    flags[exact] = True
    hits: list[Hit] = []
    for mask in (bit_mask(flags), ~bit_mask(flags)):
        tier = _hits(
            connection,
            view,
            ranker,
            request._replace(k=depth - len(hits), offset=0),
            allowed & mask,
            accepts,
        )
        factor = 0.99 * hits[-1].score / tier[0].score if hits and tier and tier[0].score >= hits[-1].score else 1
        for hit in tier:
            hit.score *= factor
        hits += tier
    return hits[request.offset :]


def find_ids(connection: Connection, view: View, texts: Iterable[Any], request: Request) -> Rankings:
    allowed, parts = view.allowed(connection, request.conditions), list[Rankings]()
    batches, with_bigrams = list(text_batches(texts)), view.uses_bigrams(request.measure)
    posed = map_threads(
        lambda batch: analyze_queries(view.analyzer.analyze(batch), with_bigrams), batches, view.analyzer.threads()
    )
    weighed = [view.weigh(connection, questions, request.measure) for questions in posed]
    if request.vectors:
        for batch, questions, (lists, queries) in zip(batches, posed, weighed, strict=True):
            words = [
                QueryEvidence(view.analyzer, view.fields, lists, questions, queries, row) for row in range(len(batch))
            ]
            fusions = _fusions(connection, view, words, batch, request, allowed)
            parts.append(_with_ids(view, rank_fused(fusions, request.k, allowed)))
    else:  # one thread makes Python's lists while the others rank
        shares = [(*each, *share) for each in weighed for share in query_ranges(*each, request.k)]
        parts = map_threads(lambda share: _with_ids(view, rank_range(*share, request.k, allowed, 0.0)), shares)
    return Rankings([ids for part in parts for ids in part.ids], [scores for part in parts for scores in part.scores])


def _with_ids(view: View, ranking: Ranking) -> Rankings:
    ids, rows = view.snapshot.id_objects(ranking.documents), ranking.rows()
    return Rankings([ids[row].tolist() for row in rows], [ranking.scores[row].tolist() for row in rows])


@kernel
def _tokens(postings: Postings, terms: Array, is_chosen: Array, queries: Array, bounds: Array) -> Array:
    """The numbers of the terms from `terms[0]` up to `terms[1]` in each chosen document, as often as it has them.

    `queries` gives each chosen document's place. `bounds` come as zeros, two more than those.
    """
    start, end = postings.bounds[terms[0]], postings.bounds[terms[1]]
    size = 0
    for member in postings.members[start:end]:
        size += is_chosen[member]
    entries, size = np.empty(size + 1, np.int64), 0
    for entry in range(start, end):
        entries[np.uint64(size)] = entry
        size += is_chosen[postings.members[np.uint64(entry)]]
    for entry in entries[:size]:
        bounds[queries[postings.members[entry]] + 2] += postings.counts[entry]
    for query in range(2, len(bounds)):
        bounds[query] += bounds[query - 1]
    tokens, term = np.empty(bounds[-1], np.int32), terms[0]
    for entry in entries[:size]:
        while postings.bounds[term + 1] <= entry:
            term += 1
        cursor = queries[postings.members[entry]] + 1
        for _ in range(postings.counts[entry]):
            tokens[bounds[cursor]] = postings.keys[term] & NUMBER_MASK
            bounds[cursor] += 1
    return tokens


def rank_stored(
    connection: Connection, view: View, numbers: Array, request: Request, parts: Array | None = None
) -> Ranking:
    """What a search for the text of each of these distinct documents finds, itself included.

    With `parts`, a number for every document, each finds only those of its own part, whatever the request's conditions.
    """
    lists, slots = view.whole_lists(connection, request.measure), len(view.snapshot.live)
    is_chosen, queries = np.zeros(slots, np.uint8), np.zeros(slots, np.int32)
    is_chosen[numbers], queries[numbers] = 1, np.arange(len(numbers))

    def tokens_in(channel: int) -> tuple[Array, Array]:
        terms = np.searchsorted(lists.postings.keys, [channel << CHANNEL_SHIFT, channel + 1 << CHANNEL_SHIFT])
        bounds = np.zeros(len(numbers) + 2, np.int64)
        return _tokens(lists.postings, terms, is_chosen, queries, bounds), bounds[:-1]

    morphs, pairs = tokens_in(MORPHS), tokens_in(BIGRAMS) if view.uses_bigrams(request.measure) else NO_BIGRAMS[:2]
    term_ids = np.arange(morphs[0].max(initial=0) + 1, dtype=np.int64)
    weighed = weigh_queries(lists, request.measure, *morphs, *pairs, term_ids, False)
    if parts is None or len(numbers) == 0:
        return rank(lists, weighed, request.k, view.allowed(connection, request.conditions))
    starts = np.flatnonzero(np.diff(parts[numbers], prepend=-1)).tolist()
    rankings = map_threads(
        lambda run: rank_range(lists, weighed, *run, request.k, bit_mask(parts == parts[numbers[run[0]]]), 0.0),
        list(pairwise([*starts, len(numbers)])),
    )
    return Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
