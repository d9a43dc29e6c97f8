"""What the classifiers share: labels, accuracy and scikit-learn's conventions."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from textsim.errors import InputError
from textsim.estimator import Estimator
from textsim.metrics.inputs import PointsLike
from textsim.runtime.compiler import Array

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Classifier(Estimator, ABC):
    """The base of the classifiers. After `fit`, `classes_` holds the distinct labels in sorted order."""

    classes_: Array

    @abstractmethod
    def predict(self, X: PointsLike) -> Array:
        """The label of each row."""

    def score(self, X: PointsLike, y: ArrayLike) -> float:
        """Measure the accuracy on labelled data.

        Args:
            X: The points, as for `predict`.
            y: The true label of each.

        Returns:
            The share of points whose label is predicted correctly, from 0 to 1.

        Raises:
            NotFittedError: If `fit` has not been called.
            InputError: If X does not suit `predict`, or y lacks a valid label for a point.
        """
        predicted = self.predict(X)
        return float(np.mean(predicted == _checked_labels(y, len(predicted))))

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags, tags.target_tags.required = "classifier", ClassifierTags(), True
        return tags

    def _fit_labels(self, y: ArrayLike, rows: int) -> Array:
        """Set `classes_`, and return each row's place in it."""
        self.classes_, codes = np.unique(_checked_labels(y, rows), return_inverse=True)
        return codes


def _checked_labels(y: ArrayLike, rows: int) -> Array:
    labels = np.asarray(y) if hasattr(y, "__array__") else np.array(y, dtype=object)
    if rows == 0 or labels.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"y should be a 1d array with a label for each row, of one or more. X has {rows} rows, "
            f"and y the shape {labels.shape}."
        )
    labels = labels.ravel()
    if labels.dtype.kind == "O":
        values = labels.tolist()
        if all(isinstance(value, str) for value in values):
            return labels
        if not all(isinstance(value, int | float | np.number | np.bool_) for value in values):
            raise InputError("Unknown label type: labels must be all strings or all whole numbers, with none missing.")
        labels = np.array(values)
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == np.round(labels))).all():
        raise InputError("y is continuous, or holds NaN. Labels must be strings or whole numbers.")
    return labels
