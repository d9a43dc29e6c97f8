"""What the classifiers share: labels, accuracy and scikit-learn's conventions."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from textsim.errors import InputError
from textsim.estimator import Estimator
from textsim.runtime.compiler import Array


class Classifier(Estimator, ABC):
    classes_: Array

    @abstractmethod
    def predict(self, X: Any) -> Array: ...

    def score(self, X: Any, y: Any) -> float:
        """The share of rows whose label is predicted rightly."""
        predicted = self.predict(X)
        return float(np.mean(predicted == _checked_labels(y, len(predicted))))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags, tags.target_tags.required = "classifier", ClassifierTags(), True
        return tags

    def _fit_labels(self, y: Any, rows: int) -> Array:
        """Set `classes_`, and return each row's place in it."""
        self.classes_, codes = np.unique(_checked_labels(y, rows), return_inverse=True)
        return codes


def _checked_labels(y: Any, rows: int) -> Array:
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
