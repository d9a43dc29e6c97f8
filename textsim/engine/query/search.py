"""Search one commit in three steps: match gives a set of documents, rank scores within it, and collect takes hits."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from textsim.analysis.batches import text_batches
from textsim.analysis.folding import folding
from textsim.choices import METRICS
from textsim.document import Document
from textsim.engine.query.clauses import scored_by
from textsim.engine.query.collect import Collecting, Collector, Ranker, collect_ids
from textsim.engine.query.every_word import with_every_word
from textsim.engine.query.match import Match, match_documents, read_clauses
from textsim.engine.query.parse import ExpansionOptions, PreparedQuery, prepare_query
from textsim.engine.query.spellcheck import Corrector
from textsim.engine.read.reader import Reader
from textsim.engine.session import Session
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads
from textsim.search.docsets import bit_mask, count_documents
from textsim.search.explain import Explanation
from textsim.search.hybrid import HybridRanker, rank_fused
from textsim.search.ranker import LexicalRanker
from textsim.search.results import Expansion, Hit, Hits, Rankings
from textsim.search.scoring import BM25, RANKINGS
from textsim.search.topk import Ranking, query_ranges, rank, rank_range
from textsim.search.weights import weigh_documents
from textsim.validation import check_choice, check_count
from textsim.where.conditions import Condition, parse_where

_DECOMPOSED = re.compile("[\u1161-\u11c2]")
_BEST_HITS = Collecting()

Query = str | Sequence[str]  # a text, or ready-made terms


class Request(NamedTuple):
    k: int
    offset: int
    measure: int
    conditions: tuple[Condition, ...]
    vectors: str | None  # "dense" or "hybrid", beside which the measure is BM25
    is_document: bool = False  # the query is a stored document, and is encoded as one
    is_typed: bool = True  # the query says what someone looks for, and is no text to compare others with


def check_request(k: int, metric: str, where: object, offset: int = 0, choices: Collection[str] = METRICS) -> Request:
    check_choice(metric, "metric", choices)
    return Request(
        check_count(k, "k"),
        check_count(offset, "offset"),
        RANKINGS.get(metric, BM25),
        parse_where(where),
        None if metric in RANKINGS else metric,
    )


def composed(query: Query) -> Query:
    return folding(case_and_width=False)(query) if isinstance(query, str) and _DECOMPOSED.search(query) else query


def search(
    session: Session,
    query: Query,
    request: Request,
    syntax: bool,
    options: ExpansionOptions,
    collecting: Collecting = _BEST_HITS,
) -> Hits:
    typed = composed(query)
    with session.reading() as reader:
        if not reader.is_written:
            return Hits(facets={field: {} for field in collecting.facets or ()})
        ranked, prepared, match = match_query(reader, typed, request, syntax, options, collecting.needs_all)
        explanation = reader.explanation(prepared.ranker)
        ranker = _ranker(reader, prepared.ranker, explanation, ranked, request, match)
        collector = Collector(reader, ranker, match, prepared.exact)
        hits = collector.hits(request.k, request.offset, collecting.sort, collecting.collapse)
        facets = {field: collector.facet(field) for field in collecting.facets or ()}
        if collecting.facets is not None:
            count = _Count(count_documents(collector.matches))
        elif (hits or request.offset == 0) and len(hits) < request.k and not collecting.collapse:
            count = _Count(request.offset + len(hits))  # the last page
        elif match.doubtful is None:
            count = _Count(partial(_count_scored, ranker.scored, Match(match.candidates, unscored=match.unscored)))
            session.owed_counts.add(count)
        else:  # it needs texts, and so a transaction of its own
            again = query[:], request._replace(k=0), syntax, options, Collecting(collecting.needs_all, facets=())
            count = _Count(lambda: search(session, *again).total)
    explanation.expect(hits)
    expansions, corrector = prepared.expansions, prepared.corrector
    suggest = _suggester(session, corrector, str(typed), expansions) if corrector else None
    return Hits(hits, expansions, suggest, count, facets)


def match_query(
    reader: Reader, typed: Query, request: Request, syntax: bool, options: ExpansionOptions, needs_all: bool = False
) -> tuple[Query, PreparedQuery, Match]:
    """What a query ranks by, as it was typed and as it is weighed; and the documents that it may find."""
    clauses = read_clauses(reader, typed, needs_all) if syntax and isinstance(typed, str) else None
    ranked = clauses.ranked if clauses else typed
    options = ExpansionOptions() if request.vectors == "dense" else options
    if clauses:
        options = options._replace(required=[each.text for each in clauses.wanted], completions=clauses.expansions)
    prepared = prepare_query(reader, ranked, request.measure, options, request.is_typed)
    needed = None
    if needs_all:  # of the words that stand in no clause
        plain = reader.analyzer.analyze([clauses.plain]) if clauses and clauses.root else prepared.analysis
        needed = with_every_word(reader, plain, prepared.ranker, prepared.expansions)
    return ranked, prepared, match_documents(reader, request.conditions, clauses, needed)


class _Count:
    """A number, or the work that gives it. Once that is done, it lets go of what the work needed."""

    def __init__(self, number: int | Callable[[], int]) -> None:
        self._number = number

    def __call__(self) -> int:
        number = self._number
        number = self._number = number if isinstance(number, int) else number()
        return number


def _count_scored(scored: Callable[[], Array], match: Match) -> int:
    return count_documents(match.among(scored))


def _suggester(session: Session, corrector: Corrector, typed: str, added: list[Expansion]) -> Callable[[], str | None]:
    def suggest() -> str | None:
        with session.reading() as latest:
            return corrector.did_you_mean(latest, typed, added)

    return suggest


def find_similar(reader: Reader, document: Document, request: Request) -> list[Hit]:
    request = request._replace(is_document=True)
    words = prepare_query(reader, document.text, request.measure, ExpansionOptions(), is_typed=False).ranker
    allowed = reader.allowed(request.conditions)
    match = Match(allowed, allowed, lambda numbers: [id != document.id for id in reader.ids_of(numbers)])
    ranker = _ranker(reader, words, reader.explanation(words), document.text, request, match)
    return Collector(reader, ranker, match).hits(request.k, request.offset)


def _ranker(
    reader: Reader, words: LexicalRanker, explanation: Explanation, query: Query, request: Request, match: Match
) -> Ranker:
    scored = partial(scored_by, words.runs, words.parts, len(reader.snapshot.live))
    if not request.vectors:
        return Ranker(words.rank, lambda numbers: [explanation] * len(numbers), scored)
    hybrid = _hybrid_rankers(reader, words, [query], request, match.candidates)[0]
    return Ranker(hybrid.rank, lambda numbers: hybrid.evidence(explanation, numbers), partial(hybrid.scored, scored))


def _hybrid_rankers(
    reader: Reader, words: LexicalRanker, queries: Sequence[Query], request: Request, allowed: Array
) -> list[HybridRanker]:
    from textsim.engine.query.meaning import hybrid_rankers

    return hybrid_rankers(reader, words, queries, str(request.vectors), allowed, request.is_document)


def search_many(reader: Reader, queries: Iterable[Query], request: Request) -> Rankings:
    """Queries to which the stored synonyms add something are ranked one by one, and all others in batches."""
    if not reader.state.synonyms or request.vectors == "dense":
        return find_ids(reader, queries, request)
    listed = [query for batch in text_batches(queries) for query in batch]
    are_plain = [not reader.synonyms().find(terms) for terms in reader.analyzer.many(listed)]
    plain = iter(find_ids(reader, list(compress(listed, are_plain)), request))
    match, rows = Match(reader.allowed(request.conditions)), []
    for query, is_plain in zip(listed, are_plain, strict=True):
        if is_plain:
            rows.append(next(plain))
        else:
            words = prepare_query(reader, query, request.measure, ExpansionOptions(synonyms=[])).ranker
            ranker = _ranker(reader, words, reader.explanation(words), query, request, match)
            rows += collect_ids(reader, ranker.rank(request.k, match.candidates))
    return Rankings([ids for ids, _ in rows], [scores for _, scores in rows])


def find_ids(reader: Reader, queries: Iterable[Query], request: Request) -> Rankings:
    batches = list(text_batches(queries))
    if not reader.is_written:
        count = sum(map(len, batches))
        return Rankings([[] for _ in range(count)], [[] for _ in range(count)])
    allowed, analyzer, k = reader.allowed(request.conditions), reader.analyzer, request.k
    analyzed = map_threads(
        lambda batch: reader.analyze_queries(batch, request.measure, request.is_typed)[1], batches, analyzer.threads()
    )
    rankers, _ = [reader.ranker(each, request.measure) for each in analyzed], reader.directory  # threads need no SQL
    if request.vectors:
        hybrids = (_hybrid_rankers(reader, *each, request, allowed) for each in zip(rankers, batches, strict=True))
        parts = [collect_ids(reader, rank_fused(each, k, allowed)) for each in hybrids]
    else:  # one thread makes Python's lists while the others rank
        shares = [(each, span) for each in rankers for span in query_ranges(each.runs[0].impacts, each.queries, k)]
        parts = map_threads(lambda share: collect_ids(reader, share[0].rank(k, allowed, *share[1])), shares)
    return Rankings([ids for part in parts for ids in part.ids], [scores for part in parts for scores in part.scores])


def rank_stored(reader: Reader, numbers: Array, request: Request, parts: Array | None = None) -> Ranking:
    """What a search for the text of each of these distinct documents finds, itself included.

    With `parts`, a number for every document, each finds only those of its own part, whatever the request's conditions.
    """
    index = reader.postings.whole(reader.connection, request.measure)
    weighed = weigh_documents(index, request.measure, numbers, reader.uses_bigrams(request.measure))
    if parts is None or len(numbers) == 0:
        return rank(index, weighed, request.k, reader.allowed(request.conditions))
    starts = np.flatnonzero(np.diff(parts[numbers], prepend=-1)).tolist()
    rankings = map_threads(
        lambda run: rank_range(index, weighed, *run, request.k, bit_mask(parts == parts[numbers[run[0]]]), 0.0),
        list(pairwise([*starts, len(numbers)])),
    )
    return Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
