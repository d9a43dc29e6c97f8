"""The exceptions that textsim raises. Each message names the cause and the fix."""


class TextsimError(Exception):
    """The base class of every error that textsim raises on purpose. Its message names the cause and the fix.

    Example:
        >>> from textsim import Analyzer
        >>> try:
        ...     Analyzer()(None)
        ... except TextsimError as error:
        ...     print(type(error).__name__)
        InputError
    """


class InputError(TextsimError, ValueError):
    """An argument, a document or a file that cannot be used as given."""


class ClaimedIdError(InputError):
    """A document whose id is already used by a document from another file."""


class FieldError(InputError):
    """A field of the metadata that cannot be compared or ordered as asked.

    Args:
        message: The cause and the fix.
        field: The field's name.
        cell: The stored value that stands in the way, if one does.
    """

    def __init__(self, message: str, field: str = "", cell: str | None = None) -> None:
        super().__init__(message)
        self.field, self.cell = field, cell

    @classmethod
    def missing(cls, field: str) -> "FieldError":
        """Make the error for a field that no document has."""
        return cls(f"No document has the field {field!r}. Check its spelling and letter case.", field)


class QueryLimitError(InputError):
    """A query with too many clauses, or with brackets that nest too deep."""


class UnknownIdError(TextsimError, KeyError):
    """An id that the index does not hold."""

    @classmethod
    def of(cls, id: str) -> "UnknownIdError":
        """Make the error for a missing id.

        Args:
            id: The id that was asked for.

        Returns:
            The error, to be raised.
        """
        return cls(f"The index has no document with the id {id!r}.")

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes


class StorageError(TextsimError):
    """An index file that cannot be opened, read or written."""


class DamagedIndexError(StorageError):
    """An index whose content is not what textsim wrote.

    Args:
        cause: What is wrong, as a clause of the message.
        repairable: Whether the stored text is intact, so that `Index.rebuild` mends the index.
    """

    def __init__(self, cause: str, repairable: bool = True) -> None:
        super().__init__(cause, repairable)

    def __str__(self) -> str:
        cause, repairable = self.args
        fix = "`textsim rebuild` remakes it from the stored text" if repairable else "Restore a copy, or index afresh"
        return f"The index is damaged: {cause}. {fix}."


class NotFittedError(TextsimError, ValueError, AttributeError):
    """An estimator that is used before `fit`. Its bases are those of scikit-learn's own error."""
