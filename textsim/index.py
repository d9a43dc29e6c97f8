"""`Index`: documents that can be searched, in one SQLite file or in memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.batches import text_batches
from textsim.dedup import defaults
from textsim.engine.holdings import Holdings, check_analyzer, require_rows, unknown_id
from textsim.engine.query.parse import ExpansionOptions
from textsim.engine.query.search import check_request, find_ids, find_similar, search
from textsim.engine.read.reader import Settings
from textsim.engine.read.vectors import Encoders
from textsim.engine.session import Session, check_fields
from textsim.engine.write.batches import batched, check_documents
from textsim.errors import InputError
from textsim.metrics.formulas import MEASURES
from textsim.search.results import Hit, Hits, Rankings
from textsim.search.synonyms import check_synonyms
from textsim.store import documents as stored
from textsim.store.database import Database
from textsim.validation import PathName, check_count, check_id, check_number, check_text
from textsim.vectors.weights import DEFAULT_B, DEFAULT_K1, check_bm25
from textsim.where.conditions import parse_where

if TYPE_CHECKING:
    from scipy import sparse

    from textsim.cluster.kdistance import KDistances
    from textsim.dedup.results import Duplicates
    from textsim.engine.query.classify import Accuracy, Classification
    from textsim.engine.read.matrix import LabelledMatrix
    from textsim.fuzzy.matches import Match

DEFAULT_BIGRAM_WEIGHT = 0.3
LONGEST_QUERY = 1_000_000

Where = Mapping[str, Any] | None


class Index(Holdings):
    """An index at `path`, which its first write creates, or in memory.

    analyzer: how texts become terms. An existing index remembers its own.
    fields: metadata that BM25 searches beside the text, with weights, such as {"title": 2}. Also remembered.
    k1, b, bigram_weight: BM25's settings, which can differ each time an index is opened.
    encoder: gives each document a dense vector; see `embed`. A function must be passed each time the index is opened.
    dense_weight: the vectors' share of a hybrid score. By default it suits the kind of encoder.
    timeout: the seconds that a write waits for another writer.
    """

    def __init__(
        self,
        path: PathName | None = None,
        analyzer: Analyzer | None = None,
        *,
        fields: Mapping[str, float] | None = None,
        k1: float = DEFAULT_K1,
        b: float = DEFAULT_B,
        bigram_weight: float = DEFAULT_BIGRAM_WEIGHT,
        encoder: Any = None,
        dense_weight: float | None = None,
        timeout: float = 10.0,
    ) -> None:
        if not isinstance(path, str | os.PathLike | None):
            raise InputError("An Index takes the path of its file, or nothing. Give it documents with add.")
        settings = Settings(
            *check_bm25(k1, b),
            check_number(bigram_weight, "bigram_weight", 0, 1000),
            None if dense_weight is None else check_number(dense_weight, "dense_weight", 0, 1),
            Encoders(encoder),
        )
        database = Database(None if path is None else Path(path).expanduser(), check_number(timeout, "timeout", 0, 1e6))
        self._session = Session(database, check_analyzer(analyzer), check_fields(fields), settings)
        if (state := self._session.state()) and (analyzer or fields is not None):
            self._session.analyzer_for(state)

    @classmethod
    def temporary(cls, analyzer: Analyzer | None = None, *, fields: Mapping[str, float] | None = None) -> Self:
        """An index for one job on texts too large for memory. It lives in a nameless temporary file.

        The file goes when the index does, or its process. Do not use it across a fork.

        Args:
            analyzer: How texts become terms.
            fields: Metadata that is searched beside the text, with weights.

        Returns:
            An empty index.

        Raises:
            InputError: If an argument is not of its kind.
        """
        index = cls(None, analyzer, fields=fields)
        index._session.database = Database(None, index._session.database.timeout, spills=True)
        return index

    def search(
        self,
        query: str | Sequence[str],
        k: int = 10,
        metric: str = "bm25",
        where: Where = None,
        *,
        offset: int = 0,
        syntax: bool = False,
        fuzzy: bool | None = None,
        synonyms: Mapping[str, Any] | Iterable[Iterable[str]] | None = None,
    ) -> Hits:
        """The best k documents with a positive score, after the first `offset`. Equal scores go in order of id.

        where: for each field of the metadata a value, a list of values, or a range such as {">=": 8}.
        syntax: read +word as required, -word as excluded and "some words" as a phrase.
        fuzzy: by default, a word that occurs nowhere is joined by a near one, as the result's `corrections` say.
            True adds near words for every word, with exact matches first. False adds none.
        synonyms: groups of words or phrases that stand for each other, or a mapping from one to those that it adds.
        """
        request = check_request(k, metric, where, offset)
        if not isinstance(query, list | tuple):
            check_text(query, "The query", LONGEST_QUERY)
        widening = ExpansionOptions(None if fuzzy is None else bool(fuzzy), check_synonyms(synonyms))
        return search(self._session, query, request, syntax, widening)

    def search_many(
        self, queries: Iterable[str | Sequence[str]], k: int = 10, metric: str = "bm25", where: Where = None
    ) -> Rankings:
        """The ids and scores for each query as it stands, on all cores and without fetching any text."""
        request = check_request(k, metric, where)
        with self._session.reading() as current:
            if current:
                return find_ids(*current, queries, request)
        count = sum(map(len, text_batches(queries)))
        return Rankings([[] for _ in range(count)], [[] for _ in range(count)])

    def similar(
        self, id: str, k: int = 10, metric: str = "cosine", where: Where = None, *, offset: int = 0
    ) -> list[Hit]:
        """The k documents most like a stored one, leaving out the document itself."""
        id, request = check_id(id), check_request(k, metric, where, offset)
        with self._session.reading() as current:
            if current and (document := stored.fetch_document(current[0], id)):
                return find_similar(*current, document, request)
        raise unknown_id(id)

    def suggest(self, word: str, limit: int | None = 10, max_distance: int | None = None) -> "list[Match]":
        """The documents' words that may have been meant: `TermLookup.suggest` over them, without their particles."""
        check_text(word, "The word", LONGEST_QUERY)
        with self._session.reading() as current:
            return current[1].spellings(current[0]).suggest(word, limit, max_distance) if current else []

    def complete(self, prefix: str, limit: int | None = 10) -> "list[Match]":
        """The documents' words that begin with these keystrokes or initial consonants, the most frequent first."""
        check_text(prefix, "The prefix", LONGEST_QUERY)
        with self._session.reading() as current:
            return current[1].spellings(current[0]).complete(prefix, limit) if current else []

    def duplicates(
        self,
        threshold: float = defaults.THRESHOLD,
        metric: str = defaults.METRIC,
        drop: defaults.Drop = defaults.DROP,
        within: str | None = None,
        *,
        keep: str = defaults.KEEP,
        min_samples: int = defaults.MIN_SAMPLES,
        where: Where = None,
        prefer: Iterable[str] = (),
        retain: Iterable[str] = (),
        ladder: bool = False,
    ) -> "Duplicates":
        """Group near-duplicates, and say which documents can go. The index is not changed.

        Args:
            threshold: The lowest score that links two documents, from 0.01 to 1. Copies are always linked.
            metric: The measure, over the terms of the main text.
            drop: A document goes if a kept one has the same text and title ("identical"), differs only in layout
                ("copies"), is within the threshold and holds all its sentences ("contained"), or is within the
                threshold ("similar"). Each step includes those before it.
            within: Compare only documents that agree in this field.
            keep: Which to keep: "first", "last", "longest", or "max:FIELD" or "min:FIELD".
            min_samples: The documents, itself included, that one needs near it to start a group.
            where: Look only at the documents that pass this metadata filter.
            prefer: Ids to keep before all others, the first foremost.
            retain: Ids that are never dropped. This changes the fate of no other document.
            ladder: Also count what the steps beyond `drop` would drop, which takes longer.

        Returns:
            The groups, the ids to keep, and a record of each dropped document.

        Raises:
            InputError: If an option is out of range, or names a field that is missing or cannot be ordered.
            UnknownIdError: If `prefer` or `retain` names an id that the index lacks.

        Example:
            >>> index = Index()
            >>> index.add(["멋진 영화", "멋진영화!", "멋진 배우"])
            ['0', '1', '2']
            >>> index.duplicates().keep
            ['0', '2']
        """
        from textsim.dedup.policy import check_policy
        from textsim.dedup.results import Duplicates, Tally
        from textsim.engine.query.duplicates import index_duplicates

        policy = check_policy(threshold, metric, drop, keep, min_samples, prefer, retain, ladder)
        conditions = parse_where(where)
        with self._session.reading() as current:
            require_rows(current[0] if current else None, policy.named_ids)
            if current:
                return index_duplicates(*current, policy, within, conditions)
        return Duplicates([], [], Tally(0, 0, 0), dict.fromkeys(defaults.DROPS[: policy.last_step + 1], 0), {}, [])

    def matches(
        self, documents: Iterable[Any], threshold: float = 0.8, metric: str = "cosine", where: Where = None
    ) -> list[list[Hit]]:
        """For each of some new documents, every stored one within the threshold, best first. Nothing is added."""
        from textsim.dedup.policy import check_threshold
        from textsim.engine.query.duplicates import find_matches

        request, items = check_request(0, metric, where, choices=MEASURES), check_documents(documents)
        threshold = check_threshold(threshold)
        with self._session.reading() as current:
            if current:
                return find_matches(*current, items, threshold, request)
        return [[] for batch in batched(items) for _ in batch]

    def k_distances(
        self,
        k: int = 1,
        metric: str = "cosine",
        where: Where = None,
        *,
        within: str | None = None,
        sample: int | None = 5000,
    ) -> "KDistances":
        """The distance from each document of a sample to its k-th nearest other one.

        With `within`, only documents that agree in that field are neighbours. The graph's `points` are ids.
        """
        from textsim.engine.query.duplicates import index_k_distances

        request = check_request(check_count(k, "k", 1), metric, where, choices=MEASURES)
        with self._session.reading() as current:
            return index_k_distances(current, request, within, sample)

    def classify(
        self,
        text: str,
        label: str = "label",
        k: int = 15,
        metric: str = "bm25",
        where: Where = None,
        *,
        vote: str = "weighted",
    ) -> "Classification":
        """The vote of the k nearest documents that have the field `label`. A tie goes to the nearest one's label."""
        from textsim.engine.query.classify import classify_text

        request = check_request(check_count(k, "k", 1), metric, where)
        return classify_text(self._session, check_text(text, "The text", LONGEST_QUERY), label, request, vote)

    def classification_accuracy(
        self,
        label: str = "label",
        k: int = 15,
        metric: str = "bm25",
        where: Where = None,
        *,
        vote: str = "weighted",
        sample: int | None = 5000,
    ) -> "Accuracy":
        """How often `classify` finds the label of a sampled document from all the others."""
        from textsim.engine.query.classify import held_out_accuracy

        return held_out_accuracy(
            self._session, label, check_request(check_count(k, "k", 1), metric, where), vote, sample
        )

    def embed(self, encoder: Any) -> None:
        """Store a vector for each document, now and whenever one is added, for the metrics "dense" and "hybrid".

        encoder: an `LSA`, which is fitted on the documents if it is not fitted yet; `WordVectors`; or a function, or
            an object with `encode`, from a list of texts to their vectors. The first two are stored, frozen, in the
            index. None removes the vectors.
        """
        self._session.embed(encoder)

    def matrix(self, weighting: str = "tfidf", **options: Any) -> "sparse.csr_matrix":
        """The documents as `Vectorizer(weighting=..., **options)` gives them, in the order of insertion."""
        from textsim.engine.read.matrix import export_matrix

        with self._session.reading() as current:
            return export_matrix(current, False, options | {"weighting": weighting}).matrix

    def labelled_matrix(self, weighting: str = "tfidf", **options: Any) -> "LabelledMatrix":
        """`matrix`, with the id of each row and the term of each column."""
        from textsim.engine.read.matrix import export_matrix

        with self._session.reading() as current:
            return export_matrix(current, True, options | {"weighting": weighting})

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})" if self.path else "Index()"
