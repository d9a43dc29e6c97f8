"""Searching, warm and cold. Each race opens its indexes anew, and only a batch asks a query twice."""

import statistics
import sys
from functools import partial
from pathlib import Path

import bm25s
import numpy as np
from sparse_dot_topn import sp_matmul_topn

import textsim
from benchmarks.harness import COMMAND, ENGINE, cores, race, run_program, stopwatch, take_turns, warm_seconds
from benchmarks.peers import Engine, engine_folder, mecab_content_words

OPENINGS = 15
K1, B = 0.7, 0.85


def _warm(job, ours, theirs, count, corpus, fits=bool, shorten=str):
    """`ours` takes an Index and a query, and `theirs` an Engine and a query."""
    with textsim.Index(corpus.path) as index:
        engine = Engine(corpus.shared(engine_folder))
        corpus.settle(index.search)
        corpus.settle(engine.search)
        sides = partial(ours, index), partial(theirs, engine)
        take_turns(corpus.warm_up, *sides)
        queries = list(filter(fits, dict.fromkeys(map(shorten, corpus.queries))))
        our_seconds, their_seconds = take_turns(queries[:count], *sides)
    yield race(job, corpus.name, our_seconds, ENGINE, their_seconds, 2)


def _collapsed(corpus):
    """Against a plain search of another opening of the index, so that neither meets a query twice."""
    with textsim.Index(corpus.path) as index, textsim.Index(corpus.path) as other:
        corpus.settle(index.search)
        corpus.settle(other.search)
        sides = partial(index.search, collapse=True), other.search
        take_turns(corpus.warm_up, *sides)
        collapsed, plain = take_turns(corpus.queries[:500], *sides)
    yield race("A search with `collapse`", corpus.name, collapsed, "plain", plain, 0.5)


def _first_two_words(query):
    """Few documents have all the words of a whole sentence, which would leave nothing to sort."""
    return " ".join(query.split()[:2])


def _opens_with_a_word(query):
    """The peer cannot require ^^ or a lone particle, nor take a * for a prefix, and would do a smaller job."""
    first = query.partition(" ")[0]
    return bool("*" not in query and mecab_content_words(first).strip() and textsim.Analyzer()(first))


def _required(index, query):
    return index.search(f"+{query}", syntax=True)


def _highlighted(index, query):
    return [hit.highlights for hit in index.search(query)]


def _cold(job, target, ours, theirs, corpus):
    """The median over several openings, of which the first only loads code. Both sides return their seconds."""
    folder = corpus.shared(engine_folder)
    pairs = zip(corpus.warm_up, corpus.queries[: OPENINGS + 1], strict=False)
    times = [(ours(corpus.path, *pair), theirs(folder, *pair)) for pair in pairs]
    our_seconds, their_seconds = map(statistics.median, zip(*times[1:], strict=True))
    yield race(job, corpus.name, our_seconds, ENGINE, their_seconds, target)


def _opening(opener, path, _, query):
    def open_and_search():
        with opener(path) as index:
            return index.search(query)

    return stopwatch(open_and_search)


def _first(opener, call, path, plain_query, query):
    """Opening has a race of its own, so the index has already answered one plain search."""
    with opener(path) as index:
        index.search(plain_query)
        return stopwatch(call, index, query)


def _our_command(path, _, query):
    return stopwatch(run_program, COMMAND, "search", "-i", path, "--", query)


def _their_command(folder, _, query):
    return stopwatch(run_program, sys.executable, "-P", Path(__file__).with_name("search_script.py"), folder, query)


def _terms(corpus):
    """Of the documents and of the queries."""
    analyzer = textsim.Analyzer()
    return analyzer.many(corpus.texts), [terms for terms in analyzer.many(corpus.queries) if terms]


def _bm25s(documents, queries):
    engine = bm25s.BM25(backend="numba", k1=K1, b=B)
    engine.index(documents, show_progress=False)
    return lambda: engine.retrieve(queries, k=10, n_threads=cores(), show_progress=False), lambda found: found.scores


def _sparse_dot_topn(documents, queries):
    vectorizer = textsim.Vectorizer(sublinear_tf=True)
    by_term = vectorizer.fit_transform(documents).astype(np.float32).T.tocsr()
    rows = vectorizer.transform(queries).astype(np.float32)
    multiply = partial(sp_matmul_topn, rows, by_term, top_n=10, sort=True, n_threads=cores())
    return multiply, lambda found: [row.data for row in found]


def _batch(measure, peer, prepare, target, corpus):
    """Both sides get the same terms. `prepare` gives the peer's search, and a function from its result to scores."""
    documents, queries = _terms(corpus)
    search, scores_of = prepare(documents, queries)
    del documents  # or each side's time would include collecting them
    with textsim.Index(corpus.path, k1=K1, b=B, bigram_weight=0) as index:
        our_search = partial(index.search_many, queries, metric=measure.lower())
        # Peers work in float32 and break ties otherwise, so compare the scores.
        for our_row, their_row in zip(our_search().scores, scores_of(search()), strict=True):
            np.testing.assert_allclose(our_row, sorted(their_row[their_row > 0], reverse=True), rtol=1e-4)
        ours, theirs = (warm_seconds(side, 9) / len(queries) for side in (our_search, search))
    yield race(f"`search_many`, {measure}, a query", corpus.name, ours, peer, theirs, target)


PARTS = {
    "search": partial(_warm, "One `search` call, defaults", textsim.Index.search, Engine.search, 1000),
    "required": partial(
        _warm, "A search with a required word", _required, Engine.with_first_word, 500, fits=_opens_with_a_word
    ),
    "highlights": partial(_warm, "A search with highlights", _highlighted, Engine.highlighted, 500),
    "total": partial(
        _warm, "A search with its total", lambda index, query: index.search(query).total, Engine.with_total, 500
    ),
    "counts": partial(
        _warm, "A search with one facet", partial(textsim.Index.search, facets=["label"]), Engine.with_facet, 500
    ),
    "sort": partial(
        _warm,
        "A search sorted by a field",
        partial(textsim.Index.search, sort="-label"),
        Engine.sorted_by_label,
        500,
        fits=_opens_with_a_word,
        shorten=_first_two_words,
    ),
    "collapse": _collapsed,
    "thousand": partial(
        _warm, "A search for 1,000 hits", partial(textsim.Index.search, k=1000), partial(Engine.search, k=1000), 200
    ),
    "batch": partial(_batch, "BM25", "bm25s", _bm25s, 3),
    "cosine": partial(_batch, "cosine", "sparse_dot_topn", _sparse_dot_topn, 8),
    "command": partial(_cold, "`textsim search`, new process", None, _our_command, _their_command),
    "open": partial(_cold, "Open and one search", 1, partial(_opening, textsim.Index), partial(_opening, Engine)),
    "filter": partial(
        _cold,
        "The first filter on a field",
        2,
        partial(_first, textsim.Index, partial(textsim.Index.search, where={"label": 1})),
        partial(_first, Engine, partial(Engine.filtered, label=1)),
    ),
    "facet": partial(
        _cold,
        "The first facet on a field",
        2,
        partial(_first, textsim.Index, lambda index, _: index.facets(fields=["label"])),
        partial(_first, Engine, lambda engine, _: engine.facets()),
    ),
}
