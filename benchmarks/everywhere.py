"""Every operation through every interface, on small and large inputs, the worst ratio to the best peer first."""

import itertools
import json
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import bm25s
import konlpy.corpus
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

import textsim
from benchmarks import peers
from benchmarks.harness import Row, cores, duration, race, timed
from benchmarks.indexing import COMMAND
from benchmarks.serving import EMPTY_SERVER, caller, server

_QUERIES = 100
_WORTH_PROCESSES = 200_000  # characters
_MOST_FOR_PRODUCTS = 10_000
_PEER_SEARCH = """
import sys, mecab_ko, tantivy
index = tantivy.Index.open(sys.argv[1])
terms = mecab_ko.Tagger("-Owakati").parse(sys.argv[2]).split()
should = [(tantivy.Occur.Should, tantivy.Query.term_query(index.schema, "terms", term, "freq")) for term in terms]
query = tantivy.Query.boolean_query(should)
searcher = index.searcher()
print([searcher.doc(address)["text"] for _, address in searcher.search(query, 10, count=False).hits])
"""


def _english():
    from pydoc_data.topics import topics

    return [paragraph for topic in topics.values() for paragraph in topic.split("\n\n") if len(paragraph) > 100]


def _english_words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def _collections(data):
    for corpus, sizes in (("reviews", (100, 10_000, 500_000)), ("statutes", (100, 10_000, 100_000))):
        texts, queries = data.texts(corpus), data.query_texts(corpus)[-_QUERIES:]
        yield from ((f"{size:,} {corpus}", texts[:size], queries, peers.mecab_content_words) for size in sizes)
    kolaw = [line.strip() for line in konlpy.corpus.kolaw.open("constitution.txt") if len(line) > 20]
    for name, texts, tokenise in (("kolaw", kolaw, peers.mecab_content_words), ("English", _english(), _english_words)):
        queries = [" ".join(text.split()[1:5]) for text in texts[:: len(texts) // _QUERIES]]
        yield f"{len(texts):,} {name}", texts, queries, tokenise


def _best(function):
    """The least of up to three runs, as long as they are short."""
    times = [timed(function)[0]]
    while len(times) < 3 and sum(times) < 1:
        times.append(timed(function)[0])
    return min(times)


def _each(function, items):
    return _best(lambda: [function(item) and None for item in items]) / len(items)


class _Trial:
    """Each method yields a job, our seconds, and the best peer with its seconds if there is one."""

    def __init__(self, folder, texts, queries, tokenise):
        self.folder, self.texts, self.queries, self.tokenise = folder, texts, queries, tokenise
        self.is_korean, self.path, self.names = tokenise is not _english_words, folder / "0.db", itertools.count()
        self.peer = "mecab-ko + tantivy" if self.is_korean else "tantivy"

    def _tokenised(self, tokenise):
        is_large = sum(map(len, self.texts)) > _WORTH_PROCESSES
        return peers.on_all_cores(tokenise, self.texts) if is_large else map(tokenise, self.texts)

    def building(self):
        def ours():
            with textsim.Index(self.folder / f"{next(self.names)}.db") as index:
                index.add(self.texts)

        def theirs(tokenise):
            self.their_folder = self.folder / str(next(self.names))
            self.theirs = peers.tantivy_index(self.their_folder, self.texts, self._tokenised(tokenise))

        quickest = peers.mecab_morphs if self.is_korean else self.tokenise
        counting = (
            (lambda: list(self._tokenised(quickest)))
            if self.is_korean
            else lambda: CountVectorizer().fit_transform(self.texts)
        )
        peer = "mecab-ko" if self.is_korean else "scikit-learn"
        yield (
            "count matrix",
            _best(lambda: textsim.Vectorizer(weighting="count").fit_transform(self.texts)),
            peer,
            _best(counting),
        )
        seconds, self.their_build = _best(ours), _best(lambda: theirs(quickest))
        yield "add", seconds, self.peer, self.their_build
        theirs(self.tokenise)
        self.index, self.searcher = textsim.Index(self.path), self.theirs.searcher()

    def their_search(self, query, k=10):
        return peers.tantivy_search(self.searcher, self.theirs.schema, self.tokenise(query), k)

    def searching(self):
        index, queries, documents = self.index, self.queries, self.texts[:30]
        for query in queries:
            index.search(query)
        self.their_seconds = _each(self.their_search, queries)
        yield "search, k = 10", _each(index.search, queries), self.peer, self.their_seconds
        deep = _each(lambda query: self.their_search(query, 1000), queries[:20])
        yield "search, k = 1,000", _each(lambda query: index.search(query, 1000), queries[:20]), self.peer, deep
        whole = self.their_whole = _each(self.their_search, documents)
        yield "search, a document as the query", _each(index.search, documents), self.peer, whole
        yield "similar", _each(index.similar, list(map(str, range(30)))), self.peer, whole
        terms = [each.split() for each in self._tokenised(self.tokenise)]
        engine = bm25s.BM25(backend="numba")
        engine.index(terms, show_progress=False)

        def retrieve(k):
            # bm25s's numba back end crashes on a query without a term that it knows.
            asked = ([term for term in self.tokenise(each).split() if term in engine.vocab_dict] for each in queries)
            return engine.retrieve(list(filter(None, asked)), k=k, n_threads=cores(), show_progress=False)

        retrieve(1)
        for k in (10, 1000):
            ours, theirs = _best(partial(index.search_many, queries, k)), _best(partial(retrieve, min(k, len(terms))))
            yield f"search_many, k = {k:,}", ours, self.peer.replace("tantivy", "bm25s"), theirs

        def multiply():
            rows = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32).fit_transform(terms)
            return sp_matmul_topn(rows, rows.T.tocsr(), 100, 0.8, n_threads=cores())

        products = ("sparse_dot_topn", _best(multiply)) if len(terms) <= _MOST_FOR_PRODUCTS else ()
        yield "duplicates", _best(index.duplicates), *products
        words = [query.split()[0] for query in queries]
        yield "suggest", _each(index.suggest, words)
        yield "complete", _each(index.complete, [word[:2] for word in words])
        yield "matches", _best(lambda: index.matches(documents)) / len(documents)
        yield "matrix", _best(index.matrix)

    def commands(self):
        def seconds(*arguments, program=(COMMAND,)):
            return _best(lambda: subprocess.run([*program, *arguments], check=True, capture_output=True))

        source, made, query = self.folder / "texts.jsonl", self.folder / "command.db", self.queries[0].lstrip("-")
        rows = ({"id": str(row), "text": text, "label": row % 3} for row, text in enumerate(self.texts))
        source.write_text("\n".join(json.dumps(row, ensure_ascii=False) for row in rows), "utf-8")
        their_start = seconds(self.their_folder, query, program=(sys.executable, "-c", _PEER_SEARCH))
        reading = timed(lambda: [json.loads(line) for line in source.read_text("utf-8").split("\n")])[0]
        building = timed(subprocess.run, [COMMAND, "index", source, "-i", made], check=True, capture_output=True)[0]
        yield "index", building, self.peer, their_start + reading + self.their_build
        yield "search", seconds("search", query, "-i", made), self.peer, their_start
        if len(self.texts) == 10_000 or len(self.texts) >= 100_000:
            for command in (
                ["similar", "0"],
                ["suggest", query.split()[0]],
                ["classify", query, "--label", "label"],
                ["duplicates"],
            ):
                yield (
                    command[0],
                    timed(subprocess.run, [COMMAND, *command, "-i", made], check=True, capture_output=True)[0],
                )

    def requests(self):
        with (
            server(*EMPTY_SERVER) as (empty_port, _),
            server("-m", "textsim", "serve", "-i", self.path, "--port", 0) as (port, _),
        ):
            ours, empty = caller(port), caller(empty_port)
            paths = [f"/api/search?{urlencode({'q': query})}" for query in self.queries]
            for path in paths:
                ours(path)
            route = _each(empty, ["/"] * 100)
            yield "search", _each(ours, paths), f"{self.peer} + an empty route", self.their_seconds + route
            similar = [f"/api/similar?id={row}" for row in range(30)]
            ours(similar[0])
            yield "similar", _each(ours, similar), f"{self.peer} + an empty route", self.their_whole + route
            yield "complete", _each(ours, [f"/api/complete?{urlencode({'q': query[:2]})}" for query in self.queries])


def run(data):
    raced, alone = [], []
    for name, texts, queries, tokenise in [
        ("", _english()[:200], ["warm up"] * 20, _english_words),
        *_collections(data),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            trial = _Trial(Path(folder), texts, queries, tokenise)
            for interface, jobs in (
                ("Library", trial.building),
                ("Library", trial.searching),
                ("Command", trial.commands),
                ("HTTP", trial.requests),
            ):
                for job, ours, *peer in jobs():
                    if name and peer:
                        raced.append((peer[1] / ours, race(f"{interface}: {job}", name, ours, *peer, 2)))
                    elif name:
                        alone.append(Row(f"{interface}: {job}", name, duration(ours)))
    yield from (row for _, row in sorted(raced))
    yield from alone
