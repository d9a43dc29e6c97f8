"""Number the values of categorical attributes, or the terms of a sparse matrix, for a tree."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textsim.classify.tree import Table
from textsim.errors import InputError
from textsim.metrics.inputs import as_matrix


class Grid(NamedTuple):
    cells: Any  # an array of objects, or a sparse matrix
    names: list[Any] | None


def as_grid(X: Any, known_names: list[Any] | None = None) -> Grid:
    """Columns with names, in a data frame or in mappings, are put in the order of `known_names`."""
    if sparse.issparse(X):
        return Grid(as_matrix(X, "X"), None)
    names = list(X.columns) if hasattr(X, "columns") else None
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        names = known_names or list({name: None for row in X for name in row})
        X = [[row.get(name) for name in names] for row in X]
    if names and known_names:
        if missing := [name for name in known_names if name not in names]:
            raise InputError(f"X lacks the column {missing[0]!r}, which the tree was fitted on. Add it.")
        X, names = X[known_names] if names != known_names else X, known_names
    if getattr(getattr(X, "dtype", None), "kind", "") == "c":
        raise InputError("Complex data not supported: X must hold categories.")
    cells = np.asarray(X if names or not hasattr(X, "__array__") else np.asarray(X), dtype=object)
    if cells.ndim != 2:
        raise InputError(
            f"X has the shape {cells.shape}. Reshape your data to rows of one length. Texts need a Vectorizer."
        )
    return Grid(cells, names)


def presence_table(matrix: Any) -> Table:
    return Table(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), np.arange(matrix.shape[1] + 1), True)


def categories_of(cells: Any) -> list[list[Any]]:
    """Each column's values, as they first appear."""
    return [list(dict.fromkeys(map(_category, column))) for column in cells.T]


def category_table(cells: Any, categories: list[list[Any]]) -> Table:
    """A value outside the categories is left out of its row."""
    first_values, numbers = np.cumsum([0, *map(len, categories)]), np.empty(cells.shape, np.int64)
    for column, values in enumerate(categories):
        known = {value: number for number, value in enumerate(values, first_values[column])}
        numbers[:, column] = [known.get(_category(cell), -1) for cell in cells[:, column]]
    bounds = np.concatenate([[0], np.cumsum((numbers >= 0).sum(axis=1))])
    return Table(bounds, numbers[numbers >= 0].astype(np.uint32), first_values, False)


def _category(cell: Any) -> Any:
    """Every kind of missing value is the one category None."""
    if type(cell).__hash__ is None:
        return repr(cell)
    same = cell == cell  # false for NaN, and neither true nor false for pandas's NA
    return cell if same is True or same is np.True_ else None
