"""The ten best documents for each of 1,000 queries."""

import tempfile
from pathlib import Path

import numpy as np
from sparse_dot_topn import sp_matmul_topn

import textsim
from benchmarks.harness import LARGE, Row, cores, duration, median_seconds, race
from benchmarks.peers import bm25s_index, mecab_content_words, mecab_morphs, tantivy_index, tantivy_search
from textsim.vectors.weights import DEFAULT_B, DEFAULT_K1


def _same_scores(ours, theirs):
    """Peers work in float32 and break ties otherwise, so compare the scores."""
    for our_row, their_row in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(our_row, sorted(their_row[their_row > 0], reverse=True), rtol=1e-4)


def _batches(corpus, path, texts, raw_queries):
    analyzer, index = textsim.Analyzer(), textsim.Index(path, bigram_weight=0)
    documents, queries = analyzer.many(texts), [terms for terms in analyzer.many(raw_queries) if terms]

    def seconds(search):
        search()
        return median_seconds(search, 9) / len(queries)

    peer = bm25s_index(documents, k1=DEFAULT_K1, b=DEFAULT_B)

    def retrieve():
        return peer.retrieve(queries, k=10, n_threads=cores(), show_progress=False)

    _same_scores(index.search_many(queries).scores, retrieve().scores)
    yield race(
        "`search_many`, BM25, a query",
        corpus,
        seconds(lambda: index.search_many(queries)),
        "bm25s",
        seconds(retrieve),
        3,
    )

    vectorizer = textsim.Vectorizer(sublinear_tf=True)
    by_term = vectorizer.fit_transform(documents).astype(np.float32).T.tocsr()
    rows = vectorizer.transform(queries).astype(np.float32)

    def multiply():
        return sp_matmul_topn(rows, by_term, top_n=10, sort=True, n_threads=cores())

    _same_scores(index.search_many(queries, metric="cosine").scores, [row.data for row in multiply()])
    cosine = seconds(lambda: index.search_many(queries, metric="cosine"))
    yield race("`search_many`, cosine, a query", corpus, cosine, "sparse_dot_topn", seconds(multiply), 8)
    for metric in ("jaccard", "dice", "weighted_jaccard", "overlap"):
        ours = seconds(lambda metric=metric: index.search_many(queries, metric=metric))
        target = "" if metric == "overlap" else "within 2x"
        yield Row(
            f"`search_many`, {metric}, a query",
            corpus,
            duration(ours),
            "our cosine",
            f"{ours / cosine:.2f}x its time",
            target,
            not target or ours <= 2 * cosine,
        )


def _single_calls(corpus, path, texts, queries):
    def seconds(search):
        for text in texts[:50]:
            search(text[:50])
        return median_seconds(lambda: [len(search(query)) for query in queries], 3) / len(queries)

    def peer_seconds(tokenise):
        index = tantivy_index(path.with_name(tokenise.__name__), texts, tokenise)
        searcher = index.searcher()
        return seconds(lambda query: tantivy_search(searcher, index.schema, tokenise(query)))

    theirs = min(map(peer_seconds, (mecab_morphs, mecab_content_words)))
    yield race(
        "One `search` call, defaults", corpus, seconds(textsim.Index(path).search), "mecab-ko + tantivy", theirs, 2
    )


def run(data):
    for corpus in LARGE:
        with tempfile.TemporaryDirectory() as folder:
            path, texts = Path(folder, "index.db"), data.texts(corpus)
            with textsim.Index(path) as index:
                index.add(texts)
            yield from _single_calls(corpus, path, texts, data.query_texts(corpus))
            yield from _batches(corpus, path, texts, data.query_texts(corpus))
