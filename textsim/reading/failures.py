"""Whatever goes wrong with a file, as an InputError that names it."""

from collections.abc import Iterator
from contextlib import contextmanager

from textsim.errors import InputError


@contextmanager
def failures_named(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__
    except Exception as error:  # each format's library has its own exceptions for a damaged file
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: {error.strerror}. Check the path, its permissions and the disk.") from error
        raise InputError(
            f"{name}: the file is damaged, or not of the type that its name says ({str(error) or repr(error)}). "
            "Save it again, or give its real type with --format."
        ) from error
