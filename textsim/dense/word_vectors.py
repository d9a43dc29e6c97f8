"""`WordVectors`: a vector for each word, and from them one for each text."""

import functools
import os
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.terms import Terms
from textsim.dense import word2vec
from textsim.dense.model import Frozen, freeze, unit_rows, weighted_sums
from textsim.dense.word2vec import read_vectors
from textsim.errors import InputError
from textsim.metrics.inputs import as_analyzer
from textsim.runtime.compiler import Array
from textsim.validation import check_choice, check_count, check_text
from textsim.vectors.matrices import SparseRows, columns_of, count_rows, map_terms, move_columns
from textsim.vectors.weights import sublinear


class SimilarWord(NamedTuple):
    word: str
    score: float


class WordVectors:
    """Made by `train`, by `load`, or from words and an array with a row for each.

    weights: each word's weight in a text's vector; `train` gives smooth idf.
    pieces, piece_vectors: FastText's character n-grams, which give a vector to a word outside `words`.
    """

    def __init__(
        self,
        words: Sequence[str],
        vectors: Any,
        weights: Any = None,
        pieces: Sequence[str] = (),
        piece_vectors: Any = None,
        *,
        analyzer: Any = None,
    ) -> None:
        self.words, self.analyzer = [check_text(word, "A word") for word in words], as_analyzer(analyzer)
        self.vectors = np.asarray(vectors, np.float32, order="C")
        if self.vectors.ndim != 2 or self.vectors.size == 0 or len(self.vectors) != len(self.words):
            raise InputError(f"The vectors have the shape {self.vectors.shape}. Give a row for each of the words.")
        self.dimensions = self.vectors.shape[1]
        self._weights = np.asarray(np.ones(len(self.words)) if weights is None else weights, np.float32)
        self._pieces = {piece: row for row, piece in enumerate(pieces)}
        self._piece_vectors = np.asarray(self.vectors[:0] if piece_vectors is None else piece_vectors, np.float32)
        if self._weights.shape != (len(self.words),) or self._piece_vectors.shape != (len(pieces), self.dimensions):
            raise InputError("The weights or the pieces do not match the vectors. Give one for each.")
        if not all(np.isfinite(each).all() for each in (self.vectors, self._weights, self._piece_vectors)):
            raise InputError("The vectors hold NaN or infinity. Remove those words.")
        self._rows, self._rarest_weight = _rows_by_word(self.words, self.analyzer), self._weights.max()

    @classmethod
    def train(
        cls,
        texts: Iterable[Any],
        method: str = "word2vec",
        *,
        dimensions: int = 100,
        window: int = 5,
        min_count: int = 2,
        epochs: int = 10,
        skip_gram: bool = True,
        seed: int = 0,
        threads: int = 1,
        analyzer: Any = None,
    ) -> Self:
        """Train "word2vec" or "fasttext" on the analyzer's terms. With several threads, each run differs."""
        check_choice(method, "method", ("word2vec", "fasttext"))
        options = {
            "vector_size": check_count(dimensions, "dimensions", 1),
            "window": check_count(window, "window", 1),
            "min_count": check_count(min_count, "min_count", 1),
            "epochs": check_count(epochs, "epochs", 1),
            "sg": int(bool(skip_gram)),
            "seed": check_count(seed, "seed") % 2**32,
            "workers": check_count(threads, "threads", 1),
        }
        analyzer = as_analyzer(analyzer)
        return cls(*word2vec.train(analyzer.many(texts), method, **options), analyzer=analyzer)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, limit: int | None = None, encoding: str = "utf-8", analyzer: Any = None
    ) -> Self:
        """Read the first `limit` words of a word2vec file, text or binary, or a GloVe file; also as .gz or .xz."""
        limit = None if limit is None else check_count(limit, "limit", 1)
        return cls(*read_vectors(path, limit, encoding), analyzer=analyzer)

    def vector(self, word: str) -> Array:
        """The vector of a word as it is written or, failing that, of the term that the analyzer makes of it."""
        return self._resolve(word)[1].copy()

    def nearest(self, word: str, k: int = 10) -> list[SimilarWord]:
        """The k other words with the highest cosine."""
        k, (term, vector) = check_count(k, "k"), self._resolve(word)
        scores = (self.vectors @ unit_rows(vector[None])[0] / self._norms).clip(-1, 1)
        last = max(len(scores) - k - 1, 0)
        near = (scores >= np.partition(scores, last)[last]).nonzero()[0]
        best, own = near[(-scores[near]).argsort(kind="stable")[: k + 1]], self._rows.get(term)
        found = zip(best.tolist(), scores[best].tolist(), strict=True)
        return [SimilarWord(self.words[row], score) for row, score in found if row != own][:k]

    def encode(self, texts: Iterable[Any]) -> Array:
        """For each text, the sum of (1 + ln tf) x weight x vector over its terms, as a float32 row of unit length.

        A text without a known term gives zeros.
        """
        parts = map_terms(self.analyzer, self._encode, texts)
        return parts[0] if len(parts) == 1 else np.concatenate([self.vectors[:0], *parts])

    def to_arrays(self) -> Frozen:
        """JSON settings and plain arrays, for `textsim.dense.from_arrays`."""
        arrays = {"vectors": self.vectors, "weights": self._weights, "piece_vectors": self._piece_vectors}
        return freeze("words", self.analyzer, {"words": self.words, "pieces": list(self._pieces)}, arrays)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array], analyzer: Analyzer) -> Self:
        words, pieces = settings["words"], settings["pieces"]
        return cls(words, arrays["vectors"], arrays["weights"], pieces, arrays["piece_vectors"], analyzer=analyzer)

    @functools.cached_property
    def _norms(self) -> Array:
        norms = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        return np.where(norms > 0, norms, 1)

    def _resolve(self, word: str) -> tuple[str, Array]:
        if check_text(word, "The word") not in self._rows and len(terms := self.analyzer(word)) == 1:
            word = terms[0]
        vector = self.vectors[self._rows[word]] if word in self._rows else self._from_pieces(word)
        if word not in self._rows and not vector.any():
            raise InputError(f"There is no vector for {word!r}. Try another word, or train on text that uses it.")
        return word, vector

    def _from_pieces(self, word: str) -> Array:
        rows = [self._pieces[piece] for piece in word2vec.pieces_of(word) if piece in self._pieces]
        return np.asarray(self._piece_vectors[rows].sum(axis=0) / max(len(rows), 1))

    def _encode(self, terms: Terms) -> Array:
        vocabulary, vectors = self._weighted_vectors(terms.vocabulary)
        return _text_vectors(count_rows(terms, vocabulary), vectors)

    def _counts_encoder(self, terms: Sequence[str]) -> Callable[[SparseRows], Array]:
        """`encode`, for texts that are already counted in columns for these sorted terms."""
        vocabulary, vectors = self._weighted_vectors(terms)
        columns = columns_of(terms, vocabulary)
        return lambda counts: _text_vectors(move_columns(counts, columns), vectors)

    def _weighted_vectors(self, terms: Sequence[str]) -> tuple[dict[str, int], Array]:
        """For the terms that have one. They are sorted, so that a text's sum is the same in any batch."""
        known = sorted(set(terms) if self._pieces else self._rows.keys() & terms)
        rows = columns_of(known, self._rows)
        vectors = self.vectors.take(rows, axis=0) * self._weights.take(rows)[:, None]
        for place in (rows < 0).nonzero()[0] if self._pieces else ():
            vectors[place] = self._from_pieces(known[place]) * self._rarest_weight
        return dict(zip(known, range(len(known)), strict=True)), vectors


def _text_vectors(counts: SparseRows, vectors: Array) -> Array:
    return unit_rows(weighted_sums(sublinear(counts.data), counts.indices, counts.indptr, vectors))


def _rows_by_word(words: Sequence[str], analyzer: Analyzer) -> dict[str, int]:
    """A word's first row. "Seoul" also answers for "seoul", which is all that a folding analyzer ever asks for."""
    rows = dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
    for row, word in enumerate(words):
        if word != word.lower() or not unicodedata.is_normalized("NFKC", word):
            rows.setdefault(analyzer.folding(word), row)
    return rows
