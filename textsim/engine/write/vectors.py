"""Keep a dense vector for each document, from a frozen model or from the caller's own encoder."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.dense.lsa import LSA
from textsim.dense.model import unit_rows
from textsim.dense.registry import from_arrays
from textsim.dense.word_vectors import WordVectors
from textsim.engine.read.matrix import counts_in_order
from textsim.errors import InputError
from textsim.metrics.inputs import as_analyzer
from textsim.runtime.compiler import Array
from textsim.runtime.threads import stream_threads, thread_count
from textsim.store import vectors as tables
from textsim.store.documents import fetch_entries
from textsim.store.schema import State
from textsim.store.snapshot import Snapshot
from textsim.store.terms import find_terms
from textsim.vectors.matrices import SparseRows

Encode = Callable[[Sequence[str]], Array]

_BATCH = 4096
# Every sentence-transformers model has the same name in Python, so an encoder is known by what it makes of this.
_PROBE = "오늘은 날씨가 좋아서 공원에 다녀왔다. The quick brown fox, 2024."


class _Checked:
    """An encoder whose rows are known to be finite and of unit length."""

    def __init__(self, encoder: Any) -> None:
        self.encoder, self._function = encoder, getattr(encoder, "encode", encoder)
        if not callable(self._function) or isinstance(encoder, str):
            raise InputError("An encoder is an LSA, WordVectors, or a function from a list of texts to their vectors.")

    def __call__(self, texts: Sequence[str]) -> Array:
        return _checked_rows(self._function(list(texts)), len(texts))


def _checked_rows(result: Any, count: int) -> Array:
    try:
        vectors = np.asarray(result, np.float32, order="C")
    except (TypeError, ValueError):
        vectors = np.zeros(0, np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise InputError("The encoder must return a row of finite numbers for each text, all of one length.")
    return unit_rows(vectors)


def _shares_terms(model: LSA | WordVectors, state: State) -> bool:
    """Whether the index's counts are those that the model would find. A function's name would not prove it."""
    analyzer = as_analyzer(model.analyzer)
    return not callable(analyzer.tokenizer) and analyzer.settings() | {"bigrams": 0} == state.analyzer | {"bigrams": 0}


def _stored_counts(connection: Connection, state: State) -> tuple[Array, sparse.csr_matrix, list[str]]:
    """The rows of all documents, rising, with their counts and the terms."""
    snapshot = Snapshot(connection, state, state.segments)
    live, rows = np.flatnonzero(snapshot.live), snapshot.directory(connection).rows
    order, postings = live[np.argsort(rows[live])], snapshot.postings(connection, channels=1)
    return rows[order], *counts_in_order(len(rows), postings, find_terms(connection), order)


def _text_batches(connection: Connection, first_row: int) -> Iterator[tuple[list[int], list[str]]]:
    rows = tables.rows_from(connection, first_row)
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        yield batch, [entry[1] for entry in fetch_entries(connection, batch)]


def start_vectors(connection: Connection, state: State, encoder: Any) -> None:
    """Forget all vectors, and store what is needed to make new ones. An unfitted LSA learns from the index."""
    if encoder is None:
        tables.drop_vectors(connection)
        state.vectors = None
        return
    if isinstance(encoder, LSA) and not encoder.__sklearn_is_fitted__():
        encoder = LSA(**encoder.get_params())
        if _shares_terms(encoder, state):
            encoder._fit(*_stored_counts(connection, state)[1:])
        else:
            encoder.fit([text for _, texts in _text_batches(connection, 0) for text in texts])
    probe = _Checked(encoder)([_PROBE])[0]
    if is_stored := isinstance(encoder, LSA | WordVectors):
        tables.create_vectors(connection, *encoder.to_arrays())
    else:
        tables.create_vectors(connection, {}, {"probe": probe})
    name = getattr(encoder, "__qualname__", type(encoder).__name__)
    state.vectors = {
        "encoder": name,
        "is_stored": is_stored,
        "dimensions": len(probe),
        "stamp": uuid.uuid4().hex,
        "next_row": 0,
    }


def load_encoder(connection: Connection, about: dict[str, Any], given: Any, analyzer: Analyzer | None) -> Encode:
    settings, arrays = tables.read_model(connection)
    if about["is_stored"]:
        return _Checked(
            from_arrays(settings, arrays, None if isinstance(settings["analyzer"]["tokenizer"], str) else analyzer)
        )
    if given is None:
        raise InputError(
            f"The index's vectors come from the encoder {about['encoder']}, which a file cannot hold. "
            "Open it from Python with Index(path, encoder=...)."
        )
    encode = _Checked(given)
    probe = encode([_PROBE])[0]
    if probe.shape != arrays["probe"].shape or np.linalg.norm(probe - arrays["probe"]) > 0.02:
        raise InputError(
            f"This is not the encoder that made the index's vectors ({about['encoder']}). Pass that, or embed again."
        )
    return encode


def update_vectors(connection: Connection, state: State, encoder: Callable[[], Encode]) -> None:
    """Encode the rows written since last time. A replaced document has a new row; a deleted one loses its vector."""
    assert state.vectors is not None
    first_row, is_stored = state.vectors["next_row"], state.vectors["is_stored"]
    is_whole = first_row == 0 and is_stored and any(segment.live for segment in state.segments)
    if is_whole and isinstance(encode := encoder(), _Checked) and _shares_terms(encode.encoder, state):
        batches = _from_counts(connection, state, encode.encoder)
    else:
        batches = ((rows, encoder()(texts)) for rows, texts in _text_batches(connection, first_row))
    for rows, vectors in batches:
        if vectors.shape[1] != state.vectors["dimensions"]:
            raise InputError("The encoder must return vectors of one length, whatever the texts.")
        tables.write_vectors(connection, rows, vectors)
    state.vectors["next_row"] = state.next_row


def _from_counts(connection: Connection, state: State, model: LSA | WordVectors) -> Iterator[tuple[list[int], Array]]:
    """No text is fetched or analysed. Other threads encode while the caller's writes."""
    rows, counts, terms = _stored_counts(connection, state)
    encode = model._counts_encoder(terms)

    def encode_from(start: int) -> tuple[list[int], Array]:
        bounds = counts.indptr[start : start + _BATCH + 1]
        part = slice(bounds[0], bounds[-1])
        vectors = encode(SparseRows(counts.data[part], counts.indices[part], bounds - bounds[0]))
        return rows[start : start + _BATCH].tolist(), _checked_rows(vectors, len(bounds) - 1)

    return stream_threads(encode_from, range(0, len(rows), _BATCH), thread_count() if len(rows) > _BATCH else 1)
