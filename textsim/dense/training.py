"""Train Word2Vec or FastText with gensim, and keep only plain arrays."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.vectors.weighting import smooth_idf

_SHORTEST_PIECE, _LONGEST_PIECE = 2, 4  # a syllable says as much as two or three letters
_LONGEST_SENTENCE = 10_000  # gensim ignores the rest of a longer one
_BUCKETS_PER_PIECE, _MOST_BUCKETS = 4, 2_000_000


class Trained(NamedTuple):
    words: list[str]
    vectors: Array
    weights: Array
    pieces: list[str]
    piece_vectors: Array


def pieces_of(word: str) -> list[str]:
    """FastText's character n-grams."""
    marked, lengths = f"<{word}>", range(_SHORTEST_PIECE, _LONGEST_PIECE + 1)
    return [marked[start : start + length] for length in lengths for start in range(len(marked) - length + 1)]


def train(documents: Sequence[list[str]], method: str, min_count: int, **options: Any) -> Trained:
    try:
        from gensim.models import fasttext, word2vec
    except ImportError as error:
        raise InputError(
            f"Training word vectors needs the gensim extra ({error}). "
            'In your clone of textsim, run: pip install ".[gensim]"'
        ) from error
    counts = Counter(term for terms in documents for term in terms)
    if not (frequent := [term for term, count in counts.items() if count >= min_count]):
        raise InputError(f"No term occurs {min_count} times. Lower min_count, or train on more text.")
    sentences = [
        terms[start : start + _LONGEST_SENTENCE]
        for terms in documents
        for start in range(0, len(terms), _LONGEST_SENTENCE)
    ]
    if method == "word2vec":
        found, pieces = word2vec.Word2Vec(sentences, min_count=min_count, **options).wv, []
        piece_vectors = found.vectors[:0]
    else:
        # Only pieces that were trained are kept, by name: the other buckets are noise, and loading needs no hash.
        pieces = sorted({piece for word in frequent for piece in pieces_of(word)})
        buckets = min(_BUCKETS_PER_PIECE * len(pieces), _MOST_BUCKETS)
        options |= {"min_n": _SHORTEST_PIECE, "max_n": _LONGEST_PIECE, "bucket": buckets}
        found = fasttext.FastText(sentences, min_count=min_count, **options).wv
        piece_vectors = found.vectors_ngrams[[fasttext.ft_hash_bytes(piece.encode()) % buckets for piece in pieces]]
    frequencies = Counter(term for terms in documents for term in set(terms))
    idf = smooth_idf(len(documents), np.array([frequencies[word] for word in found.index_to_key]))
    return Trained(found.index_to_key, found.vectors, idf, pieces, piece_vectors)
