"""Keep a dense vector for each document, from a frozen model or from the caller's own encoder."""

import copy
import functools
import uuid
from collections.abc import Iterator
from sqlite3 import Connection

import numpy as np
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.default import as_analyzer
from textsim.dense.encoder import EncoderLike, StoredEncoder, Trainable
from textsim.dense.registry import is_storable
from textsim.engine.read.matrix import counts_in_order
from textsim.engine.read.vectors import CheckedEncoder, Encoders, checked_vectors, vector_state
from textsim.runtime.compiler import Array
from textsim.runtime.threads import stream_threads, thread_count
from textsim.store import vectors as tables
from textsim.store.blanking import clear_table
from textsim.store.documents import fetch_entries
from textsim.store.schema import State
from textsim.store.snapshot import Snapshot
from textsim.store.terms import find_terms
from textsim.vectors.matrices import SparseRows

_BATCH = 4096


def start_vectors(connection: Connection, state: State, encoder: EncoderLike | None) -> None:
    """Forget all vectors, and store what is needed to make new ones. An unfitted LSA learns from the index."""
    if encoder is None:
        tables.drop_vectors(connection)
        state.vectors = None
        return
    if is_storable(encoder):
        model = _fitted(connection, state, encoder)
        probe = CheckedEncoder(model).probe()
        settings, arrays = model.to_arrays()
    else:
        probe = CheckedEncoder(encoder).probe()
        settings, arrays = {}, {"probe": probe}
    tables.create_vectors(connection, settings, arrays)
    name = getattr(encoder, "__qualname__", type(encoder).__name__)
    state.vectors = {
        "encoder": name,
        "is_stored": is_storable(encoder),
        "dimensions": len(probe),
        "stamp": uuid.uuid4().hex,
        "next_row": 0,
        "fitted_with": tables.fitted_with(settings, arrays),
        "erased_words": 0,
    }


def update_vectors(
    connection: Connection, state: State, encoders: Encoders, analyzer: Analyzer, was_rebuilt: bool
) -> None:
    """Give the documents of a transaction their vectors, before it commits.

    These are the rows written since last time: a replaced document has a new row, and a deleted one loses its vector.
    """
    has_documents = any(segment.live for segment in state.segments)
    if state.vectors is None:
        if encoders.given is None or not has_documents:
            return
        start_vectors(connection, state, encoders.given)
    elif was_rebuilt and (state.vectors["is_stored"] or encoders.given is not None):
        state.vectors.update({"next_row": 0, "stamp": uuid.uuid4().hex})
        clear_table(connection, "vectors")
    about = vector_state(state)
    encoder = functools.partial(encoders.encoder, connection, state, analyzer)  # a delete needs none
    model = encoder().encoder if about["next_row"] == 0 and about["is_stored"] and has_documents else None
    if is_storable(model) and _shares_terms(model, state):
        batches = _from_counts(connection, state, model)
    else:
        batches = ((rows, encoder().encode(texts)) for rows, texts in _text_batches(connection, about["next_row"]))
    for rows, vectors in batches:
        tables.write_vectors(connection, rows, vectors)
    about["next_row"] = state.next_row


def _fitted(connection: Connection, state: State, model: StoredEncoder) -> StoredEncoder:
    """The model itself, or a copy that is fitted on the index's documents."""
    if not isinstance(model, Trainable) or model.__sklearn_is_fitted__():
        return model
    if _shares_terms(model, state):
        _, counts, terms = _stored_counts(connection, state)
        return copy.copy(model).fit_counts(counts, terms)
    return copy.copy(model).fit([text for _, texts in _text_batches(connection, 0) for text in texts])


def _from_counts(connection: Connection, state: State, model: StoredEncoder) -> Iterator[tuple[list[int], Array]]:
    """Encode every document from the stored counts, without analysing its text again.

    Other threads encode the next batches while the caller writes one.
    """
    rows, counts, terms = _stored_counts(connection, state)
    encode = model.counts_encoder(terms)

    def encode_from(start: int) -> tuple[list[int], Array]:
        bounds = counts.indptr[start : start + _BATCH + 1]
        part = slice(bounds[0], bounds[-1])
        vectors = encode(SparseRows(counts.data[part], counts.indices[part], bounds - bounds[0]))
        return rows[start : start + _BATCH].tolist(), checked_vectors(
            vectors, len(bounds) - 1, vector_state(state)["dimensions"]
        )

    return stream_threads(encode_from, range(0, len(rows), _BATCH), thread_count() if len(rows) > _BATCH else 1)


def _shares_terms(model: StoredEncoder, state: State) -> bool:
    """Whether the model's analyzer gives the terms that the index has counted.

    Tokenizer functions are never taken to be equal, since only their names are stored.
    """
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
