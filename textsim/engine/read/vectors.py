"""An index's encoder and its loaded vectors, both kept from commit to commit.

The modules behind them, and SciPy, are imported only for an index that has vectors.
"""

import logging
from collections.abc import Sequence
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.runtime.forks import ForkSafeLock
from textsim.store.schema import State, VectorState
from textsim.store.snapshot import Snapshot

if TYPE_CHECKING:
    from textsim.dense.encoder import EncoderLike
    from textsim.dense.neural import NeuralModel
    from textsim.search.dense import Vectors, VectorSet

# Every sentence-transformers model has the same name in Python, so an encoder is known by its vector for this text.
_PROBE = "오늘은 날씨가 좋아서 공원에 다녀왔다. The quick brown fox, 2024."
# How far another device may move that vector. For a named model, textsim also chooses the precision.
_PROBE_TOLERANCE, _MODEL_TOLERANCE = 0.02, 0.1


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
            raise InputError(
                "An encoder is an LSA, WordVectors, or a function from a list of texts to their vectors. "
                "Give a model's name to Index.embed."
            )
        self.encoder, self._dimensions = encoder, dimensions
        self._encode, self._encode_query = encode, getattr(encoder, "encode_query", encode)

    def encode(self, texts: Sequence[str]) -> Array:
        """The vectors of documents."""
        return checked_vectors(self._encode(list(texts)), len(texts), self._dimensions)

    def encode_passages(self, texts: Sequence[str]) -> Array:
        """The vectors of passages, which are read to their ends whatever the encoder's token limit."""
        from textsim.dense.limits import encodable, encode_whole

        encode = getattr(self.encoder, "encode_document", self._encode)
        return encode_whole(
            self.encoder, lambda some: checked_vectors(encode(some), len(some), self._dimensions), encodable(texts)
        )

    def encode_query(self, texts: Sequence[str]) -> Array:
        """The vectors of queries, which some models encode in another way."""
        from textsim.dense.limits import encodable

        return checked_vectors(self._encode_query(encodable(texts)), len(texts), self._dimensions)

    def probe(self, thoroughly: bool = False) -> Array:
        """The vector by which an index knows this encoder again. `thoroughly` also tries it on two texts at once."""
        vector: Array = checked_vectors(self._encode([_PROBE]), 1, None)[0]
        if thoroughly:
            checked_vectors(self._encode(_PROBE.split(". ")), 2, len(vector))
        return vector


def is_same_probe(about: VectorState, probe: Array, stored: Array) -> bool:
    tolerance = _MODEL_TOLERANCE if about.get("model") else _PROBE_TOLERANCE
    return probe.shape == stored.shape and bool(np.linalg.norm(probe - stored) <= tolerance)


def load_encoder(
    connection: Connection, about: VectorState, given: "EncoderLike | None", analyzer: Analyzer
) -> CheckedEncoder:
    """The model that the index stores, or else the given encoder, if it is the one that made the vectors."""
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
    if is_same_probe(about, encoder.probe(), arrays["probe"]):
        return encoder
    if about.get("model"):
        raise InputError(f"The model {about['encoder']} has changed since it made the index's vectors. Embed again.")
    raise InputError(
        f"This is not the encoder that made the index's vectors ({about['encoder']}). Pass that, or embed again."
    )


class _Part(NamedTuple):
    """The vectors of one segment."""

    vectors: "Vectors"
    live: Array  # as it was when they were read
    counts: Array | None = None  # by position, if passages have the vectors
    offsets: Array | None = None


class Encoders:
    """Keeps the encoder and the vectors of an open index. `given` is the encoder that the caller passed, if any."""

    def __init__(self, given: "EncoderLike | None" = None) -> None:
        self.given = given
        self._model: NeuralModel | None = None
        self._loading = ForkSafeLock()  # threads that arrive together wait for one copy of a model
        self._loaded: tuple[str, CheckedEncoder] | None = None
        self._parts: dict[tuple[str, str, str], _Part] = {}
        self._has_warned = False

    def __reduce__(self) -> tuple[type[Self], tuple[object]]:
        return type(self), (self.given,)

    def model(self, name: str, download: bool = False) -> "NeuralModel":
        """A named model. For a caller that may `download` it, it is loaded anew, as it may have changed on the disk."""
        from textsim.dense.neural import NeuralModel

        with self._loading:
            if download or self._model is None or self._model.name != name:
                self._model = NeuralModel(name, download)
            return self._model

    def encoder(self, connection: Connection, state: State, analyzer: Analyzer) -> CheckedEncoder:
        """The encoder of this commit's vectors."""
        about, loaded, name = vector_state(state), self._loaded, model_of(state)
        version = f"{about['stamp']} {about['erased_words']} {id(self.given)}"
        if loaded is None or loaded[0] != version:
            given = self.model(name) if name else self.given
            loaded = self._loaded = version, load_encoder(connection, about, given, analyzer)
        return loaded[1]

    def vectors(self, connection: Connection, state: State, snapshot: Snapshot) -> "VectorSet":
        """The vectors of the documents.

        A segment's are read again only while they are being made, and for a reader of an older commit, in which more
        of its documents are live.
        """
        from textsim.search.dense import VectorSet

        about = vector_state(state)
        known, parts = self._parts, {}
        for segment, live in snapshot.each_segment():
            key = about["stamp"], segment.stamp, state.revision if segment.last_row >= about["next_row"] else ""
            if key in known and (known[key].live | ~live).all():
                parts[key] = known[key]
            else:
                parts[key] = _read_part(connection, about, snapshot.documents(connection, segment).rows, live)
        self._parts = parts
        vectors = [part.vectors for part in parts.values()]
        if not (parts and about.get("by_passage")):
            return VectorSet(vectors)
        self._warn_of_waiting(connection, state)
        counts = np.concatenate([part.counts for part in parts.values()])
        offsets = np.concatenate([part.offsets for part in parts.values()])
        return VectorSet(vectors, np.cumsum(counts) - counts, np.cumsum(counts), offsets)

    def _warn_of_waiting(self, connection: Connection, state: State) -> None:
        count = _count_waiting(connection, state)
        if count and not self._has_warned:
            message = "%s document(s) still wait for their vectors. Run `textsim index` or Index.embed again to finish."
            logging.getLogger("textsim").warning(message, f"{count:,}")
        self._has_warned = count > 0


def _read_part(connection: Connection, about: VectorState, rows: Array, live: Array) -> _Part:
    from textsim.search.dense import with_bounds
    from textsim.store.passage_vectors import read_passage_vectors
    from textsim.store.vectors import read_vectors

    if not about.get("by_passage"):
        return _Part(with_bounds(read_vectors(connection, rows, live, about["dimensions"])), live)
    vectors, owners, offsets = read_passage_vectors(connection, rows[live], about["dimensions"])
    return _Part(with_bounds(vectors), live, np.bincount(np.flatnonzero(live)[owners], minlength=len(live)), offsets)


def _count_waiting(connection: Connection, state: State) -> int:
    from textsim.store.vectors import rows_from

    return len(rows_from(connection, vector_state(state)["next_row"]))


def describe_vectors(connection: Connection, state: State) -> dict[str, object] | None:
    """What `Index.info` says of the vectors."""
    about = state.vectors
    if about is None:
        return None
    facts: dict[str, object] = {"encoder": about["encoder"], "dimensions": about["dimensions"]}
    if about.get("by_passage"):
        facts |= {"model": about.get("model"), "waiting": _count_waiting(connection, state)}
    return facts


def model_of(state: State) -> str | None:
    """The name or the folder of a semantic index's model. None for any other index."""
    return state.vectors.get("model") if state.vectors else None


def vector_state(state: State) -> VectorState:
    """What an index records about its vectors. Raises InputError if it has none."""
    if state.vectors is None:
        raise InputError(
            "The index stores no vectors. Make them with `textsim index --semantic`, `textsim embed` or Index.embed."
        )
    return state.vectors
