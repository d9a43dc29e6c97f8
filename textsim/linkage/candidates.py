"""For each left row, the right rows that are worth scoring: those most alike in their character n-grams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textsim.analysis.codepoints import decode_lines, encode_lines
from textsim.analysis.spans import number_spans
from textsim.fuzzy.jamo import spell
from textsim.linkage.names import Names
from textsim.linkage.shortlist import shortlist
from textsim.runtime.compiler import Array, kernel
from textsim.vectors.counts import count_tokens
from textsim.vectors.weights import column_totals, normalise_rows, smooth_idf

_FIRST_WIDE = 0x2E80  # Hangul, Han and kana start here
# How far the best match may trail by n-grams: a share, or the n-grams that a typo or another word order spoils.
_MARGIN, _SPOILT_GRAMS = 0.15, 3
# One typo spoils most n-grams of a name of so few characters. Its match may be a little longer.
_SHORT_LEFT, _SHORT_RIGHT = 8, 12


class Pairs(NamedTuple):
    lefts: Array
    rights: Array


class Column(NamedTuple):
    """One column of both tables. The right rows come first, and the left rows are numbered on from them."""

    names: Names
    weight: float


def presence(numbers: Array, bounds: Array) -> sparse.csr_matrix:
    """A matrix with a 1 for each distinct number of each row."""
    height = len(bounds) - 1
    counted = count_tokens(numbers, bounds, np.arange(height, dtype=np.int32), by_text=True)
    row_bounds = counted.bounds[np.searchsorted(counted.keys, np.arange(height + 1))]
    parts = np.ones(len(counted.members)), counted.members.view(np.int32), row_bounds
    return sparse.csr_matrix(parts, shape=(height, int(numbers.max(initial=0)) + 1))


def frequencies(matrix: sparse.csr_matrix, height: int) -> Array:
    """In how many of the first `height` rows each column has an entry."""
    end = matrix.indptr[height]
    return column_totals(matrix.data[:end], matrix.indices[:end], matrix.shape[1])[0]


@kernel
def _gram_ends(codes: Array, bounds: Array, narrow: int, wide: int) -> Array:
    """The end of the n-gram at each place: it has `wide` characters in East Asian scripts, and `narrow` in others."""
    ends = np.empty(bounds[-1], np.int32)
    for name in range(len(bounds) - 1):
        for start in range(bounds[name], bounds[name + 1]):
            length = wide if codes[np.uint64(start + 1)] >= _FIRST_WIDE else narrow
            ends[np.uint64(start)] = min(start + length, bounds[name + 1] + 1)
    return ends


def _grams(codes: Array, bounds: Array, narrow: int, wide: int) -> sparse.csr_matrix:
    """The n-grams of names that are laid out as in `Names`. The line breaks mark a name's start and its end."""
    ends = _gram_ends(codes, bounds, narrow, wide)
    numbers = number_spans(codes, np.arange(len(ends), dtype=np.int32), ends, np.zeros(len(ends), np.uint8))[0]
    return presence(numbers, bounds)


def _vectors(matrices: Sequence[sparse.csr_matrix], columns: Sequence[Column], right_count: int) -> sparse.csr_matrix:
    """Weigh each column's matrix in place, and lay them side by side, so that a cosine is the mean of theirs."""
    total = sum(column.weight for column in columns)
    for matrix, column in zip(matrices, columns, strict=True):
        weights = smooth_idf(right_count, frequencies(matrix, right_count)).take(matrix.indices)
        normalise_rows(weights, matrix.indptr, True)
        matrix.data = np.multiply(weights, np.sqrt(column.weight / total), dtype=np.float32)
    return matrices[0] if len(matrices) == 1 else sparse.hstack(matrices, format="csr")


class Candidates:
    """Searches pairs of syllables and runs of three other letters; and for short names, their jamo too."""

    def __init__(self, columns: Sequence[Column], right_count: int) -> None:
        self._columns = columns
        self._lengths = np.sum([column.names.lengths for column in columns], axis=0)
        matrices = [_grams(column.names.codes, column.names.bounds, 3, 2) for column in columns]
        self._vectors = _vectors(matrices, columns, right_count)

    def find(self, lefts: Array, rights: Array, count: int, only_best: bool) -> list[Pairs]:
        """About `count` of `rights` for each of `lefts`. With `only_best`, those far behind the best may be missing."""
        margins = np.maximum(_SPOILT_GRAMS / self._lengths[lefts], _MARGIN if only_best else 1)
        found = [_pairs(shortlist(self._vectors[rights], self._vectors[lefts], count, margins), lefts, rights)]
        lefts, rights = lefts[self._lengths[lefts] <= _SHORT_LEFT], rights[self._lengths[rights] <= _SHORT_RIGHT]
        if len(lefts) and len(rights):
            rows = np.concatenate([rights, lefts])
            vectors = _vectors([_letter_grams(each.names, rows) for each in self._columns], self._columns, len(rights))
            listed = shortlist(vectors[: len(rights)], vectors[len(rights) :], count, np.ones(len(lefts)))
            found.append(_pairs(listed, lefts, rights))
        return found


def _letter_grams(names: Names, rows: Array) -> sparse.csr_matrix:
    """Runs of three jamo, and pairs of other letters."""
    lines = decode_lines(names.codes[1:])
    spelt = spell("\n".join([lines[row] for row in rows.tolist()]), "jamo")
    codes, bounds = encode_lines(["", *spelt.split("\n")])
    return _grams(codes, bounds[1:] - 1, 2, 3)


def _pairs(found: Array, lefts: Array, rights: Array) -> Pairs:
    queries, places = np.nonzero(found >= 0)
    return Pairs(lefts[queries], rights[found[queries, places]])
