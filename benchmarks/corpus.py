"""A corpus with the files and indexes that its jobs share. Each is made when a job first needs it."""

import contextlib
import itertools
import json
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

import textsim

_LABELS = 3


class Corpus(contextlib.ExitStack):
    """Document n has the id "n" and a field `label`. Closing the corpus removes its files."""

    def __init__(self, data, name, size=None):
        super().__init__()
        self.data, self.name, self.texts = data, name, data.texts(name)[:size]
        self.labels = [row % _LABELS for row in range(len(self.texts))]
        self.queries = list(dict.fromkeys(data.query_texts(name)))
        self.warm_up = [text[:50] for text in self.texts[-100:]]  # queries that are never timed
        self._folder, self._names = Path(self.enter_context(tempfile.TemporaryDirectory())), itertools.count()
        self._shared = {}

    def shared(self, make):
        """`make(corpus)`, which is called once."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]

    def new_path(self, suffix=""):
        return self._folder / f"{next(self._names)}{suffix}"

    def copy(self, path):
        return (shutil.copytree if path.is_dir() else shutil.copy)(path, self.new_path(path.suffix))

    @cached_property
    def source(self):
        """The documents as a JSON Lines file."""
        path = self.new_path(".jsonl")
        with path.open("w", encoding="utf-8") as lines:
            for row, (text, label) in enumerate(zip(self.texts, self.labels, strict=True)):
                print(json.dumps({"id": str(row), "text": text, "label": label}, ensure_ascii=False), file=lines)
        return path

    @cached_property
    def path(self):
        """Their index. A job that changes it takes a copy."""
        with textsim.Index(self.new_path(".db")) as index:
            index.sync(self.source)
            return index.path

    def settle(self, search):
        """Bring an index to its steady speed: it loads words, postings and documents only once it is used enough."""
        search("없는낱말쀍 ㅈㅂ")
        search(" ".join(self.warm_up))
        for k in (1000, 10):
            for query in self.warm_up:
                search(query, k)
