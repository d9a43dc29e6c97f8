"""`ID3Classifier`: a decision tree that splits on information gain."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse

from textsim.arguments import check_count, check_number
from textsim.classify import tree
from textsim.classify.attributes import as_grid, categories_of, category_table, presence_table
from textsim.classify.base import Classifier
from textsim.errors import InputError
from textsim.metrics.inputs import as_matrix
from textsim.runtime.compiler import Array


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
