"""Keep dense vectors in step with the documents: one for each from a stored model, or else one for each passage."""

import contextlib
import copy
import functools
import uuid
from collections.abc import Callable, Iterator
from sqlite3 import Connection

import numpy as np
from scipy import sparse

from textsim.analysis.default import as_analyzer
from textsim.dense.encoder import EncoderLike, StoredEncoder, Trainable
from textsim.dense.neural import NeuralModel
from textsim.dense.registry import is_storable
from textsim.engine.read.matrix import counts_in_order
from textsim.engine.read.vectors import CheckedEncoder, Encoders, checked_vectors, is_same_probe, vector_state
from textsim.engine.write.passage_vectors import fill_vectors, repair_vectors
from textsim.engine.write.writer import Writer
from textsim.errors import DamagedIndexError
from textsim.runtime.compiler import Array
from textsim.runtime.threads import stream_threads, thread_count
from textsim.store import vectors as tables
from textsim.store.blanking import blank_rows, clear_table
from textsim.store.documents import fetch_entries
from textsim.store.passage_vectors import erase_passage_vectors
from textsim.store.schema import State
from textsim.store.snapshot import Snapshot
from textsim.store.terms import find_terms
from textsim.vectors.matrices import SparseRows

_BATCH = 4096


def start_vectors(connection: Connection, state: State, encoder: EncoderLike | None, was_given: bool = False) -> None:
    """Store what is needed to make vectors, and forget those of any other encoder.

    An unfitted LSA learns from the index. `was_given` says that the index already had this very encoder.
    """
    by_passage = encoder is not None and not is_storable(encoder)
    state.list_feature("passage_vectors", by_passage)
    if encoder is None:
        tables.drop_vectors(connection)
        state.vectors = None
        return
    named = encoder.name if isinstance(encoder, NeuralModel) else None
    name = named or getattr(encoder, "__qualname__", type(encoder).__name__)
    if is_storable(encoder):
        model = _fitted(connection, state, encoder)
        probe = CheckedEncoder(model).probe()
        settings, arrays = model.to_arrays()
    else:
        probe = CheckedEncoder(encoder).probe(thoroughly=True)
        settings, arrays = {}, {"probe": probe}
        if _made_the_vectors(connection, state, name, probe, was_given):
            return
    tables.create_vectors(connection, settings, arrays, by_passage)
    state.vectors = {
        "encoder": name,
        "is_stored": not by_passage,
        "dimensions": len(probe),
        "stamp": uuid.uuid4().hex,
        "next_row": 0,
        "fitted_with": tables.fitted_with(settings, arrays),
        "erased_words": 0,
        "by_passage": by_passage,
        "model": named,
    }
    if isinstance(encoder, NeuralModel):
        state.vectors["unrelated"] = round(max(encoder.unrelated_cosine(), 0), 2)


def _made_the_vectors(connection: Connection, state: State, name: str, probe: Array, was_given: bool) -> bool:
    """Whether an encoder is the one that made the passages' vectors. All lambdas have one name, so it proves little."""
    about = state.vectors
    if not about or not about.get("by_passage") or about["encoder"] != name:
        return False
    if name.endswith("<lambda>") and not was_given and not tables.rows_from(connection, about["next_row"], 1):
        return False
    with contextlib.suppress(DamagedIndexError):  # embedding again is how a damaged model is mended
        return is_same_probe(about, probe, tables.read_model_arrays(connection)["probe"])
    return False


def update_vectors(writer: Writer, encoders: Encoders, was_rebuilt: bool) -> None:
    """Before a transaction commits, give its documents their vectors, and erase those of the documents that went."""
    connection, state, (first_row, erased) = writer.connection, writer.state, writer.changed_rows()
    if state.vectors is None:
        if encoders.given is None or not any(segment.live for segment in state.segments):
            return
        start_vectors(connection, state, encoders.given)
        first_row = 0
    about = vector_state(state)
    erased = list(set(erased) - tables.live_rows(connection, erased))  # a part of the transaction may have been undone
    encoder = functools.partial(encoders.encoder, connection, state, writer.analyzer)  # a delete needs none
    if not about.get("by_passage"):
        blank_rows(connection, "vectors", erased)
        if was_rebuilt and (about["is_stored"] or encoders.given is not None):
            about.update({"next_row": 0, "stamp": uuid.uuid4().hex})
            clear_table(connection, "vectors")
        _encode_documents(connection, state, encoder)
        return
    about["next_row"] = min([state.next_row, *tables.rows_from(connection, about["next_row"], 1)])
    if was_rebuilt:
        repair_vectors(connection, state)
        about["stamp"] = uuid.uuid4().hex
        first_row = first_row if encoders.given is None else min(first_row, about["next_row"])
    if not about.get("model"):
        fill_vectors(connection, state, first_row, encoder)
        about["next_row"] = state.next_row if about["next_row"] >= first_row else about["next_row"]
    elif erased:  # a named model encodes after the commit, when the old vectors are gone
        fill_vectors(connection, state, first_row, None)
    erase_passage_vectors(connection, erased)


def _encode_documents(connection: Connection, state: State, encoder: Callable[[], CheckedEncoder]) -> None:
    """Give a vector to each document in the rows written since last time. A replaced document has a new row."""
    about, has_documents = vector_state(state), any(segment.live for segment in state.segments)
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
