"""An index's encoder and its loaded vectors, both kept from commit to commit.

The modules behind them, and SciPy, are imported only for an index that has vectors.
"""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING, Self

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.store.schema import State, VectorState
from textsim.store.snapshot import Snapshot

if TYPE_CHECKING:
    from textsim.dense.encoder import EncoderLike
    from textsim.search.dense import Vectors

# Every sentence-transformers model has the same name in Python, so an encoder is known by its vector for this text.
_PROBE = "오늘은 날씨가 좋아서 공원에 다녀왔다. The quick brown fox, 2024."
_PROBE_TOLERANCE = 0.02  # the distance that another device or precision may move that vector


def checked_vectors(result: object, count: int, dimensions: int | None) -> Array:
    """An encoder's result for `count` texts, as rows of unit length. With `dimensions`, they must be that long."""
    from textsim.dense.model import unit_rows

    try:
        vectors = np.asarray(result, np.float32, order="C")
    except (TypeError, ValueError):
        vectors = np.zeros(0, np.float32)
    if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
        raise InputError("The encoder must return a row of finite numbers for each text, all of one length.")
    if dimensions not in (None, vectors.shape[1]):
        raise InputError("The encoder must return vectors of one length, whatever the texts.")
    return unit_rows(vectors)


class CheckedEncoder:
    """Calls an encoder or a function, and makes sure that its rows are finite and of unit length."""

    def __init__(self, encoder: "EncoderLike", dimensions: int | None = None) -> None:
        encode = getattr(encoder, "encode", encoder)
        if not callable(encode) or isinstance(encoder, str):
            raise InputError("An encoder is an LSA, WordVectors, or a function from a list of texts to their vectors.")
        self.encoder, self._dimensions = encoder, dimensions
        self._encode, self._encode_query = encode, getattr(encoder, "encode_query", encode)

    def encode(self, texts: Sequence[str]) -> Array:
        """The vectors of documents."""
        return checked_vectors(self._encode(list(texts)), len(texts), self._dimensions)

    def encode_query(self, texts: Sequence[str]) -> Array:
        """The vectors of queries, which some models encode in another way."""
        return checked_vectors(self._encode_query(list(texts)), len(texts), self._dimensions)

    def probe(self) -> Array:
        """The vector by which an index knows this encoder again."""
        vector: Array = checked_vectors(self._encode([_PROBE]), 1, None)[0]
        return vector


def load_encoder(
    connection: Connection, about: VectorState, given: "EncoderLike | None", analyzer: Analyzer
) -> CheckedEncoder:
    """The model that the index stores, or else the caller's encoder, if it is the one that made the vectors."""
    from textsim.dense.registry import from_arrays
    from textsim.store.vectors import read_model

    settings, arrays = read_model(connection)
    if about["is_stored"]:
        has_function = not isinstance(settings["analyzer"]["tokenizer"], str)
        return CheckedEncoder(from_arrays(settings, arrays, analyzer if has_function else None), about["dimensions"])
    if given is None:
        raise InputError(
            f"The index's vectors come from the encoder {about['encoder']}, which a file cannot hold. "
            "Open it from Python with Index(path, encoder=...)."
        )
    encoder = CheckedEncoder(given, about["dimensions"])
    probe = encoder.probe()
    if probe.shape != arrays["probe"].shape or np.linalg.norm(probe - arrays["probe"]) > _PROBE_TOLERANCE:
        raise InputError(
            f"This is not the encoder that made the index's vectors ({about['encoder']}). Pass that, or embed again."
        )
    return encoder


class Encoders:
    """Keeps the encoder and the vectors of an open index. `given` is the encoder that the caller passed, if any."""

    def __init__(self, given: "EncoderLike | None" = None) -> None:
        self.given = given
        self._loaded: tuple[str, CheckedEncoder] | None = None
        self._parts: dict[tuple[str, str], tuple[Vectors, Array]] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[object]]:
        return type(self), (self.given,)

    def encoder(self, connection: Connection, state: State, analyzer: Analyzer) -> CheckedEncoder:
        """The encoder of this commit's vectors."""
        about, loaded = vector_state(state), self._loaded
        version = f"{about['stamp']} {about['erased_words']}"
        if loaded is None or loaded[0] != version:
            loaded = self._loaded = version, load_encoder(connection, about, self.given, analyzer)
        return loaded[1]

    def vectors(self, connection: Connection, state: State, snapshot: Snapshot) -> "list[Vectors]":
        """The vectors of each segment.

        A segment's are read again only for a reader of an older commit, in which more of its documents are live.
        """
        from textsim.search.dense import with_bounds
        from textsim.store.vectors import read_vectors

        about = vector_state(state)
        known, parts = self._parts, {}
        for segment, live in snapshot.each_segment():
            key, listed = (about["stamp"], segment.stamp), snapshot.documents(connection, segment)
            if key in known and (known[key][1] | ~live).all():
                parts[key] = known[key]
            else:
                parts[key] = with_bounds(read_vectors(connection, listed.rows, live, about["dimensions"])), live
        self._parts = parts
        return [vectors for vectors, _ in parts.values()]


def vector_state(state: State) -> VectorState:
    """What an index records about its vectors. Raises InputError if it has none."""
    if state.vectors is None:
        raise InputError("The index stores no vectors. Make them with `textsim embed`, or Index.embed.")
    return state.vectors
