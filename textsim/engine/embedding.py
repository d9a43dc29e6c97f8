"""Keep a dense vector for each document, from a frozen model or from the caller's own encoder."""

import uuid
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.dense.frozen import unit_rows
from textsim.dense.loading import from_arrays
from textsim.dense.lsa import LSA
from textsim.dense.words import WordVectors
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.store import vectors as tables
from textsim.store.documents import stream_rows
from textsim.store.schema import State

Encode = Callable[[Sequence[str]], Array]

_BATCH = 4096
# Every sentence-transformers model has the same name in Python, so an encoder is known by what it makes of this.
_PROBE = "오늘은 날씨가 좋아서 공원에 다녀왔다. The quick brown fox, 2024."


def _checked(encoder: Any) -> Encode:
    function = getattr(encoder, "encode", encoder)
    if not callable(function) or isinstance(encoder, str):
        raise InputError("An encoder is an LSA, WordVectors, or a function from a list of texts to their vectors.")

    def encode(texts: Sequence[str]) -> Array:
        result = function(list(texts))
        try:
            vectors = np.asarray(result, np.float32)
        except (TypeError, ValueError):
            vectors = np.zeros(0, np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise InputError("The encoder must return a row of finite numbers for each text, all of one length.")
        return unit_rows(vectors)

    return encode


def start_vectors(connection: Connection, state: State, encoder: Any) -> None:
    """Forget all vectors, and store what is needed to make new ones. An unfitted LSA learns from the index."""
    if encoder is None:
        tables.drop_vectors(connection)
        state.vectors = None
        return
    if isinstance(encoder, LSA) and not encoder.__sklearn_is_fitted__():
        texts = [document.text for document in stream_rows(connection, tables.rows_from(connection, 0))]
        encoder = LSA(**encoder.get_params()).fit(texts)
    probe = _checked(encoder)([_PROBE])[0]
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
        return _checked(
            from_arrays(settings, arrays, None if isinstance(settings["analyzer"]["tokenizer"], str) else analyzer)
        )
    if given is None:
        raise InputError(
            f"The index's vectors come from the encoder {about['encoder']}, which a file cannot hold. "
            "Open it from Python with Index(path, encoder=...)."
        )
    encode = _checked(given)
    probe = encode([_PROBE])[0]
    if probe.shape != arrays["probe"].shape or np.linalg.norm(probe - arrays["probe"]) > 0.02:
        raise InputError(
            f"This is not the encoder that made the index's vectors ({about['encoder']}). Pass that, or embed again."
        )
    return encode


def update_vectors(connection: Connection, state: State, encoder: Callable[[], Encode]) -> None:
    """Encode the rows written since last time. A replaced document has a new row; a deleted one loses its vector."""
    assert state.vectors is not None
    rows = tables.rows_from(connection, state.vectors["next_row"])
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        vectors = encoder()([document.text for document in stream_rows(connection, batch)])
        if vectors.shape[1] != state.vectors["dimensions"]:
            raise InputError("The encoder must return vectors of one length, whatever the texts.")
        tables.write_vectors(connection, batch, vectors)
    state.vectors["next_row"] = state.next_row
