"""Word2Vec, FastText and GloVe vectors: read from their files, or trained with gensim."""

import codecs
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from textsim.choices import WordModel
from textsim.errors import InputError
from textsim.io.streams import open_bytes
from textsim.runtime.compiler import Array
from textsim.vectors.weights import smooth_idf

_LONGEST_LINE = 1 << 20
_ADVICE = "Use a word2vec or GloVe file; of a fastText model, the .vec file"
_SHORTEST_PIECE, _LONGEST_PIECE = 2, 4  # a syllable says as much as two or three letters
_LONGEST_SENTENCE = 10_000  # gensim ignores the rest of a longer one
_BUCKETS_PER_PIECE, _MOST_BUCKETS = 4, 2_000_000

Entry = tuple[bytes, bytes]  # a word, and its vector as little-endian float32


# Reading


def read_vectors(path: str | os.PathLike[str], limit: int | None, encoding: str) -> tuple[list[str], Array]:
    """The first `limit` words of a file, and their vectors.

    The content tells the format. Memory grows with what is read, never with the size that a header claims.
    """
    words, values = [], bytearray()
    try:
        with open_bytes(Path(path)) as file:
            for word, vector in islice(_entries(file), limit):
                # word2vec cuts long words at a byte, even within a character, so an unfinished end is let pass.
                words.append(codecs.getincrementaldecoder(encoding)().decode(word))
                values += vector
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{path}: word {len(words) + 1} is not in {encoding}. Pass the right encoding=.") from error
    except Exception as error:  # each compression has its own exceptions for a damaged file
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}. {_ADVICE}.") from error
    if not words:
        raise InputError(f"{path} holds no vectors. {_ADVICE}.")
    return words, np.frombuffer(values, "<f4").reshape(len(words), -1)


def _entries(file: BinaryIO) -> Iterator[Entry]:
    first = file.readline(_LONGEST_LINE).removeprefix(codecs.BOM_UTF8)
    fields, lines = first.split(), iter(lambda: file.readline(_LONGEST_LINE), b"")
    if len(fields) != 2 or not all(map(bytes.isdigit, fields)):
        yield from _text_entries(chain([first], lines), len(fields) - 1, 1)
        return
    count, width = map(int, fields)
    second, found = next(lines, b""), 0
    is_text = _parsed(second, width) is not None
    for entry in _text_entries(chain([second], lines), width, 2) if is_text else _binary_entries(second, file, width):
        found += 1
        yield entry
    if found != count:
        raise InputError(f"its header promises {count:,} words, and it holds {found:,}")


def _text_entries(lines: Iterator[bytes], width: int, first_number: int) -> Iterator[Entry]:
    for number, line in enumerate(lines, first_number):
        if line.strip():
            entry = _parsed(line, width)
            if entry is None:
                raise InputError(f"line {number:,} is not a word followed by {max(width, 1):,} numbers")
            yield entry


def _parsed(line: bytes, width: int) -> Entry | None:
    """The word and the vector of a text line, or None if it is not a word and `width` numbers.

    It splits from the right, since some of GloVe's words hold spaces. If such a word ends in a number, the line has
    too many numbers.
    """
    fields = line.rsplit(None, width)
    if not 0 < width == len(fields) - 1 or (b" " in fields[0] and _floats(fields[0].split()[-1:])):
        return None
    vector = _floats(fields[1:])
    return (fields[0], vector) if vector else None


def _floats(fields: list[bytes]) -> bytes | None:
    try:
        return np.array(list(map(float, fields)), "<f4").tobytes()
    except ValueError:
        return None


def _binary_entries(pending: bytes, file: BinaryIO, width: int) -> Iterator[Entry]:
    start = 0
    while True:
        space = pending.find(b" ", start)
        end = space + 1 + 4 * width
        if space >= 0 and end <= len(pending):
            yield pending[start:space].lstrip(b"\n"), pending[space + 1 : end]
            start = end
            continue
        more = file.read(_LONGEST_LINE) if len(pending) - start <= _LONGEST_LINE else b""
        if more:
            pending, start = pending[start:] + more, 0
        elif pending[start:].strip():
            raise InputError("it is cut short or damaged")
        else:
            return


# Training


class Trained(NamedTuple):
    """The arguments of `WordVectors`."""

    words: list[str]
    vectors: Array
    weights: Array
    pieces: list[str]
    piece_vectors: Array


def pieces_of(word: str) -> list[str]:
    """FastText's character n-grams."""
    marked, lengths = f"<{word}>", range(_SHORTEST_PIECE, _LONGEST_PIECE + 1)
    return [marked[start : start + length] for length in lengths for start in range(len(marked) - length + 1)]


def train_vectors(documents: Sequence[list[str]], method: WordModel, min_count: int, **options: int) -> Trained:
    """Train on the terms of documents. `options` go to gensim."""
    try:
        from gensim.models import fasttext, word2vec
    except ImportError as error:
        raise InputError(
            f"Training word vectors needs the gensim extra ({error}). "
            'In your clone of textsim, run: pip install ".[gensim]"'
        ) from error
    counts = Counter(term for terms in documents for term in terms)
    frequent = [term for term, count in counts.items() if count >= min_count]
    if not frequent:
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
