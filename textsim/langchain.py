"""LangChain retrievers: one over any `Index`, and one that stands in for langchain_community's `BM25Retriever`."""

import datetime
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

import numpy as np

try:
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import run_in_executor
    from pydantic import Field
except ImportError as error:
    raise ImportError(
        f'The retrievers need the langchain extra ({error}). In your clone of textsim, run: pip install ".[langchain]"'
    ) from error

import textsim
from textsim.choices import Metric
from textsim.errors import InputError
from textsim.validation import check_collection


class IndexRetriever(BaseRetriever):
    """Searches an index as it is at each call. `invoke` takes `k`, `metric`, `where` and `passages` for one call.

    Attributes:
        index: The documents.
        k: The most documents to return.
        metric: How to rank, as for `Index.search`. By default, "hybrid" in a semantic index and "bm25" in any other.
        where: A filter on metadata, as for `Index.search`.
        passages: Return the best passages in place of whole documents, with their offsets in the metadata.

    Example:
        >>> index = textsim.Index()
        >>> _ = index.add(["배송이 빨라요", "김치가 맵다"])
        >>> IndexRetriever(index=index).invoke("김치")[0].page_content
        '김치가 맵다'
    """

    index: textsim.Index
    k: int = 4
    metric: Metric | None = None
    where: dict[str, Any] | None = None
    passages: bool = False

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        options.pop("verbose", None)  # LangChain's own
        options = {"k": self.k, "metric": self.metric, "where": self.where, **options}
        options["metric"] = options["metric"] or self.index.default_metric()
        if options.pop("passages", self.passages):
            return [self._passage(passage) for passage in self.index.passages(query, **options)]
        return [self._document(hit) for hit in self.index.search(query, **options)]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )

    def _document(self, hit: textsim.Hit) -> Document:
        facts = {"source": hit.source, "location": hit.location, "title": hit.title}
        known = {name: value for name, value in facts.items() if value}
        return Document(hit.text, id=hit.id, metadata=known | hit.metadata)

    def _passage(self, passage: textsim.Passage) -> Document:
        """Passages of one document need ids of their own, or LangChain would take them for the same."""
        whole = self._document(passage)
        place = {"document_id": whole.id, "start_index": passage.start, "end_index": passage.end}
        section = {"section": passage.section} if passage.section else {}
        id = whole.id and f"{whole.id}#{passage.start}-{passage.end}"
        return Document(passage.text, id=id, metadata=section | whole.metadata | place)


class BM25Retriever(IndexRetriever):
    """Stands in for langchain_community's class. Make one with `from_texts` or `from_documents`.

    Attributes:
        docs: The documents. A search returns these very objects, whatever their metadata holds.

    Example:
        >>> BM25Retriever.from_texts(["배송이 빨라요", "김치가 맵다"], k=1).invoke("배송")[0].page_content
        '배송이 빨라요'
    """

    docs: list[Document] = Field(repr=False)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        metadatas: Iterable[dict[str, Any]] | None = None,
        ids: Iterable[str] | None = None,
        bm25_params: Mapping[str, Any] | None = None,
        preprocess_func: Callable[[str], list[str]] | None = None,
        **kwargs: Any,
    ) -> Self:
        """Index texts in memory.

        Args:
            texts: The texts.
            metadatas: The metadata of each.
            ids: The id of each.
            bm25_params: `k1`, `b`, `bigram_weight` and `fields`, as for `Index`. rank_bm25's `epsilon` is ignored.
            preprocess_func: A tokenizer function or a `textsim.Analyzer`. By default, Korean morphs are used.
            **kwargs: The retriever's fields, such as `k`.

        Returns:
            The retriever.

        Raises:
            InputError: If the lists differ in length, or `bm25_params` has an unknown name.
        """
        check_collection(texts, "texts")
        texts = list(texts)
        details = list(() if metadatas is None else metadatas) or [{} for _ in texts]
        names: list[str | None] = list(() if ids is None else ids) or [None] * len(texts)
        if not len(texts) == len(details) == len(names):
            raise InputError(f"There are {len(texts)} texts, so metadatas and ids must have {len(texts)} items each.")
        documents = [Document(text, metadata=each, id=id) for text, each, id in zip(texts, details, names, strict=True)]
        return cls.from_documents(documents, bm25_params=bm25_params, preprocess_func=preprocess_func, **kwargs)

    @classmethod
    def from_documents(
        cls,
        documents: Iterable[Document],
        *,
        bm25_params: Mapping[str, Any] | None = None,
        preprocess_func: Callable[[str], list[str]] | None = None,
        **kwargs: Any,
    ) -> Self:
        """Index LangChain documents in memory.

        Args:
            documents: The documents.
            bm25_params: `k1`, `b`, `bigram_weight` and `fields`, as for `Index`. rank_bm25's `epsilon` is ignored.
            preprocess_func: A tokenizer function or a `textsim.Analyzer`. By default, Korean morphs are used.
            **kwargs: The retriever's fields, such as `k`.

        Returns:
            The retriever.

        Raises:
            InputError: If `bm25_params` has an unknown name.
        """
        # rank_bm25's epsilon is a floor for negative idfs, which textsim's BM25 does not have.
        settings = {name: value for name, value in (bm25_params or {}).items() if name != "epsilon"}
        unknown = settings.keys() - {"k1", "b", "bigram_weight", "fields"}
        if unknown:
            raise InputError(f"bm25_params has {min(unknown)!r}. It takes k1, b, bigram_weight, fields and epsilon.")
        if not isinstance(preprocess_func, textsim.Analyzer | None):
            preprocess_func = textsim.Analyzer(preprocess_func)
        docs, index = list(documents), textsim.Index(analyzer=preprocess_func, **settings)
        # Ids of one length, so that equal scores keep the documents' order.
        index.add(
            textsim.Document(f"{place:010}", each.page_content, _filterable(each.metadata))
            for place, each in enumerate(docs)
        )
        return cls(index=index, docs=docs, **kwargs)

    def _document(self, hit: textsim.Hit) -> Document:
        return self.docs[int(hit.id)]


def _filterable(metadata: Mapping[Any, object]) -> dict[str, object]:
    """The part of the metadata that `where` can test. The rest may have no JSON form, so it is not indexed."""

    def is_plain(value: object) -> bool:
        if isinstance(value, list | tuple):
            return all(map(is_plain, value))
        return isinstance(value, str | int | float | datetime.date | np.integer | np.bool_)

    return {name: value for name, value in metadata.items() if isinstance(name, str) and is_plain(value)}
