"""`ID3Classifier`: a decision tree that splits on information gain."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from textsim.classify import tree
from textsim.classify.base import Classifier
from textsim.classify.tree import Table
from textsim.errors import InputError
from textsim.metrics.inputs import Matrix, PointsLike, as_matrix
from textsim.runtime.compiler import Array
from textsim.validation import check_count, check_number

if TYPE_CHECKING:
    from sklearn.utils import Tags


# A sparse matrix, an array, a data frame, or rows that are lists or mappings from column names to values.
TableLike: TypeAlias = PointsLike | Sequence[Sequence[object]] | Sequence[Mapping[str, object]]


class ID3Classifier(Classifier):
    """A decision tree that splits on the column with the highest information gain, or on the first of several.

    Every column of a table is categorical, with a branch for each value. Numbers and missing values are categories too.
    A column of a sparse matrix is a term that is present or absent. A row whose value a node never saw gets that node's
    majority label. A tied majority goes to the first of `classes_`.

    Args:
        max_depth: The most splits on a path. None sets no limit.
        min_samples_leaf: The fewest training rows in every branch of a split.
        min_gain: The least gain, in bits, that is worth a split.

    Attributes:
        classes_: After `fit`, the distinct labels in sorted order.
        depth_: After `fit`, the number of splits on the longest path.

    Example:
        >>> days = [{"날씨": "맑음"}, {"날씨": "비"}, {"날씨": "맑음"}]
        >>> model = ID3Classifier().fit(days, ["산책", "독서", "산책"])
        >>> model.predict([{"날씨": "비"}]).tolist()
        ['독서']
    """

    def __init__(self, max_depth: int | None = None, *, min_samples_leaf: int = 1, min_gain: float = 0.0) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.min_gain = min_gain

    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Grow the tree.

        Args:
            X: A list of rows or of mappings, an array, a data frame, or a sparse matrix. Texts need a `Vectorizer`.
            y: A label for each row, all strings or all whole numbers.

        Returns:
            This classifier.

        Raises:
            InputError: If an option is invalid, X is not a table, or y lacks a valid label for a row.
        """
        cells, names = _as_grid(X)
        limits = tree.Limits(
            cells.shape[0] if self.max_depth is None else min(check_count(self.max_depth, "max_depth"), cells.shape[0]),
            min(check_count(self.min_samples_leaf, "min_samples_leaf", 1), cells.shape[0]),
            check_number(self.min_gain, "min_gain", 0, math.inf),
        )
        self._fit_width(cells.shape)
        labels = self._fit_labels(y, cells.shape[0])
        self._names, self._categories = names, None if sparse.issparse(cells) else _categories_of(cells)
        self.tree_ = tree.grow(self._table(cells), labels, limits)
        self.depth_ = int(self.tree_.nodes[tree.DEPTH].max())
        return self

    def predict(self, X: TableLike) -> Array:
        """Predict the label of each row.

        Args:
            X: The rows, with the columns that `fit` was given.

        Returns:
            An array with a label for each row.

        Raises:
            NotFittedError: If `fit` has not been called.
            InputError: If X has other columns, or is sparse while the training data was not.
        """
        shares, places = self._stops(X)
        return np.asarray(self.classes_[shares.argmax(axis=1)][places])

    def predict_proba(self, X: TableLike) -> Array:
        """Give each label's share of the training rows at the node where a row ends up.

        Args:
            X: The rows, with the columns that `fit` was given.

        Returns:
            An array with a row for each row of X and a column for each of `classes_`. Each row sums to 1.

        Raises:
            NotFittedError: If `fit` has not been called.
            InputError: If X has other columns, or is sparse while the training data was not.
        """
        shares, places = self._stops(X)
        return shares.take(places, axis=0)

    def rules(self, feature_names: Sequence[object] | None = None, max_depth: int | None = None) -> str:
        """Show the tree as indented text, with the gain of each split.

        Args:
            feature_names: A name for each column. By default those that `fit` was given, or else x0, x1 and so on.
            max_depth: Show only this many levels of splits. None shows all.

        Returns:
            A line for each node.

        Raises:
            NotFittedError: If `fit` has not been called.
            InputError: If there is not one name for each column, or `max_depth` is not a whole number from 0 up.

        Example:
            >>> print(ID3Classifier().fit([["맑음"], ["비"]], ["산책", "독서"]).rules(["날씨"]))
            split on 날씨 (gain 1.000000, 2 rows)
              if 날씨 = 맑음: 산책 (1 of 1)
              if 날씨 = 비: 독서 (1 of 1)
        """
        self._require_fit()
        names = feature_names if feature_names is not None else self._names
        if names is None:
            names = [f"x{column}" for column in range(self.n_features_in_)]
        if len(names) != self.n_features_in_:
            raise InputError(f"There are {len(names)} feature names for {self.n_features_in_} columns. Give one each.")
        return "\n".join(self._lines(names, self.depth_ if max_depth is None else check_count(max_depth, "max_depth")))

    def __str__(self) -> str:
        return self.rules() if hasattr(self, "tree_") else repr(self)

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = tags.input_tags.allow_nan = True
        return tags

    def _table(self, cells: Matrix) -> tree.Table:
        if self._categories is None:
            return _presence_table(cells if sparse.issparse(cells) else sparse.csr_matrix(as_matrix(cells, "X")))
        if sparse.issparse(cells):
            raise InputError("The tree was fitted on categories, and X is sparse. Give both in one form.")
        return _category_table(cells, self._categories)

    def _stops(self, X: TableLike) -> tuple[Array, Array]:
        """Walk the rows down the tree. Returns the labels' shares at each node reached, and each row's node."""
        self._require_fit()
        cells = _as_grid(X, self._names).cells
        self._check_width(cells.shape[1])
        stops = tree.walk(self.tree_.nodes, self._table(cells))
        is_reached = np.bincount(stops) > 0
        counts = tree.label_counts(self.tree_, np.flatnonzero(is_reached), len(self.classes_))
        return counts / counts.sum(axis=1, keepdims=True), (np.cumsum(is_reached) - 1)[stops]

    def _lines(self, names: Sequence[object], deepest: int) -> Iterator[str]:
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


class _Grid(NamedTuple):
    cells: Matrix  # an array of objects, or a sparse matrix
    names: list[Hashable] | None


def _as_grid(X: Any, known_names: list[Hashable] | None = None) -> _Grid:
    """Convert any table to cells and column names. Named columns are put in the order of `known_names`."""
    if sparse.issparse(X):
        return _Grid(as_matrix(X, "X"), None)
    names = list(X.columns) if hasattr(X, "columns") else None
    if isinstance(X, list | tuple) and X and all(isinstance(row, Mapping) for row in X):
        names = known_names or list({name: None for row in X for name in row})
        X = [[row.get(name) for name in names] for row in X]
    if names and known_names:
        missing = [name for name in known_names if name not in names]
        if missing:
            raise InputError(f"X lacks the column {missing[0]!r}, which the tree was fitted on. Add it.")
        X, names = X[known_names] if names != known_names else X, known_names
    if getattr(getattr(X, "dtype", None), "kind", "") == "c":
        raise InputError("Complex data not supported: X must hold categories.")
    cells = np.asarray(X if names or not hasattr(X, "__array__") else np.asarray(X), dtype=object)
    if cells.ndim != 2:
        raise InputError(
            f"X has the shape {cells.shape}. Reshape your data to rows of one length. Texts need a Vectorizer."
        )
    return _Grid(cells, names)


def _presence_table(matrix: sparse.csr_matrix) -> Table:
    """Encode a sparse matrix for the tree: each column is a term that is present or absent."""
    return Table(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), np.arange(matrix.shape[1] + 1), True)


def _categories_of(cells: Array) -> list[list[Hashable]]:
    """Each column's values, as they first appear."""
    return [list(dict.fromkeys(map(_category, column))) for column in cells.T]


def _category_table(cells: Array, categories: list[list[Hashable]]) -> Table:
    """Encode categorical cells for the tree. A value outside `categories` is left out of its row."""
    first_values, numbers = np.cumsum([0, *map(len, categories)]), np.empty(cells.shape, np.int64)
    for column, values in enumerate(categories):
        known = {value: number for number, value in enumerate(values, first_values[column])}
        numbers[:, column] = [known.get(_category(cell), -1) for cell in cells[:, column]]
    bounds = np.concatenate([[0], np.cumsum((numbers >= 0).sum(axis=1))])
    return Table(bounds, numbers[numbers >= 0].astype(np.uint32), first_values, False)


def _category(cell: object) -> Hashable:
    """A cell's category. Every kind of missing value is None, and an unhashable value is its repr."""
    if type(cell).__hash__ is None:
        return repr(cell)
    same: object = cell == cell  # false for NaN, and neither true nor false for pandas's NA
    return cell if same is True or same is np.True_ else None


def _shown(value: object) -> str:
    """A value as one line of text, with control characters escaped."""
    return str(value) if str(value).isprintable() else repr(str(value))
