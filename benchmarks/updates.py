"""Living with an index: a long history, filters, and indexing a folder again."""

import json
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import textsim
from benchmarks.harness import LARGE, Row, duration, median_seconds, race, take_turns, timed

FILES = 1000


def _within(job, corpus, ours, base_name, base, limit):
    result = f"{ours / base:.2f}x its time"
    return Row(
        job, corpus, duration(ours), f"{base_name} {duration(base)}", result, f"within {limit}x", ours <= limit * base
    )


def _query_seconds(queries, *searches):
    """A query's time under each way of searching, after a pass that warms up."""
    take_turns(queries, *searches)
    return take_turns(queries, *searches)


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
        shares = {"50%": 5000, "1%": 100, "0.01%": 1}
        searches = [partial(index.search, where={"lot": {"<": lots}}) for lots in shares.values()]
        base, *filtered = _query_seconds(queries, index.search, *searches)
        for share, ours in zip(shares, filtered, strict=True):
            yield _within(f"Filtered search keeping {share}", corpus, ours, "unfiltered", base, 1.5)


def _same_folder(corpus, folder, texts):
    folder.mkdir()
    for number in range(FILES):
        lines = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in texts[number::FILES])
        (folder / f"{number}.jsonl").write_text("".join(lines), encoding="utf-8")

    def sync():
        with textsim.Index(folder.with_suffix(".db")) as index:
            return index.sync(folder)

    first, again = timed(sync)[0], median_seconds(sync, 3)
    assert len(sync().unchanged) == FILES
    yield race(f"Indexing an unchanged folder of {FILES:,} files", corpus, again, "the first time", first, 20)


def run(data):
    for corpus in LARGE:
        with tempfile.TemporaryDirectory() as folder:
            path, texts, queries = Path(folder, "index.db"), data.texts(corpus), data.query_texts(corpus)
            lots = (np.random.default_rng(0).permutation(len(texts)) % 10_000).tolist()
            with textsim.Index(path) as index:
                index.add({"text": text, "lot": lot} for text, lot in zip(texts, lots, strict=True))
            yield from _long_history(corpus, path, queries)
            yield from _filters(corpus, path, queries)
            yield from _same_folder(corpus, Path(folder, "files"), texts)
