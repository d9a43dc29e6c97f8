"""`Index`: documents that can be searched, in one SQLite file or in memory."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.batches import text_batches
from textsim.analysis.checks import check_text
from textsim.arguments import check_choice, check_count, check_number
from textsim.document import Document
from textsim.engine.intake import batched, check_documents, check_id
from textsim.engine.searching import find_hits, find_ids
from textsim.engine.session import Session, check_fields
from textsim.engine.view import Settings
from textsim.errors import InputError, UnknownIdError
from textsim.search.results import Hit, Rankings
from textsim.search.scoring import RANKINGS
from textsim.store import documents as stored
from textsim.store.database import Database
from textsim.vectors.weighting import DEFAULT_B, DEFAULT_K1, check_bm25

if TYPE_CHECKING:
    from scipy import sparse

DEFAULT_BIGRAM_WEIGHT = 0.5


class Index:
    """An index at `path`, which its first write creates, or in memory.

    analyzer: how texts become terms. An existing index remembers its own.
    fields: metadata that BM25 searches beside the text, with weights, such as {"title": 2}. Also remembered.
    k1, b, bigram_weight: BM25's settings, which can differ each time an index is opened.
    timeout: the seconds that a write waits for another writer.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        analyzer: Analyzer | None = None,
        *,
        fields: Mapping[str, float] | None = None,
        k1: float = DEFAULT_K1,
        b: float = DEFAULT_B,
        bigram_weight: float = DEFAULT_BIGRAM_WEIGHT,
        timeout: float = 10.0,
    ) -> None:
        if not isinstance(path, str | os.PathLike | None):
            raise InputError("An Index takes the path of its file, or nothing. Give it documents with add.")
        settings = Settings(*check_bm25(k1, b), check_number(bigram_weight, "bigram_weight", 0, 1000))
        database = Database(None if path is None else Path(path).expanduser(), check_number(timeout, "timeout", 0, 1e6))
        self._session = Session(
            database, _check_analyzer(analyzer), None if fields is None else check_fields(fields), settings
        )
        if (state := self._session.state()) and (analyzer or fields is not None):
            self._session.analyzer_for(state)

    @property
    def path(self) -> Path | None:
        return self._session.database.path

    @property
    def analyzer(self) -> Analyzer:
        state = self._session.state()
        return self._session.analyzer_for(state) if state else self._session.analyzer or Analyzer()

    def add(self, documents: Iterable[Any]) -> list[str]:
        """Add strings, Documents, mappings with "id" and "text", or a data frame: all of them, or on an error none.

        A document replaces one with the same id. Returns the ids.
        """
        batches = batched(check_documents(documents))
        opening = list(islice(batches, 1))  # most bad input is met here, before any file is made
        with self._session.writing() as writer:
            return writer.add(chain(opening, batches))

    def search(self, query: str | Sequence[str], k: int = 10, metric: str = "bm25") -> list[Hit]:
        """The best k documents with a positive score. Equal scores are in the order of their ids."""
        k, measure = check_count(k, "k"), _measure(metric)
        if not isinstance(query, list | tuple):
            check_text(query, "The query")
        with self._session.reading() as current:
            return find_hits(*current, query, k, measure, current[1].everyone) if current else []

    def search_many(self, queries: Iterable[str | Sequence[str]], k: int = 10, metric: str = "bm25") -> Rankings:
        """The ids and scores that `search` gives for each query, on all cores and without fetching any text."""
        k, measure = check_count(k, "k"), _measure(metric)
        with self._session.reading() as current:
            if current:
                return find_ids(*current, queries, k, measure, current[1].everyone)
        count = sum(map(len, text_batches(queries)))
        return Rankings([[] for _ in range(count)], [[] for _ in range(count)])

    def similar(self, id: str, k: int = 10, metric: str = "cosine") -> list[Hit]:
        """The k documents most like a stored one, leaving out the document itself."""
        id, k, measure = check_id(id), check_count(k, "k"), _measure(metric)
        with self._session.reading() as current:
            for document in stored.fetch_ids(current[0], [id]).values() if current else ():
                hits = find_hits(*current, document.text, k + 1, measure, current[1].everyone)
                return [hit for hit in hits if hit.id != id][:k]
        raise _unknown(id)

    def matrix(self, weighting: str = "tfidf", **options: Any) -> "sparse.csr_matrix":
        """The documents as `Vectorizer(weighting=..., **options)` gives them: rows are `ids()`, columns `terms()`."""
        from scipy import sparse

        from textsim.engine.exporting import count_matrix
        from textsim.vectors.vectorizer import Vectorizer

        with self._session.reading() as current:
            counts, terms = count_matrix(*current) if current else (sparse.csr_matrix((0, 0), dtype=int), [])
        return Vectorizer(weighting=weighting, **options).fit_transform_counts(counts, terms)

    def ids(self) -> list[str]:
        """In the order of insertion. A replaced document keeps its place."""
        with self._session.reading() as current:
            return current[1].snapshot.ids_of(current[1].snapshot.in_order()) if current else []

    def terms(self) -> list[str]:
        """The distinct terms of the documents, sorted."""
        from textsim.engine.exporting import live_terms

        with self._session.reading() as current:
            return list(live_terms(*current)) if current else []

    def __len__(self) -> int:
        state = self._session.state()
        return sum(segment.live for segment in state.segments) if state else 0

    def __getitem__(self, id: str) -> Document:
        with self._session.reading() as current:
            for document in stored.fetch_ids(current[0], [check_id(id)]).values() if current else ():
                return document
        raise _unknown(id)

    def __contains__(self, id: object) -> bool:
        with self._session.reading() as current:
            return isinstance(id, str) and current is not None and bool(stored.fetch_ids(current[0], [id]))

    def __iter__(self) -> Iterator[Document]:
        """The documents, in the order of insertion."""
        with self._session.reading() as current:
            if current:
                yield from (document for _, document in stored.scan_documents(current[0]))

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[Any, ...]:
        session, database = self._session, self._session.database
        return (
            database.path and database.path.absolute(),
            database.timeout,
            database.image(),
            session.analyzer,
            session.fields,
            session.settings,
        )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._session = Session(Database(*state[:3]), *state[3:])

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})" if self.path else "Index()"


def _measure(metric: Any) -> int:
    if type(metric) is not str or metric not in RANKINGS:
        check_choice(metric, "metric", RANKINGS)
    return RANKINGS[metric]


def _check_analyzer(analyzer: Any) -> Analyzer | None:
    if not isinstance(analyzer, Analyzer | None):
        raise InputError("analyzer must be a textsim.Analyzer. For a function, use Analyzer(tokenizer=function).")
    return analyzer


def _unknown(id: Any) -> UnknownIdError:
    return UnknownIdError(f"The index has no document with the id {id!r}.")
