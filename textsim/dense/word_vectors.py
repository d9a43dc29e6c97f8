"""`WordVectors`: a vector for each word, and from them one for each text."""

import functools
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.default import AnalyzerLike, as_analyzer
from textsim.analysis.terms import Terms
from textsim.choices import WORD_MODELS, WordModel
from textsim.dense.model import Frozen, freeze, unit_rows, weighted_sums
from textsim.dense.word2vec import pieces_of, read_vectors, train_vectors
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.validation import PathName, check_choice, check_count, check_text
from textsim.vectors.matrices import SparseRows, columns_of, count_rows, map_terms, move_columns
from textsim.vectors.weights import sublinear


class SimilarWord(NamedTuple):
    """A word that `WordVectors.nearest` found.

    Attributes:
        word: The word.
        score: The cosine of its vector with that of the word asked for.
    """

    word: str
    score: float


class WordVectors:
    """A vector for each word, and from them one for each text. `train` and `load` make one too.

    Args:
        words: The words.
        vectors: A row for each word.
        weights: Each word's weight in a text's vector. By default all weigh alike; `train` gives smooth idf.
        pieces: FastText's character n-grams, which give a vector to a word outside `words`.
        piece_vectors: A row for each piece.
        analyzer: An `Analyzer`, or a tokenizer's name or function. The default is `Analyzer()`.

    Raises:
        InputError: If the arrays do not match the words or the pieces, or hold NaN or infinity.

    Example:
        >>> words = WordVectors(["사과", "배", "금리"], [[1, 0], [0.9, 0.1], [0, 1]])
        >>> words.nearest("사과", k=1)[0].word
        '배'
    """

    def __init__(
        self,
        words: Sequence[str],
        vectors: ArrayLike,
        weights: ArrayLike | None = None,
        pieces: Sequence[str] = (),
        piece_vectors: ArrayLike | None = None,
        *,
        analyzer: AnalyzerLike = None,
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
        texts: Iterable[str | Sequence[str]],
        method: WordModel = "word2vec",
        *,
        dimensions: int = 100,
        window: int = 5,
        min_count: int = 2,
        epochs: int = 10,
        skip_gram: bool = True,
        seed: int = 0,
        threads: int = 1,
        analyzer: AnalyzerLike = None,
    ) -> Self:
        """Train vectors for the analyzer's terms, with gensim.

        Args:
            texts: Strings, or lists of ready-made tokens.
            method: "word2vec", or "fasttext", which also gives unknown words a vector.
            dimensions: The length of a vector.
            window: How many terms on each side are a term's context.
            min_count: Terms that occur less often are left out.
            epochs: The number of passes over the texts.
            skip_gram: Whether to train skip-gram, and not CBOW.
            seed: The seed of the random numbers.
            threads: With more than one, each run differs.
            analyzer: An `Analyzer`, or a tokenizer's name or function. The default is `Analyzer()`.

        Returns:
            The trained vectors.

        Raises:
            InputError: If an option is wrong, no term is frequent enough, or the gensim extra is missing.
        """
        check_choice(method, "method", WORD_MODELS)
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
        return cls(*train_vectors(analyzer.many(texts), method, **options), analyzer=analyzer)

    @classmethod
    def load(
        cls, path: PathName, *, limit: int | None = None, encoding: str = "utf-8", analyzer: AnalyzerLike = None
    ) -> Self:
        """Read a word2vec file, text or binary, or a GloVe file.

        Args:
            path: The file, which may be compressed as .gz or .xz.
            limit: How many words to read, from the first. By default, all.
            encoding: The encoding of the words.
            analyzer: One that cuts text as the file's makers did. The default is `Analyzer()`.

        Returns:
            The file's vectors, all of equal weight.

        Raises:
            InputError: If the file is missing, damaged, or in another format or encoding.
        """
        limit = None if limit is None else check_count(limit, "limit", 1)
        return cls(*read_vectors(path, limit, encoding), analyzer=analyzer)

    def vector(self, word: str) -> Array:
        """Look up a word's vector.

        Args:
            word: A word as it is written or, failing that, a form that the analyzer turns into a known term.

        Returns:
            A copy of the vector.

        Raises:
            InputError: If the word has none.

        Example:
            >>> WordVectors(["먹다"], [[1, 2]]).vector("먹었다").tolist()
            [1.0, 2.0]
        """
        return self._resolve(word)[1].copy()

    def nearest(self, word: str, k: int = 10) -> list[SimilarWord]:
        """Find the other words whose vectors have the highest cosine with a word's.

        Args:
            word: A word as it is written or, failing that, a form that the analyzer turns into a known term.
            k: The most words to return.

        Returns:
            The words with their scores, best first.

        Raises:
            InputError: If the word has no vector.
        """
        k = check_count(k, "k")
        term, vector = self._resolve(word)
        scores = (self.vectors @ unit_rows(vector[None])[0] / self._norms).clip(-1, 1)
        last = max(len(scores) - k - 1, 0)
        near = (scores >= np.partition(scores, last)[last]).nonzero()[0]
        best, own = near[(-scores[near]).argsort(kind="stable")[: k + 1]], self._rows.get(term)
        found = zip(best.tolist(), scores[best].tolist(), strict=True)
        return [SimilarWord(self.words[row], score) for row, score in found if row != own][:k]

    def encode(self, texts: Iterable[str | Sequence[str]]) -> Array:
        """Turn each text into the sum of (1 + ln tf) x weight x vector over its terms.

        Args:
            texts: Strings, or lists of ready-made tokens.

        Returns:
            A float32 row of unit length for each text, or of zeros for one without a known term.

        Raises:
            InputError: If a text is neither a string nor a list of strings.
        """
        parts = map_terms(self.analyzer, self._encode, texts)
        return parts[0] if len(parts) == 1 else np.concatenate([self.vectors[:0], *parts])

    def to_arrays(self) -> Frozen:
        """Describe the model without pickle, for `textsim.dense.from_arrays`.

        Returns:
            `settings` of JSON values, and `arrays` of numbers.
        """
        arrays = {"vectors": self.vectors, "weights": self._weights, "piece_vectors": self._piece_vectors}
        return freeze("words", self.analyzer, {"words": self.words, "pieces": list(self._pieces)}, arrays)

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array], analyzer: Analyzer) -> Self:
        """Rebuild a model. `textsim.dense.from_arrays` picks the class and the analyzer, and calls this.

        Args:
            settings: The JSON values of `to_arrays`.
            arrays: Its arrays.
            analyzer: The analyzer that the model was made with.

        Returns:
            The model.

        Raises:
            InputError: If the arrays do not match the settings.
        """
        words, pieces = settings["words"], settings["pieces"]
        return cls(words, arrays["vectors"], arrays["weights"], pieces, arrays["piece_vectors"], analyzer=analyzer)

    @functools.cached_property
    def _norms(self) -> Array:
        norms = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        return np.where(norms > 0, norms, 1)

    def _resolve(self, word: str) -> tuple[str, Array]:
        if check_text(word, "The word") not in self._rows:
            terms = self.analyzer(word)
            word = terms[0] if len(terms) == 1 else word
        vector = self.vectors[self._rows[word]] if word in self._rows else self._from_pieces(word)
        if word not in self._rows and not vector.any():
            raise InputError(f"There is no vector for {word!r}. Try another word, or train on text that uses it.")
        return word, vector

    def _from_pieces(self, word: str) -> Array:
        rows = [self._pieces[piece] for piece in pieces_of(word) if piece in self._pieces]
        return np.asarray(self._piece_vectors[rows].sum(axis=0) / max(len(rows), 1))

    def _encode(self, terms: Terms) -> Array:
        vocabulary, vectors = self._weighted_vectors(terms.vocabulary)
        return _text_vectors(count_rows(terms, vocabulary), vectors)

    def counts_encoder(self, terms: Sequence[str]) -> Callable[[SparseRows], Array]:
        """Make a function like `encode` for texts that are already counted.

        Args:
            terms: The term of each column of the counts, sorted.

        Returns:
            A function from the counts, as a CSR matrix or its arrays, to their vectors.
        """
        vocabulary, vectors = self._weighted_vectors(terms)
        columns = columns_of(terms, vocabulary)
        return lambda counts: _text_vectors(move_columns(counts, columns), vectors)

    def _weighted_vectors(self, terms: Sequence[str]) -> tuple[dict[str, int], Array]:
        """The terms that have a vector, each with its row, and those vectors times their weights.

        The terms are sorted, so that a text's sum is the same in any batch.
        """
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
