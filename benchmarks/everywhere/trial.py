"""One collection, with what its jobs share on both sides. Each thing is made when a job first needs it."""

import contextlib
import itertools
import json
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

import textsim
from benchmarks import peers
from benchmarks.everywhere.timing import Inputs, best
from benchmarks.rivals.engine import Engine, tokenisers

_WARM_UP_QUERIES, _WARM_UP_ROWS = 60, 20
_WORTH_PROCESSES = 200_000  # characters
_LABELS = 3


class Trial(contextlib.ExitStack):
    """Document n has the id "n" and a label. A property named for work gives its seconds and its result."""

    def __init__(self, collection):
        super().__init__()
        _, self.texts, self.queries, self.is_korean = collection
        self.quickest, self.tokenise = tokenisers(self.is_korean)
        self.labels = [row % _LABELS for row in range(len(self.texts))]
        self.is_large = len(self.texts) > 10_000  # for work that is quadratic, or as slow
        self._folder, self._names = Path(self.enter_context(tempfile.TemporaryDirectory())), itertools.count()
        self.warm_up, self._unasked = self.queries[:_WARM_UP_QUERIES], self.queries[_WARM_UP_QUERIES:]
        self._shared = {}

    def shared(self, make):
        """`make(trial)`, which is called once."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]

    def new_path(self, suffix=""):
        return self._folder / f"{next(self._names)}{suffix}"

    def copy(self, path):
        return (shutil.copytree if path.is_dir() else shutil.copy)(path, self.new_path(path.suffix))

    def new_queries(self, count):
        """To be timed are queries that no job has asked."""
        timed, self._unasked = self._unasked[:count], self._unasked[count:]
        assert len(timed) == count, "the jobs ask for more queries than there are"
        return Inputs(self.warm_up, timed)

    def rows(self, first, count):
        """Even the smallest collection has 80 beside those that warm up."""
        return Inputs(list(range(len(self.texts)))[-_WARM_UP_ROWS:], list(range(first, first + count)))

    def documents(self, first, count):
        return self.rows(first, count).map(self.texts.__getitem__)

    @cached_property
    def source(self):
        path = self.new_path(".jsonl")
        with path.open("w", encoding="utf-8") as lines:
            for row, (text, label) in enumerate(zip(self.texts, self.labels, strict=True)):
                print(json.dumps({"id": str(row), "text": text, "label": label}, ensure_ascii=False), file=lines)
        return path

    @cached_property
    def syncing(self):
        def sync(source=self.source):
            with textsim.Index(self.new_path(".db")) as index:
                index.sync(source)
                return index.path

        return best(sync)

    @property
    def path(self):
        return self.syncing[1]

    @cached_property
    def index(self):
        return self.settled(self.enter_context(textsim.Index(self.path)))

    def settled(self, index):
        """An index loads its word list, postings and documents only once it has been used enough."""
        index.suggest("ㅈㅂ")
        index.search(" ".join(self.texts[-300:]), fuzzy=False)  # so many terms have a kernel of their own
        for query in self.warm_up:
            index.search(query, 1000)
        return index

    @cached_property
    def frequencies(self):
        return {match.term: match.frequency for match in self.index.complete("", None)}

    @cached_property
    def matrix(self):
        return self.index.matrix(sublinear_tf=True)

    def _tokenising(self, tokenise):
        if sum(map(len, self.texts)) > _WORTH_PROCESSES:
            return best(lambda: list(peers.on_all_cores(tokenise, self.texts)))
        return best(lambda: list(map(tokenise, self.texts)))

    @cached_property
    def their_quickest_tokenising(self):
        return self._tokenising(self.quickest) if self.is_korean else self.their_tokenising

    @cached_property
    def their_tokenising(self):
        return self._tokenising(self.tokenise)

    @cached_property
    def their_terms(self):
        return [terms.split() for terms in self.their_tokenising[1]]

    @cached_property
    def their_reading(self):
        source = self.source
        return best(lambda: len(json.loads(f"[{source.read_text('utf-8')[:-1].replace(chr(10), ',')}]")))[0]

    @cached_property
    def their_building(self):
        seconds, terms = self.their_quickest_tokenising
        return seconds + best(lambda: peers.tantivy_index(self.new_path(), self.texts, terms))[0]

    @cached_property
    def their_path(self):
        peers.tantivy_index(path := self.new_path(), self.texts, self.their_tokenising[1], self.labels)
        return path

    @cached_property
    def engine(self):
        return Engine(self.their_path, self.tokenise)

    @cached_property
    def their_counts(self):
        """The matrix, and the column of each term."""
        counter = CountVectorizer(analyzer=list, dtype=np.float32)
        return counter.fit_transform(self.their_terms), counter.vocabulary_

    @cached_property
    def their_weights(self):
        """The matrix by document and by term, and each term's idf."""
        weigher = TfidfTransformer(sublinear_tf=True)
        rows = weigher.fit_transform(self.their_counts[0])
        return rows, rows.T.tocsr(), weigher.idf_
