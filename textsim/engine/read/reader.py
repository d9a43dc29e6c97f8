"""`Reader`: one commit of an index, for as long as a transaction sees it."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.pipeline import Analysis
from textsim.document import Document, Entry
from textsim.engine.read.columns import Column, Columns
from textsim.engine.read.postings import Bm25, PostingsCache
from textsim.engine.read.term_sets import TermSetCache
from textsim.engine.read.vectors import Encoders
from textsim.errors import UnknownIdError
from textsim.runtime.compiler import Array
from textsim.search.docsets import bit_mask
from textsim.search.explain import Explanation
from textsim.search.ranker import LexicalRanker, Run
from textsim.search.scoring import BM25
from textsim.search.synonyms import SynonymTable, synonym_table
from textsim.search.weights import AnalyzedQueries, analyze_queries
from textsim.store import documents as stored
from textsim.store.schema import State
from textsim.store.snapshot import Directory, DocumentCache, Snapshot
from textsim.where.conditions import Condition

if TYPE_CHECKING:
    from textsim.engine.read.nouns import NounSample
    from textsim.engine.read.passages import PassageCache
    from textsim.engine.read.word_list import Spellings
    from textsim.search.dense import VectorSet

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

_MASKS_KEPT, _CORRECTIONS_KEPT = 128, 100_000


class Settings(NamedTuple):
    """What can differ each time that an index is opened."""

    k1: float
    b: float
    bigram_weight: float
    dense_weight: float | None
    encoders: Encoders


class _Memo(Generic[Key, Value]):
    """Remembers up to so many values, and then starts afresh. Threads may share it."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: dict[Key, Value] = {}

    def get(self, keys: Sequence[Key], work_out: Callable[[list[Key]], Iterable[Value]]) -> list[Value]:
        values = self._values
        if missing := [key for key in keys if key not in values]:
            values.update(zip(missing, work_out(missing), strict=True))
            if len(values) > self._most:
                self._values = {}  # another thread may still be reading the old ones
        return [values[key] for key in keys]


class Commit:
    """What the readers of one commit share. Each part takes from the commit before what still holds."""

    def __init__(
        self, connection: Connection, state: State, analyzer: Analyzer, settings: Settings, earlier: "Commit | None"
    ) -> None:
        self.state, self.analyzer, self.settings, self.fields = state, analyzer, settings, ["text", *state.fields]
        if earlier and earlier.state.channels != state.channels:  # the first title has come
            earlier = None
        self.snapshot: Snapshot = Snapshot(connection, state, state.segments, earlier.snapshot if earlier else None)
        earlier = earlier if self.snapshot.follows else None
        self.with_bigrams = bool(analyzer.bigrams) and settings.bigram_weight > 0
        weights = np.outer([1.0, *state.fields.values()], [1.0, settings.bigram_weight, 1.0]).ravel()
        bm25 = Bm25(settings.k1, settings.b, weights, self.with_bigrams)
        self.postings: PostingsCache = PostingsCache(self.snapshot, bm25, earlier.postings if earlier else None)
        self.columns: Columns = Columns(self.snapshot, earlier.columns if earlier else None)
        self.term_sets: TermSetCache = TermSetCache(self.snapshot, earlier.term_sets if earlier else None)
        self.documents = DocumentCache(self.snapshot)
        self.masks = _Memo[tuple[Condition, ...], Array](_MASKS_KEPT)
        self.corrections = _Memo[str, str | None](_CORRECTIONS_KEPT)
        self.earlier_spellings: Spellings | None = (earlier.spellings or earlier.earlier_spellings) if earlier else None
        self.spellings: Spellings | None = None
        self.synonyms: SynonymTable | None = None
        self.passages: PassageCache | None = None
        self.earlier_passages: PassageCache | None = (earlier.passages or earlier.earlier_passages) if earlier else None
        self.vectors: VectorSet | None = None
        self.noun_sample: NounSample | None = None


class Reader:
    """Every question about one commit goes through this. Documents are named by their numbers in the snapshot.

    Before the first commit it reads an empty index.
    """

    __slots__ = ("_commit", "analyzer", "connection", "fields", "settings", "snapshot", "state")

    def __init__(self, connection: Connection, commit: Commit) -> None:
        self.connection, self._commit = connection, commit
        self.state, self.analyzer, self.settings = commit.state, commit.analyzer, commit.settings
        self.fields, self.snapshot = commit.fields, commit.snapshot

    @property
    def is_written(self) -> bool:
        """False before the first commit."""
        return bool(self.state.revision)

    @property
    def directory(self) -> Directory:
        return self.snapshot.directory(self.connection)

    def ids_of(self, numbers: list[int]) -> list[str]:
        return self.snapshot.ids_of(self.connection, numbers)

    def entries(self, numbers: list[int]) -> list[Entry]:
        """Documents as hits need them."""
        return self._commit.documents.entries(self.connection, numbers)

    def stream(self, numbers: Array) -> Iterator[Document]:
        return stored.stream_rows(self.connection, self.directory.rows[numbers].tolist())

    def fetch(self, ids: Sequence[str]) -> list[Document]:
        """Raises UnknownIdError unless every id is there."""
        try:
            return stored.fetch_documents(self.connection, ids)
        except KeyError as error:
            raise UnknownIdError.of(error.args[0]) from None

    @property
    def columns(self) -> Columns:
        return self._commit.columns

    @property
    def term_sets(self) -> TermSetCache:
        return self._commit.term_sets

    def column(self, field: str) -> Column:
        """A field of the metadata, for all document numbers."""
        return self._commit.columns.column(self.connection, field)

    def value_counts(self, fields: Sequence[str] | None) -> dict[str, list[tuple[object, int]]]:
        """For some fields, or all, the values with their numbers of live documents. A value may be listed again."""
        return self._commit.columns.value_counts(self.connection, fields)

    def passing(self, conditions: tuple[Condition, ...]) -> Array:
        """Whether each document is live and meets the conditions."""
        return self._commit.columns.passing(self.connection, conditions)

    def allowed(self, conditions: tuple[Condition, ...]) -> Array:
        """`passing`, as a bit mask that callers must not change."""
        return self._commit.masks.get([conditions], lambda _: [bit_mask(self.passing(conditions))])[0]

    def analyze_queries(
        self, queries: Sequence[str | Sequence[str]], measure: int, is_typed: bool
    ) -> tuple[Analysis, AnalyzedQueries]:
        """Under BM25, texts that a person typed are weighed by their grammar, if the analyzer knows any."""
        analyzer, analysis = self.analyzer, self.analyzer.analyze(queries)
        is_typed = is_typed and measure == BM25 and analyzer.gives_content_morphs and isinstance(queries[0], str)
        return analysis, analyze_queries(analysis, self.uses_bigrams(measure), is_typed)

    def uses_bigrams(self, measure: int) -> bool:
        return measure == BM25 and self._commit.with_bigrams

    @property
    def postings(self) -> PostingsCache:
        return self._commit.postings

    def runs_with(self, terms: Sequence[str], pairs: Sequence[int], variants: Sequence[int] = ()) -> list[Run]:
        """Postings with at least some morphs, bigrams and variants."""
        return self._commit.postings.runs_with(self.connection, terms, pairs, variants)

    def ranker(self, queries: AnalyzedQueries, measure: int, strict: bool = False) -> LexicalRanker:
        """If `strict`, terms that the index lacks count against a cosine."""
        keys = queries.terms.vocabulary, queries.pairs, queries.variant_keys
        runs = self._commit.postings.runs(self.connection, measure, *keys)
        return LexicalRanker.weigh(runs, queries, measure, self.ids_of, strict)

    def explanation(self, ranker: LexicalRanker, query: int = 0) -> Explanation:
        damping, finds_titles = ranker.runs[0].impacts.damping, self.state.finds_titles
        return Explanation(self.analyzer, self.fields, damping, ranker.analyzed, ranker.queries, query, finds_titles)

    @property
    def passages(self) -> "PassageCache":
        commit = self._commit
        if commit.passages is None:
            from textsim.engine.read.passages import PassageCache  # a search for documents never needs it

            commit.passages = PassageCache(self.snapshot, self.analyzer, commit.earlier_passages)
            commit.earlier_passages = None
        return commit.passages

    def spellings(self) -> "Spellings":
        """The documents' words as they were written."""
        commit = self._commit
        if commit.spellings is None:
            from textsim.engine.read.word_list import Spellings  # most one-shot queries never need it

            commit.spellings = Spellings(
                self.connection, self.state.segments, bool(self.analyzer.fold), commit.earlier_spellings
            )
            commit.earlier_spellings = None
        return commit.spellings

    def noun_sample(self) -> "NounSample":
        """What keywords are measured against."""
        commit = self._commit
        if commit.noun_sample is None:
            from textsim.engine.read.nouns import NounSample  # it loads SciPy

            commit.noun_sample = NounSample(self.analyzer, self.directory.in_order(), self.stream)
        return commit.noun_sample

    def corrections(
        self, words: Sequence[str], work_out: Callable[[list[str]], Iterable[str | None]]
    ) -> list[str | None]:
        """People type the same words again and again, so each one's correction is kept as long as the commit."""
        return self._commit.corrections.get(words, work_out)

    def synonyms(self) -> SynonymTable:
        """The stored synonyms, ready to be found in queries."""
        commit = self._commit
        if commit.synonyms is None:
            commit.synonyms = synonym_table(self.analyzer, self.state.synonyms)
        return commit.synonyms

    def vectors(self) -> "VectorSet":
        """The documents' dense vectors."""
        commit = self._commit
        if commit.vectors is None:
            commit.vectors = self.settings.encoders.vectors(self.connection, self.state, self.snapshot)
        return commit.vectors
