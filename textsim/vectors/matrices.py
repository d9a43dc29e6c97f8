"""Count matrices from batches of terms.

The steps pass bare arrays, since making a SciPy matrix takes longer than analysing a text.
"""

import copy
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.terms import Terms
from textsim.runtime.compiler import Array, kernel
from textsim.runtime.threads import map_threads
from textsim.validation import LONGEST_TEXT
from textsim.vectors.counts import count_tokens

Result = TypeVar("Result")


class SparseRows(NamedTuple):
    """The arrays of a CSR matrix, under SciPy's names."""

    data: Array
    indices: Array
    indptr: Array


def map_terms(analyzer: Analyzer, use: Callable[[Terms], Result], texts: Iterable[str | Sequence[str]]) -> list[Result]:
    """Analyse texts in batches, and return what `use` makes of each batch's terms.

    A single text takes a shorter way, on which `Terms.vocabulary` may list a term twice.
    """
    if type(texts) is list and len(texts) == 1 and type(texts[0]) is str and len(texts[0]) <= LONGEST_TEXT:
        tokens = analyzer(texts[0])
        return [use(Terms(tokens, np.arange(len(tokens), dtype=np.int32), np.array([0, len(tokens)])))]
    return analyzer.map(lambda analysis: use(analysis.terms), texts)


def columns_of(terms: Sequence[str], vocabulary: Mapping[str, int]) -> Array:
    """Each term's column, or -1 outside the vocabulary."""
    return np.fromiter(map(vocabulary.get, terms, repeat(-1)), np.int32, len(terms))


@kernel
def _known_columns(columns: Array, numbers: Array, bounds: Array) -> tuple[Array, Array, Array]:
    """The columns of the numbers that have one, with their bounds and the number of each row."""
    known, known_bounds = np.empty(len(numbers), np.int32), np.empty(len(bounds), np.int64)
    rows = np.empty(len(bounds) - 1, np.int32)
    size = known_bounds[0] = 0
    for row in range(len(rows)):
        for place in range(bounds[row], bounds[row + 1]):
            column = known[np.uint64(size)] = columns[np.uint64(numbers[np.uint64(place)])]
            size += column >= 0
        rows[row], known_bounds[row + 1] = row, size
    return known[:size], known_bounds, rows


@kernel
def _with_empty_rows(keys: Array, bounds: Array, height: int) -> Array:
    """Bounds for all `height` rows, from those of the rows `keys` that have entries."""
    all_bounds, key = np.empty(height + 1, np.int64), 0
    for row in range(height + 1):
        all_bounds[row] = bounds[key]
        key += key < len(keys) and keys[key] == row
    return all_bounds


def count_rows(terms: Terms, vocabulary: Mapping[str, int]) -> SparseRows:
    """Count each text's terms in their columns. Terms outside the vocabulary are left out."""
    columns, bounds, rows = _known_columns(columns_of(terms.vocabulary, vocabulary), terms.numbers, terms.bounds)
    keys, bounds, members, counts = count_tokens(columns, bounds, rows, by_text=True)
    return SparseRows(counts, members.view(np.int32), _with_empty_rows(keys, bounds, len(rows)))


def move_columns(counts: SparseRows, columns: Array) -> SparseRows:
    """Column i becomes `columns[i]`, or is left out where that is -1."""
    indices, bounds, _ = _known_columns(columns, counts.indices, counts.indptr)
    is_whole = len(indices) == len(counts.indices)
    return SparseRows(counts.data if is_whole else counts.data[(columns >= 0).take(counts.indices)], indices, bounds)


@functools.lru_cache(maxsize=16)
def _empty_row(width: int) -> sparse.csr_matrix:
    return sparse.csr_matrix((1, width))


def to_csr(parts: Sequence[SparseRows], width: int) -> sparse.csr_matrix:
    """Stack the parts into one SciPy matrix."""
    if len(parts) == 1 and len(parts[0].indptr) == 2:
        matrix = copy.copy(_empty_row(width))  # SciPy's constructor would check the structure
        matrix.data, matrix.indices, matrix.indptr = *parts[0][:2], parts[0].indptr.astype(parts[0].indices.dtype)
        return matrix
    matrices = [sparse.csr_matrix(part, shape=(len(part.indptr) - 1, width)) for part in parts]
    return matrices[0] if len(parts) == 1 else sparse.vstack(matrices, format="csr")


def no_rows() -> SparseRows:
    return SparseRows(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(1, np.int64))


def count_matrix(batches: Sequence[Terms], vocabulary: Mapping[str, int]) -> sparse.csr_matrix:
    """The counts of all batches as one SciPy matrix."""
    return to_csr(map_threads(lambda terms: count_rows(terms, vocabulary), batches) or [no_rows()], len(vocabulary))
