"""Living with an index: small changes, a long history, filters, and indexing a folder again."""

import json
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import textsim
from benchmarks.harness import LARGE, Row, duration, race, timed
from benchmarks.peers import bm25s_index, mecab_morphs, tantivy_document, tantivy_index, tantivy_search

CHANGES = 15
FILES = 1000


def _median_step(step, count):
    """Without `timed`, whose collection would empty the caches before each step."""
    seconds = []
    for turn in range(count):
        start = time.perf_counter()
        step(turn)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def _within(job, corpus, ours, base_name, base, limit):
    result = f"{ours / base:.2f}x its time"
    return Row(
        job, corpus, duration(ours), f"{base_name} {duration(base)}", result, f"within {limit}x", ours <= limit * base
    )


def _query_seconds(queries, *searches):
    """A query's time under each way of searching. They take turns, so that all meet the same noise."""
    rounds = [
        [_median_step(lambda _, search=search: [search(q) for q in queries], 1) for search in searches]
        for _ in range(4)
    ]
    return np.median(rounds[1:], axis=0) / len(queries)


def _tantivy_changes(folder, texts, queries):
    index = tantivy_index(folder, texts, mecab_morphs)
    writer = index.writer(num_threads=1)

    def step(change, turn):
        change(turn)
        writer.commit()
        index.reload()
        tantivy_search(index.searcher(), index.schema, mecab_morphs(queries[turn]))

    def add(turn):
        writer.add_document(tantivy_document(f"new{turn}", mecab_morphs(queries[-turn]), queries[-turn]))

    def delete(turn):
        writer.delete_documents_by_term("id", str(turn))

    seconds = [_median_step(lambda turn, change=change: step(change, turn), CHANGES) for change in (add, delete)]
    writer.wait_merging_threads()
    return seconds


def _one_change(corpus, path, texts, queries):
    terms = textsim.Analyzer().many(texts)  # bm25s is not charged for these
    rebuild = timed(bm25s_index, terms)[0]
    del terms
    theirs = _tantivy_changes(path.with_name("tantivy"), texts, queries)
    with textsim.Index(shutil.copy(path, path.with_name("changed.db"))) as index:
        victims = iter(index.ids()[::1000])
        changes = {"Add": lambda turn: index.add([queries[-turn]]), "Delete": lambda _: index.delete([next(victims)])}
        for (name, change), tantivy in zip(changes.items(), theirs, strict=True):
            ours, cosine = (
                _median_step(lambda turn, c=change, m=metric: (c(turn), index.search(queries[turn], metric=m)), CHANGES)
                for metric in ("bm25", "cosine")
            )
            job = f"{name} one document, then search"
            yield race(f"{job}, BM25", corpus, ours, "bm25s rebuild", rebuild, 100)
            gap = f"{(ours - tantivy) * 1000:+.1f} ms"
            yield Row(
                f"{job}, BM25",
                corpus,
                duration(ours),
                f"tantivy {duration(tantivy)}",
                gap,
                "+20 ms",
                ours <= tantivy + 0.02,
            )
            yield race(f"{job}, cosine", corpus, cosine, "bm25s rebuild", rebuild)


def _long_history(corpus, path, queries):
    with textsim.Index(shutil.copy(path, path.with_name("aged.db"))) as aged:
        ids = aged.ids()
        doomed = np.random.default_rng(0).choice(len(ids), len(ids) // 10, replace=False)
        for turn in range(1000):
            aged.add([f"{queries[turn % len(queries)]} {turn}"])
            if turn % 100 == 0:
                aged.delete([ids[place] for place in doomed[turn // 100 :: 10]])
        with textsim.Index(path.with_name("fresh.db")) as fresh:
            fresh.add(aged)
            assert aged.search_many(queries) == fresh.search_many(queries)
            ours, base = _query_seconds(queries, aged.search, fresh.search)
    yield _within("Search after 1,000 commits and 10% deletes", corpus, ours, "a fresh index", base, 1.3)


def _filters(corpus, path, queries):
    with textsim.Index(path) as index:
        index.search_many(queries)
        first = timed(index.search, queries[0], where={"lot": 1})[0]
        shares = {"50%": 5000, "1%": 100, "0.01%": 1}
        searches = [
            lambda query, lots=lots: index.search(query, where={"lot": {"<": lots}}) for lots in shares.values()
        ]
        base, *filtered = _query_seconds(queries, index.search, *searches)
        for share, ours in zip(shares, filtered, strict=True):
            yield _within(f"Filtered search keeping {share}", corpus, ours, "unfiltered", base, 1.5)
        fresh = _median_step(lambda turn: index.search(queries[turn], where={"lot": {"<": 200 + turn}}), 9)
        yield Row("The first search with a new condition", corpus, duration(fresh))
        yield Row("The first search that filters on a field", corpus, duration(first))


def _same_folder(corpus, folder, texts):
    folder.mkdir()
    for number in range(FILES):
        lines = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts[number::FILES])
        (folder / f"{number}.jsonl").write_text("".join(lines), encoding="utf-8")

    def sync():
        with textsim.Index(folder.with_suffix(".db")) as index:
            return index.sync(folder)

    first, again = timed(sync)[0], _median_step(lambda _: sync(), 3)
    assert len(sync().unchanged) == FILES
    yield race(f"Indexing an unchanged folder of {FILES:,} files", corpus, again, "the first time", first, 20)


def run(data):
    for corpus in LARGE:
        with tempfile.TemporaryDirectory() as folder:
            path, texts, queries = Path(folder, "index.db"), data.texts(corpus), data.query_texts(corpus)
            lots = (np.random.default_rng(0).permutation(len(texts)) % 10_000).tolist()
            with textsim.Index(path) as index:
                index.add({"text": text, "lot": lot} for text, lot in zip(texts, lots, strict=True))
            yield from _one_change(corpus, path, texts, queries)
            yield from _long_history(corpus, path, queries)
            yield from _filters(corpus, path, queries)
            yield from _same_folder(corpus, Path(folder, "files"), texts)
