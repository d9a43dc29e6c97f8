"""scikit-learn's estimator conventions, without depending on it."""

import inspect
from typing import TYPE_CHECKING, Any, Self

from textsim.errors import InputError, NotFittedError

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Estimator:
    """The base of the classes that follow scikit-learn's conventions.

    A subclass's `__init__` only stores its arguments. Its `fit` checks them, and sets attributes that end in "_".
    """

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the constructor's arguments.

        Args:
            deep: Ignored. scikit-learn passes it.

        Returns:
            Each argument's value, by its name.
        """
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: object) -> Self:
        """Change some of the constructor's arguments. Call `fit` afterwards.

        Args:
            **params: The new values, by name.

        Returns:
            This estimator.

        Raises:
            InputError: If the constructor has no such argument.
        """
        known = self.get_params()
        for name, value in params.items():
            if name not in known:
                raise InputError(f"{type(self).__name__} has no parameter {name!r}. It has {', '.join(known)}.")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = {
            name: value for name, value in self.get_params().items() if repr(value) != repr(defaults[name].default)
        }
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in changed.items())})"

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> "Tags":
        """Describe the estimator to scikit-learn. Only scikit-learn calls this, so the import cannot fail."""
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    # scikit-learn's checks look for the wording of the next two messages.
    def _fit_width(self, shape: tuple[int, ...] | None) -> None:
        """Record how many columns `fit` was given. `shape` is None for input without columns, such as texts."""
        if shape is None:
            vars(self).pop("n_features_in_", None)
        elif shape[1] == 0:
            raise InputError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required. Add a column.")
        else:
            self.n_features_in_ = shape[1]

    def _check_width(self, width: int) -> None:
        if width != self.n_features_in_:
            raise InputError(
                f"X has {width} features, but {type(self).__name__} is expecting {self.n_features_in_} features as "
                "input. Give it the columns that it was fitted on."
            )
