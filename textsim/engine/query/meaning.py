"""Rank documents or passages by their vectors, alone or fused with BM25."""

import functools
import logging
from collections.abc import Sequence
from typing import Literal

import numpy as np

from textsim.engine.read.passages import PassageSet
from textsim.engine.read.reader import Reader
from textsim.engine.read.vectors import vector_state
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.search.dense import VectorSet, with_bounds
from textsim.search.hybrid import HybridRanker
from textsim.search.ranker import LexicalRanker
from textsim.store.schema import VectorState

# A model of terms knows little that BM25 does not, so it mainly orders what BM25 leaves tied or does not find.
_ENCODER_WEIGHT, _TERM_MODEL_WEIGHT = 0.3, 0.02
# For a named model. Without a least share, one stray word would count in full wherever nothing matches better.
_BM25_SPAN, _LEAST_SHARE = 1.2, 0.4


def default_metric(reader: Reader) -> Literal["bm25", "hybrid"]:
    """A semantic index ranks by "hybrid" if its model loads, and otherwise by "bm25", with a warning."""
    try:
        reader.settings.encoders.encoder(reader.connection, reader.state, reader.analyzer)
    except InputError as error:
        logging.getLogger("textsim").warning("%s Ranking by words alone.", error)
        return "bm25"
    return "hybrid"


def hybrid_rankers(
    reader: Reader,
    words: LexicalRanker,
    queries: Sequence[str | Sequence[str]],
    metric: str,
    allowed: Array,
    are_documents: bool = False,
    passages: PassageSet | None = None,
) -> list[HybridRanker]:
    """For each query, a ranker of the documents or, if they are given, of the `passages`."""
    about = vector_state(reader.state)
    weight = 1.0 if metric == "dense" else reader.settings.dense_weight
    weight = _default_weight(about) if weight is None else weight
    texts = [query if isinstance(query, str) else " ".join(query) for query in queries]
    encoder = functools.partial(reader.settings.encoders.encoder, reader.connection, reader.state, reader.analyzer)
    if are_documents and about.get("by_passage"):
        vectors = _mean_vectors(reader, texts)
    else:
        vectors = encoder().encode(texts) if are_documents else encoder().encode_query(texts)
    vectors[[row for row, text in enumerate(texts) if not text.strip()]] = 0  # an empty query finds nothing
    ranked = reader.vectors() if passages is None else _passage_vectors(reader, passages)
    least = _LEAST_SHARE if "unrelated" in about else 0.0
    return [
        HybridRanker(words, number, ranked, vector, weight, allowed, least) for number, vector in enumerate(vectors)
    ]


def _default_weight(about: VectorState) -> float:
    """For a named model, BM25 spans a little more than the cosines from that of unrelated texts up to 1 do."""
    if "unrelated" in about:
        return 1 / (1 + _BM25_SPAN * (1 - about["unrelated"]))
    return _TERM_MODEL_WEIGHT if about["is_stored"] else _ENCODER_WEIGHT


def _mean_vectors(reader: Reader, texts: Sequence[str]) -> Array:
    """For each text, the mean of its passages' vectors. Those of a stored text are not encoded again."""
    from textsim.dense.model import unit_rows
    from textsim.engine.write.passage_vectors import encode_missing
    from textsim.search.splitter import split_passages
    from textsim.store.passage_vectors import digest_of, find_vectors

    split, dimensions = split_passages(texts), vector_state(reader.state)["dimensions"]
    passages = split.texts(texts)
    digests = [digest_of(passage, reader.state.salt) for passage in passages]
    known = find_vectors(reader.connection, digests, dimensions)
    encoder = functools.partial(reader.settings.encoders.encoder, reader.connection, reader.state, reader.analyzer)
    encode_missing(encoder, dict(zip(digests, passages, strict=True)), known)
    sums = np.zeros((len(texts), dimensions), np.float32)
    np.add.at(
        sums, split.owners, np.frombuffer(b"".join(map(known.__getitem__, digests)), "<f4").reshape(-1, dimensions)
    )
    return unit_rows(sums)


def _passage_vectors(reader: Reader, passages: PassageSet) -> VectorSet:
    if passages.vectors is None:
        documents = passages.documents
        starts, ends = np.concatenate([table.split.spans[:, :2] for table in passages.tables]).T
        if vector_state(reader.state)["is_stored"]:  # it stores only whole documents' vectors, but makes others quickly
            numbers = np.unique(documents[reader.snapshot.live[documents] & (documents >= 0)]).tolist()
            texts = {number: entry[1] for number, entry in zip(numbers, reader.entries(numbers), strict=True)}
            spans = zip(documents.tolist(), starts.tolist(), ends.tolist(), strict=True)
            encoder = reader.settings.encoders.encoder(reader.connection, reader.state, reader.analyzer)
            vectors = encoder.encode([texts.get(number, "")[start:end] for number, start, end in spans])
            passages.vectors = VectorSet([with_bounds(vectors)])
        else:
            passages.vectors = reader.vectors().of_passages(documents, starts)
    return passages.vectors
