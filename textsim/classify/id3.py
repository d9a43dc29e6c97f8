"""`ID3Classifier`: a decision tree that splits on information gain."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from textsim.classify import tree
from textsim.classify.base import Classifier
from textsim.classify.tree import Table
from textsim.errors import InputError
from textsim.metrics.inputs import as_matrix
from textsim.runtime.compiler import Array
from textsim.validation import check_count, check_number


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


class ID3Classifier(Classifier):
    """Splits on the attribute with the highest information gain, in bits, or on the first of several.

    The columns of rows, mappings, arrays and data frames are categorical, with a branch for each value; numbers and
    missing values are categories too. A column of a sparse matrix is a term that is present or absent.
    A row whose value a node never saw gets that node's majority. A tied majority goes to the first of `classes_`.

    max_depth: the most splits on a path. min_samples_leaf: the fewest training rows in every branch of a split.
    min_gain: the least gain worth a split.
    """

    def __init__(self, max_depth: int | None = None, *, min_samples_leaf: int = 1, min_gain: float = 0.0) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_gain = min_gain

    def fit(self, X: Any, y: Any) -> Self:
        cells, names = as_grid(X)
        limits = tree.Limits(
            cells.shape[0] if self.max_depth is None else min(check_count(self.max_depth, "max_depth"), cells.shape[0]),
            min(check_count(self.min_samples_leaf, "min_samples_leaf", 1), cells.shape[0]),
            check_number(self.min_gain, "min_gain", 0, math.inf),
        )
        self._fit_width(cells.shape)
        labels = self._fit_labels(y, cells.shape[0])
        self._names, self._categories = names, None if sparse.issparse(cells) else categories_of(cells)
        self.tree_ = tree.grow(self._table(cells), labels, limits)
        self.depth_ = int(self.tree_.nodes[tree.DEPTH].max())
        return self

    def predict(self, X: Any) -> Array:
        shares, places = self._stops(X)
        return np.asarray(self.classes_[shares.argmax(axis=1)][places])

    def predict_proba(self, X: Any) -> Array:
        """Each label's share of the training rows where a row stops, in the order of `classes_`."""
        shares, places = self._stops(X)
        return shares.take(places, axis=0)

    def rules(self, feature_names: Sequence[Any] | None = None, max_depth: int | None = None) -> str:
        """The tree as indented text, with each split's gain, cut off below `max_depth`."""
        self._require_fit()
        names = feature_names if feature_names is not None else self._names
        if names is None:
            names = [f"x{column}" for column in range(self.n_features_in_)]
        if len(names) != self.n_features_in_:
            raise InputError(f"There are {len(names)} feature names for {self.n_features_in_} columns. Give one each.")
        return "\n".join(self._lines(names, self.depth_ if max_depth is None else check_count(max_depth, "max_depth")))

    def __str__(self) -> str:
        return self.rules() if hasattr(self, "tree_") else repr(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _table(self, cells: Any) -> tree.Table:
        if self._categories is None:
            return presence_table(cells if sparse.issparse(cells) else sparse.csr_matrix(as_matrix(cells, "X")))
        if sparse.issparse(cells):
            raise InputError("The tree was fitted on categories, and X is sparse. Give both in one form.")
        return category_table(cells, self._categories)

    def _stops(self, X: Any) -> tuple[Array, Array]:
        """The shares of the labels at the nodes where rows stop, and each row's place among those."""
        self._require_fit()
        cells = as_grid(X, self._names).cells
        self._check_width(cells.shape[1])
        stops = tree.walk(self.tree_.nodes, self._table(cells))
        is_reached = np.bincount(stops) > 0
        counts = tree.label_counts(self.tree_, np.flatnonzero(is_reached), len(self.classes_))
        return counts / counts.sum(axis=1, keepdims=True), (np.cumsum(is_reached) - 1)[stops]

    def _lines(self, names: Sequence[Any], deepest: int) -> Iterator[str]:
        nodes, values = self.tree_.nodes, [value for column in self._categories or () for value in column]
        pending = [(0, "")]
        while pending:
            node, condition = pending.pop()
            attribute, depth = nodes[tree.ATTRIBUTE, node], nodes[tree.DEPTH, node]
            counts = tree.label_counts(self.tree_, np.array([node]), len(self.classes_))[0]
            if attribute == tree.LEAF or depth >= deepest:
                outcome = f"{_shown(self.classes_[counts.argmax()])} ({counts.max()} of {counts.sum()})"
            else:
                name = _shown(names[attribute])
                outcome = f"split on {name} (gain {self.tree_.gains[node]:.6f}, {counts.sum()} rows)"
                children = range(nodes[tree.FIRST_CHILD, node], nodes[tree.END_CHILD, node])
                if self._categories is None:
                    pending += zip(children, (f"if not {name}: ", f"if {name}: "), strict=True)
                else:
                    pending += [
                        (each, f"if {name} = {_shown(values[nodes[tree.VALUE, each]])}: ") for each in children
                    ][::-1]
            yield "  " * depth + condition + outcome


def _shown(value: Any) -> str:
    """One line, with nothing that could steer a terminal."""
    return str(value) if str(value).isprintable() else repr(str(value))
