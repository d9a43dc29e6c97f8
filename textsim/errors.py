"""The exceptions that textsim raises. Each message names the cause and the fix."""


class TextsimError(Exception):
    """The base class of every error that textsim raises on purpose."""


class InputError(TextsimError, ValueError):
    """An argument, a document or a file that cannot be used as given."""


class UnknownIdError(TextsimError, KeyError):
    """An id that the index does not hold."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes


class StorageError(TextsimError):
    """An index file that cannot be opened, read or written."""
