"""`Index`: documents that can be searched, in one SQLite file or in memory."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from textsim.analysis.analyzer import Analyzer
from textsim.choices import (
    PASSAGE_METRICS,
    SIMILARITIES,
    Drop,
    MatchMode,
    Metric,
    PassageMetric,
    Similarity,
    Vote,
    Weighting,
)
from textsim.dedup import defaults
from textsim.document import Document, Documents, Source
from textsim.engine.query.collect import check_collecting
from textsim.engine.query.parse import ExpansionOptions
from textsim.engine.query.search import check_request, find_similar, search, search_many
from textsim.engine.read.reader import Settings
from textsim.engine.read.vectors import Encoders, model_of
from textsim.engine.session import Session, check_fields
from textsim.engine.write.batches import check_documents, row_parts, whole_batches
from textsim.errors import InputError, UnknownIdError
from textsim.search.results import Hit, Hits, Passages, Rankings
from textsim.search.synonyms import GivenSynonyms, Synonyms, check_synonyms
from textsim.search.topk import compile_ahead
from textsim.store.database import Database
from textsim.store.documents import find_rows, require_rows
from textsim.store.schema import State
from textsim.store.sources import known_files, only_source
from textsim.validation import PathName, check_collection, check_count, check_id, check_number, check_text
from textsim.vectors.weights import DEFAULT_B, DEFAULT_K1, check_bm25
from textsim.where.conditions import parse_where

if TYPE_CHECKING:
    from scipy import sparse

    from textsim.cluster.kdistance import KDistances
    from textsim.dedup.results import Duplicates, MatchHit
    from textsim.dense.encoder import EncoderLike
    from textsim.engine.query.classify import Accuracy, Classification
    from textsim.engine.query.facets import Facet
    from textsim.engine.query.keywords import Keyword
    from textsim.engine.read.matrix import LabelledMatrix
    from textsim.engine.sync.run import SyncReport
    from textsim.fuzzy.matches import Match
    from textsim.where.values import Scalar

DEFAULT_BIGRAM_WEIGHT = 0.4
LONGEST_QUERY = 1_000_000

Where = Mapping[str, object] | None


class Index:
    """Documents that can be searched, deduplicated and classified by.

    Each change is one transaction, and each call sees the latest commit, also of another process. Threads may share an
    index. Any method raises `StorageError` if the file cannot be read or written, and `InputError` for a bad argument.

    Args:
        path: The index's file, which the first write creates. None keeps it in memory.
        analyzer: How texts become terms. An existing index remembers its own.
        fields: Metadata that BM25 searches beside the text, with weights, such as {"tags": 2}. Also remembered.
            By default a new index searches `title` or `제목` at weight 2, and with {} only the text.
        k1: How slowly repeats of a term stop adding to a BM25 score.
        b: How much a document's length counts against it, from 0 to 1.
        bigram_weight: The weight of syllable pairs beside morphs. With 0, the ranking is plain BM25.
        encoder: Gives the documents dense vectors; see `embed`. Pass a function each time the index is opened.
        dense_weight: The vectors' share of a hybrid score. By default it suits the kind of encoder.
        timeout: The seconds that a write waits for another writer.

    Raises:
        InputError: If `analyzer` or `fields` differ from those that the index was built with.

    Example:
        >>> index = Index()
        >>> index.add(["택배가 아직 안 왔어요", "어제 떡볶이를 먹었어요"])
        ['0', '1']
        >>> index.search("먹다")[0].text
        '어제 떡볶이를 먹었어요'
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
        encoder: "EncoderLike | None" = None,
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
        self._session = Session(database, _check_analyzer(analyzer), check_fields(fields), settings)
        compile_ahead()
        state = self._session.state()
        if state and (analyzer or fields is not None):
            self._session.analyzer_for(state)

    @classmethod
    def temporary(cls, analyzer: Analyzer | None = None, *, fields: Mapping[str, float] | None = None) -> Self:
        """An index for one job on texts too large for memory. It lives in a nameless temporary file.

        The file goes when the index does, or its process. Do not use it across a fork.

        Args:
            analyzer: How texts become terms.
            fields: Metadata that is searched beside the text, with weights. By default the title.

        Returns:
            An empty index.

        Raises:
            InputError: If an argument is not of its kind.
        """
        index = cls(None, analyzer, fields=fields)
        index._session.database = Database(None, index._session.database.timeout, spills=True)
        return index

    @property
    def path(self) -> Path | None:
        """The index's file, or None if it has none."""
        return self._session.database.path

    @property
    def analyzer(self) -> Analyzer:
        """The analyzer that makes this index's terms."""
        state = self._session.state()
        return self._session.analyzer_for(state) if state else self._session.analyzer or Analyzer()

    # Changing documents

    def add(self, documents: Documents) -> list[str]:
        """Add documents: all of them or, on an error, none. One replaces a stored document with the same id.

        Args:
            documents: Strings, `Document`s, mappings with "text" and perhaps "id" (other keys are metadata), or a
                pandas or Polars data frame. Those without an id are numbered.

        Returns:
            The ids, in the order given.

        Raises:
            InputError: If a document has no text, or an id is given twice.

        Example:
            >>> Index().add(["첫 글", {"id": "a7", "text": "둘째 글", "rating": 9}])
            ['0', 'a7']
        """
        batches, ids = whole_batches(row_parts(check_documents(documents)), self._session.batch_share), list[str]()
        opening = list(islice(batches, 1))  # most bad input is met here, before any file is made
        with self._session.writing() as writer:
            writer.add(chain(opening, batches), ids.extend)
        self._embed_new(writer.state, writer.changed_rows()[0])
        return ids

    def delete(self, ids: Iterable[str]) -> int:
        """Delete documents, and erase them from the file.

        Args:
            ids: The documents to delete.

        Returns:
            How many were deleted.

        Raises:
            UnknownIdError: If any id is unknown. Nothing is deleted then.

        Example:
            >>> index = Index()
            >>> index.delete(index.add(["첫 글", "둘째 글"]))
            2
        """
        check_collection(ids, "ids")
        wanted = list(dict.fromkeys(map(check_id, ids)))
        if wanted:
            if not self.exists():
                raise UnknownIdError.of(wanted[0])
            with self._session.writing() as writer:
                writer.delete(require_rows(writer.connection, wanted))
        return len(wanted)

    def sync(
        self,
        paths: PathName | Iterable[PathName],
        *,
        prune: bool = False,
        prune_empty: bool = False,
        exclude: str | Iterable[str] = (),
        progress: Callable[[int, int, int], object] | None = None,
        embed: bool = True,
        **options: Any,
    ) -> "SyncReport":
        """Index files and folders in one change: add what is new, replace what changed, and skip the rest.

        Args:
            paths: Files and folders.
            prune: Delete the documents of files that are gone from the given folders.
            prune_empty: Prune also a folder with no files left, which may be a drive that is not mounted.
            exclude: Glob patterns of files and folders to leave out.
            progress: Called with the documents read, the files finished and the files in all.
            embed: In a semantic index, go on to encode the new passages. False leaves that to a call of `embed`.
            **options: Those of `textsim.read`. They are remembered for each file and folder: one that is left out stays
                as it was, and "" clears it.

        Returns:
            What happened to each file. A bad file keeps its old documents, and is named in `errors`.

        Raises:
            InputError: If a path does not exist, or `prune` meets a given folder with no files left.
        """
        from textsim.engine.sync.run import sync_files

        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        report = sync_files(self._session, listed, options, exclude, prune, prune_empty, progress)
        if embed:
            self._embed_new(self._session.state())
        return report

    def _embed_new(self, state: State | None, first_row: int = 0) -> None:
        """In a semantic index, encode the passages that a committed change has added."""
        if state and model_of(state):
            from textsim.engine.embedding import embed_after_change

            embed_after_change(self._session, first_row)

    def embed(
        self,
        encoder: "EncoderLike | PathName | None",
        *,
        progress: Callable[[int, int], object] | None = None,
        download: bool = True,
    ) -> None:
        """Store vectors for the documents, now and whenever one is added, for the metrics "dense" and "hybrid".

        A named model, or an encoder of your own, gives each passage a vector. That work is saved every few seconds,
        and the same call goes on where it was interrupted.

        Args:
            encoder: The name or the folder of a sentence-transformers model, which the index remembers; a function, or
                an `Encoder`, from a list of texts to their vectors; `WordVectors`; or an `LSA`, which is fitted on the
                documents if it is not fitted yet. The last two are stored in the index. None removes the vectors.
            progress: Called with the passages that are done, and those to do in all.
            download: Whether a named model that is not on this machine may be fetched from Hugging Face.

        Raises:
            InputError: If the model cannot be had, or the encoder does not give a row of finite numbers for each text.

        Example:
            >>> index = Index()
            >>> _ = index.add(["짧다", "조금 더 긴 글"])
            >>> index.embed(lambda texts: [[1, len(text)] for text in texts])
            >>> index.search("길다", metric="dense")[0].id
            '0'
        """
        from textsim.engine.embedding import embed

        embed(self._session, encoder, progress, download)

    def set_synonyms(self, synonyms: GivenSynonyms) -> None:
        """Store synonyms for every `search` and `search_many`, in place of those stored before. No rebuild is needed.

        Args:
            synonyms: Groups of words or phrases that stand for each other, or a mapping from one to those that it adds.
                None, or an empty list, removes them.

        Raises:
            InputError: If a group is one string, or a synonym is not a string.

        Example:
            >>> index = Index()
            >>> _ = index.add(["강아지와 산책했다"])
            >>> index.set_synonyms([["개", "강아지"]])
            >>> index.search("개")[0].text
            '강아지와 산책했다'
        """
        checked = check_synonyms(synonyms)
        with self._session.writing() as writer:
            writer.state.set_synonyms(checked)

    def synonyms(self) -> Synonyms:
        """Return the stored synonyms as `set_synonyms` takes them: a list of groups, or a mapping."""
        state = self._session.state()
        return state.synonyms if state else []

    # Searching

    def search(
        self,
        query: str | Sequence[str],
        k: int = 10,
        metric: Metric = "bm25",
        where: Where = None,
        *,
        offset: int = 0,
        syntax: bool = False,
        fuzzy: bool | None = None,
        synonyms: GivenSynonyms = None,
        match: MatchMode | None = None,
        sort: str | Iterable[str] | None = None,
        facets: Iterable[str] | None = None,
        collapse: bool = False,
    ) -> Hits:
        """Find the documents that best match a query.

        Args:
            query: A text, or a list of ready-made terms.
            k: The most hits to return.
            metric: The ranking. "dense" and "hybrid" need `embed`.
            where: A metadata filter: for each field a value, a list of values, or a range such as {">=": 8}.
            offset: The hits to skip, for paging.
            syntax: Read +word, -word, "a phrase", AND, OR, NOT, brackets, field:word and prefix* as clauses.
            fuzzy: By default, a misspelt word that occurs nowhere is joined by a near one, as the result's
                `corrections` say. A real, required or quoted word only gets a suggestion, in `did_you_mean`.
                True adds near words for every word, with exact matches first. False adds none.
            synonyms: Synonyms for this search, beside the stored ones. They take the form that `set_synonyms` does.
            match: Whether a hit needs "any" of the query's content words, as by default, or "all", as with `sort`.
            sort: A field to order the hits by, such as "date", or "-date" for the greatest first; or several.
            facets: Fields whose values are counted over all the matches.
            collapse: Give one hit for documents that are near-duplicates. Its `collapsed` names the others.

        Returns:
            The hits, the best first, with their `total` and `facets`. Equal scores go in order of id.

        Raises:
            InputError: If the query is too long, or a field cannot be compared with its filter, or be sorted.

        Example:
            >>> index = Index()
            >>> _ = index.add([{"text": "배송이 빠르다", "rating": 9}, {"text": "배송이 느리다", "rating": 2}])
            >>> [hit.text for hit in index.search("배송", where={"rating": {">=": 8}})]
            ['배송이 빠르다']
        """
        request = check_request(k, metric, where, offset)
        options = _check_query(query, fuzzy, synonyms)
        return search(self._session, query, request, syntax, options, check_collecting(match, sort, facets, collapse))

    def passages(
        self,
        query: str | Sequence[str],
        k: int = 5,
        metric: PassageMetric = "bm25",
        where: Where = None,
        *,
        offset: int = 0,
        syntax: bool = False,
        fuzzy: bool | None = None,
        synonyms: GivenSynonyms = None,
    ) -> Passages:
        """Find the passages, of up to 500 characters, that best answer a query. A document may give several.

        Args:
            query: A text, or a list of ready-made terms.
            k: The most passages to return.
            metric: "bm25" or, after `embed`, "dense" or "hybrid".
            where: A metadata filter for the documents, as for `search`.
            offset: The passages to skip, for paging.
            syntax: As for `search`. What is required or excluded is looked for in the whole document.
            fuzzy: Whether near words are added, as for `search`.
            synonyms: Synonyms for this call, as for `search`.

        Returns:
            Passages with positive scores, the best first. Equal scores go in order of id, and then of offset.

        Raises:
            InputError: If the query is too long, a filter cannot be compared with its field, or the metric needs
                vectors that the index lacks.

        Example:
            >>> index = Index()
            >>> _ = index.add(["열쇠는 관리실에서 받는다. " * 33 + "\\n보증금은 이사하는 날 돌려준다."])
            >>> [(each.id, each.start, each.text) for each in index.passages("보증금은 언제")]
            [('0', 496, '보증금은 이사하는 날 돌려준다.')]
        """
        from textsim.engine.query.passages import find_passages

        request = check_request(k, metric, where, offset, choices=PASSAGE_METRICS)
        options = _check_query(query, fuzzy, synonyms)
        with self._session.reading() as reader:
            return find_passages(reader, query, request, syntax, options)

    def default_metric(self) -> Literal["bm25", "hybrid"]:
        """Say how the commands and the page rank unless they are told.

        Returns:
            "hybrid" if the index is semantic, that is, if `embed` was given a model's name. Otherwise "bm25", as also,
            with a warning, if that model cannot be loaded.
        """
        with self._session.reading() as reader:
            if not model_of(reader.state):
                return "bm25"
            from textsim.engine.query.meaning import default_metric

            return default_metric(reader)

    def search_many(
        self, queries: Iterable[str | Sequence[str]], k: int = 10, metric: Metric = "bm25", where: Where = None
    ) -> Rankings:
        """Rank for many queries, on all cores. Stored synonyms apply. No text is fetched, and no spelling is corrected.

        Args:
            queries: Texts, or lists of ready-made terms.
            k: The most hits for each query.
            metric: The ranking, as for `search`.
            where: A metadata filter, as for `search`.

        Returns:
            A row of ids and a row of scores for each query.

        Example:
            >>> index = Index()
            >>> _ = index.add(["사과 한 상자", "배 두 상자"])
            >>> index.search_many(["사과", "포도"]).ids
            [['0'], []]
        """
        request = check_request(k, metric, where)
        with self._session.reading() as reader:
            return search_many(reader, queries, request)

    def similar(
        self, id: str, k: int = 10, metric: Metric = "cosine", where: Where = None, *, offset: int = 0
    ) -> list[Hit]:
        """Find the documents most like a stored one.

        Args:
            id: The stored document.
            k: The most hits to return.
            metric: The ranking, as for `search`.
            where: A metadata filter, as for `search`.
            offset: The hits to skip.

        Returns:
            Hits, the best first, without the document itself.

        Raises:
            UnknownIdError: If the id is unknown.

        Example:
            >>> index = Index()
            >>> _ = index.add(["사과 한 상자", "배 두 상자", "겨울 바다"])
            >>> [hit.id for hit in index.similar("0")]
            ['1']
        """
        id, request = check_id(id), check_request(k, metric, where, offset)
        with self._session.reading() as reader:
            return find_similar(reader, reader.fetch([id])[0], request)

    def suggest(self, word: str, limit: int | None = 10, max_distance: int | None = None) -> "list[Match]":
        """Find the documents' words that a typed word may have been meant for. They come without their particles.

        Args:
            word: As it was typed.
            limit: The most words to return, or None for all.
            max_distance: The most edits, counted in jamo. By default it suits the word's length.

        Returns:
            The words with their distances and frequencies, the likeliest first.

        Example:
            >>> index = Index()
            >>> _ = index.add(["떡볶이를 먹었다"])
            >>> index.suggest("떡복이")[0].term
            '떡볶이'
        """
        check_text(word, "The word", LONGEST_QUERY)
        with self._session.reading() as reader:
            return reader.spellings().suggest(word, limit, max_distance)

    def complete(self, prefix: str, limit: int | None = 10) -> "list[Match]":
        """Find the documents' words that begin with some keystrokes or initial consonants.

        Args:
            prefix: What has been typed so far. Its last syllable may be unfinished.
            limit: The most words to return, or None for all.

        Returns:
            The words, the most frequent first.

        Example:
            >>> index = Index()
            >>> _ = index.add(["고구마를 구웠다"])
            >>> index.complete("고굼")[0].term
            '고구마'
        """
        check_text(prefix, "The prefix", LONGEST_QUERY)
        with self._session.reading() as reader:
            return reader.spellings().complete(prefix, limit)

    def facets(self, limit: int = 20, *, fields: Iterable[str] | None = None) -> "dict[str, Facet]":
        """Count the values of the metadata.

        Args:
            limit: The most values to list for a field.
            fields: The fields to count. By default all, in order of name.

        Returns:
            For each field its kind, its number of distinct values, and the most frequent of them. Each item of a list
            counts as a value. Missing and empty values are left out, and so is a field that has no others.

        Raises:
            InputError: If `fields` is not a list of strings.

        Example:
            >>> index = Index()
            >>> _ = index.add([{"text": "좋다", "label": "긍정"}, {"text": "최고", "label": "긍정"}])
            >>> index.facets(fields=["label"])["label"].values
            [('긍정', 2)]
        """
        from textsim.engine.query.facets import find_facets

        limit = check_count(limit, "limit")
        if fields is not None:
            check_collection(fields, "fields")
            fields = list(dict.fromkeys(check_text(field, "The name of a field") for field in fields))
        with self._session.reading() as reader:
            return find_facets(reader, limit, fields)

    def keywords(self, ids: Iterable[str] | None = None, k: int = 10, *, where: Where = None) -> "list[Keyword]":
        """Find the nouns and compounds that set some documents apart from the rest.

        Args:
            ids: Those documents. By default all, for which the keywords are frequent but not everywhere.
            k: The most keywords.
            where: Chooses documents by their metadata, as in `search`.

        Returns:
            (term, score) pairs, the best first.

        Raises:
            UnknownIdError: If an id is not in the index.

        Example:
            >>> index = Index()
            >>> _ = index.add(["인공지능 등 정책을 발표했다", "주택 정책을 발표했다"])
            >>> [term for term, score in index.keywords(["0"])]
            ['인공지능']
        """
        from textsim.engine.query.keywords import find_keywords

        k, conditions = check_count(k, "k"), parse_where(where)
        if ids is not None:
            check_collection(ids, "ids")
            ids = list(dict.fromkeys(map(check_id, ids)))
        with self._session.reading() as reader:
            return find_keywords(reader, ids, conditions, k)

    def keywords_by(self, field: str, k: int = 10, *, where: Where = None) -> "dict[Scalar, list[Keyword]]":
        """Find `keywords` for each value of a field, such as a topic or a cluster's label.

        Args:
            field: A field of the metadata, or one such as "source.folder". Each item of a list counts as a value.
            k: The most keywords for a value.
            where: Describe only the documents that pass this filter. The rest is still that of the whole index.

        Returns:
            Each value's (term, score) pairs. The value with the most documents comes first.

        Raises:
            InputError: If no document has the field.

        Example:
            >>> index = Index()
            >>> _ = index.add([{"text": "기준금리 소식", "면": "경제"}, {"text": "프로야구 소식", "면": "체육"}])
            >>> {value: found[0].term for value, found in index.keywords_by("면").items()}
            {'경제': '기준금리', '체육': '프로야구'}
        """
        from textsim.engine.query.keywords import find_keywords_by

        field, k, conditions = check_text(field, "The name of a field"), check_count(k, "k"), parse_where(where)
        with self._session.reading() as reader:
            return find_keywords_by(reader, field, conditions, k)

    # Duplicates

    def duplicates(
        self,
        threshold: float = defaults.THRESHOLD,
        metric: Similarity = defaults.METRIC,
        drop: Drop = defaults.DROP,
        within: str | None = None,
        *,
        keep: str = defaults.KEEP,
        min_samples: int = defaults.MIN_SAMPLES,
        where: Where = None,
        prefer: Iterable[str] = (),
        retain: Iterable[str] = (),
        ladder: bool = False,
        against: "Index | Documents | None" = None,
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
            against: Another index, or whatever `add` takes. A document is then compared only with those, and goes only
                for one of them. `where` does not apply to them, and `keep`, `prefer` and `min_samples` are refused.

        Returns:
            The groups, the ids to keep, and a record of each dropped document.

        Raises:
            InputError: If an option is out of range, or names a field that is missing or cannot be ordered.
            UnknownIdError: If `prefer` or `retain` names an id that the index lacks.
            StorageError: If `against` is an `Index` whose file is not there.

        Example:
            >>> index = Index()
            >>> index.add(["멋진 영화", "멋진영화!", "멋진 배우"])
            ['0', '1', '2']
            >>> index.duplicates().keep
            ['0', '2']
        """
        from textsim.dedup.policy import check_against_policy, check_policy
        from textsim.engine.query.duplicates import duplicates_against, index_duplicates

        policy = check_policy(threshold, metric, drop, keep, min_samples, prefer, retain, ladder)
        conditions = parse_where(where)
        if against is not None:
            check_against_policy(policy)
            return duplicates_against(self._session, self._as_sources(against)._session, policy, within, conditions)
        with self._session.reading() as reader:
            require_rows(reader.connection, policy.named_ids)
            return index_duplicates(reader, policy, within, conditions)

    def _as_sources(self, documents: "Index | Documents") -> "Index":
        """An index of these documents that has the same terms as this one."""
        analyzer = dataclasses.replace(self.analyzer, bigrams=False)
        if isinstance(documents, Index):
            documents._session.require_index()  # a misspelt path must not pass for an all-clear
            if documents._session.database.is_same(self._session.database):
                raise InputError("against is this very index, so every document would match itself. Leave it out.")
            if dataclasses.replace(documents.analyzer, bigrams=False) == analyzer:
                return documents
        sources = Index.temporary(analyzer, fields={})
        sources.add(documents)
        return sources

    def matches(
        self, documents: Documents, threshold: float = 0.8, metric: Similarity = "cosine", where: Where = None
    ) -> "list[list[MatchHit]]":
        """Check new documents against the stored ones. Nothing is added.

        Args:
            documents: Whatever `add` takes.
            threshold: The lowest score of a match, from 0.01 to 1. Terms that the index lacks count against it.
            metric: The measure, over the terms of the main text.
            where: A metadata filter for the stored documents.

        Returns:
            For each new document, every stored one within the threshold, the best first. A hit's `kind` says whether
            the new document is "identical" to it, a "copy", "contained" in it, or merely "similar".

        Example:
            >>> index = Index()
            >>> _ = index.add(["택배가 늦게 왔어요"])
            >>> [len(hits) for hits in index.matches(["택배 늦게 왔다", "김치가 맵다"])]
            [1, 0]
        """
        from textsim.dedup.policy import check_threshold
        from textsim.engine.query.duplicates import find_matches

        request, items = check_request(0, metric, where, choices=SIMILARITIES), check_documents(documents)
        threshold = check_threshold(threshold)
        with self._session.reading() as reader:
            return find_matches(reader, items, threshold, request)

    def k_distances(
        self,
        k: int = 1,
        metric: Similarity = "cosine",
        where: Where = None,
        *,
        within: str | None = None,
        sample: int | None = 5000,
    ) -> "KDistances":
        """Measure how far documents are from their k-th nearest other one, to help choose a threshold.

        Args:
            k: Which neighbour to measure to.
            metric: The measure. A distance is 1 - score.
            where: Look only at the documents that pass this metadata filter.
            within: Only documents that agree in this field are neighbours.
            sample: The most documents to measure from, or None for all.

        Returns:
            The distances in falling order. The graph's `points` and `neighbours` are ids.

        Raises:
            InputError: If no document has the field `within`.
        """
        from textsim.engine.query.duplicates import index_k_distances

        request = check_request(check_count(k, "k", 1), metric, where, choices=SIMILARITIES)
        with self._session.reading() as reader:
            return index_k_distances(reader, request, within, sample)

    # Learning from the documents

    def classify(
        self,
        text: str,
        label: str = "label",
        k: int = 15,
        metric: Metric = "bm25",
        where: Where = None,
        *,
        vote: Vote = "weighted",
    ) -> "Classification":
        """Label a text by the vote of its nearest labelled documents. A tie goes to the nearest one's label.

        Args:
            text: The text to label.
            label: The field that holds the labels.
            k: How many documents vote.
            metric: The ranking that finds them.
            where: A metadata filter for them.
            vote: Whether a nearer document has more say, or each the same.

        Returns:
            The label, each label's share of the vote, and the documents that voted.

        Raises:
            InputError: If no document has a label.

        Example:
            >>> index = Index()
            >>> _ = index.add([{"text": "금리가 올랐다", "label": "경제"}, {"text": "골을 넣었다", "label": "축구"}])
            >>> index.classify("금리 전망").label
            '경제'
        """
        from textsim.engine.query.classify import classify_text

        request = check_request(check_count(k, "k", 1), metric, where)
        return classify_text(self._session, check_text(text, "The text", LONGEST_QUERY), label, request, vote)

    def classification_accuracy(
        self,
        label: str = "label",
        k: int = 15,
        metric: Metric = "bm25",
        where: Where = None,
        *,
        vote: Vote = "weighted",
        sample: int | None = 5000,
    ) -> "Accuracy":
        """Measure how often `classify` finds a stored document's label from all the others.

        Args:
            label: The field that holds the labels.
            k: How many documents vote.
            metric: The ranking that finds them.
            where: A metadata filter for all documents.
            vote: As for `classify`.
            sample: The most documents to try, or None for all.

        Returns:
            The accuracy, the documents tried, and the accuracy of always giving the most frequent label.

        Raises:
            InputError: If no document that passes the filter has a label.
        """
        from textsim.engine.query.classify import held_out_accuracy

        request = check_request(check_count(k, "k", 1), metric, where)
        return held_out_accuracy(self._session, label, request, vote, sample)

    def matrix(self, weighting: Weighting = "tfidf", **options: Any) -> "sparse.csr_matrix":
        """Make the document-term matrix from the stored counts.

        Args:
            weighting: As for `Vectorizer`.
            **options: Those of `Vectorizer`, such as `min_df`.

        Returns:
            What `Vectorizer` would give: a row for each document in the order of insertion, and the terms sorted.

        Example:
            >>> index = Index()
            >>> _ = index.add(["사과 사과", "포도"])
            >>> index.matrix("count").toarray().tolist()
            [[2, 0], [0, 1]]
        """
        from textsim.engine.read.matrix import export_matrix

        with self._session.reading() as reader:
            return export_matrix(reader, False, options | {"weighting": weighting}).matrix

    def labelled_matrix(self, weighting: Weighting = "tfidf", **options: Any) -> "LabelledMatrix":
        """Make the document-term matrix, with the names of its rows and columns.

        Args:
            weighting: As for `Vectorizer`.
            **options: Those of `Vectorizer`.

        Returns:
            The `matrix`, the `ids` of its rows, and the `terms` of its columns.
        """
        from textsim.engine.read.matrix import export_matrix

        with self._session.reading() as reader:
            return export_matrix(reader, True, options | {"weighting": weighting})

    # Reading documents

    def ids(self) -> list[str]:
        """Return all ids, in the order of insertion. A replaced document keeps its place."""
        with self._session.reading() as reader:
            return reader.directory.ids_of(reader.directory.in_order())

    def fetch(self, ids: Iterable[str]) -> list[Document]:
        """Get several documents, more quickly than by `index[id]` for each.

        Args:
            ids: The documents to get.

        Returns:
            The documents, in the order given.

        Raises:
            UnknownIdError: If any id is unknown.
        """
        check_collection(ids, "ids")
        wanted = list(map(check_id, ids))
        with self._session.reading() as reader:
            return reader.fetch(wanted)

    def files(self) -> list[str]:
        """Return the absolute paths of the files that the documents came from, sorted."""
        with self._session.reading() as reader:
            return sorted(known_files(reader.connection))

    def only_source(self) -> Source | None:
        """Return the file that `sync` read every document from, or None if there is no one such file."""
        with self._session.reading() as reader:
            return only_source(reader.connection)

    def __len__(self) -> int:
        """The number of documents."""
        state = self._session.state()
        return sum(segment.live for segment in state.segments) if state else 0

    def __getitem__(self, id: str) -> Document:
        """The document with an id. Raises UnknownIdError, which is a KeyError, if there is none."""
        with self._session.reading() as reader:
            return reader.fetch([check_id(id)])[0]

    def __contains__(self, id: object) -> bool:
        """Whether a document has this id."""
        with self._session.reading() as reader:
            return isinstance(id, str) and bool(find_rows(reader.connection, [id]))

    def __iter__(self) -> Iterator[Document]:
        """The documents as they are when the loop starts, in the order of insertion."""
        return self._session.documents()

    # Upkeep

    def revision(self) -> str | None:
        """Return a string that every commit changes, from any process; or None before the first."""
        state = self._session.state()
        return state.revision if state else None

    def exists(self) -> bool:
        """Return whether anything has been written yet."""
        return self._session.state() is not None

    def info(self) -> dict[str, Any]:
        """Return the index's sizes and settings as JSON values: `documents`, `terms`, `bytes`, `analyzer` and more."""
        return self._session.describe()

    def check(self) -> None:
        """Verify the file, and that every count follows from the stored text.

        Raises:
            DamagedIndexError: For the first fault, with how to repair it.
            StorageError: If there is no index at the path.
        """
        from textsim.engine.check import check_index

        self._session.require_index()
        self._session.forget()
        with self._session.reading() as reader:
            check_index(reader)

    def rebuild(self, analyzer: Analyzer | None = None, *, fields: Mapping[str, float] | None = None) -> None:
        """Remake all terms and counts from the stored text, in one change. This also repairs most damage.

        Args:
            analyzer: The analyzer from now on. None keeps the stored one.
            fields: The weighted fields from now on. None keeps them, and {} removes them.

        Raises:
            StorageError: If there is no index at the path.
        """
        self._session.require_index()
        with self._session.writing(rebuild_with=(_check_analyzer(analyzer), check_fields(fields))) as writer:
            pass
        self._embed_new(writer.state)

    def compact(self) -> None:
        """Rewrite the index, and give the space of deleted documents back to the file system.

        Raises:
            StorageError: If there is no index at the path.
        """
        self._session.compact()

    def close(self) -> None:
        """Release the file and what is held in memory. The index opens again if it is used again."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[Any, ...]:
        session, database = self._session, self._session.database
        return database.location, database.timeout, database.image(), session.analyzer, session.fields, session.settings

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._session = Session(Database(*state[:3]), *state[3:])

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})" if self.path else "Index()"


def _check_query(query: object, fuzzy: bool | None, synonyms: GivenSynonyms) -> ExpansionOptions:
    """Check a query of `search` or `passages`, and return how to expand it."""
    if not isinstance(query, list | tuple):
        check_text(query, "The query", LONGEST_QUERY)
    return ExpansionOptions(None if fuzzy is None else bool(fuzzy), check_synonyms(synonyms))


def _check_analyzer(analyzer: object) -> Analyzer | None:
    if not isinstance(analyzer, Analyzer | None):
        raise InputError("analyzer must be a textsim.Analyzer. For a function, use Analyzer(tokenizer=function).")
    return analyzer
