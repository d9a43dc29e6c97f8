"""Write the user's output files atomically, with errors that name the file and the fix."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from textsim.errors import InputError
from textsim.io.paths import given_name
from textsim.runtime.atomic import write_atomically
from textsim.validation import PathName


def check_place(output: Path) -> None:
    """Raise InputError unless a file can be put at this path."""
    name = given_name(output)
    if os.path.isdir(output):
        raise InputError(f"Cannot write {name}: it is a folder. Name a file.")
    if os.path.exists(output) and not (os.path.isfile(output) and os.access(output, os.W_OK)):
        raise InputError(f"Cannot write {name}: it is read-only, or no ordinary file. Choose another name.")
    if not os.access(Path(os.path.realpath(output)).parent, os.W_OK):
        raise InputError(f"Cannot write {name}: its folder is missing or read-only. Choose another.")


def check_not_input(output: PathName, inputs: Iterable[PathName | None]) -> None:
    """Raise InputError if writing the output would overwrite one of the inputs."""
    existing = (path for path in inputs if path and os.path.exists(path))
    if os.path.exists(output) and any(os.path.samefile(output, path) for path in existing):
        raise InputError(f"{given_name(output)} is one of the inputs, and is never overwritten. Choose another name.")


@contextmanager
def replacing(output: Path) -> Iterator[Path]:
    """Give a draft of the same name, which replaces the output once it is complete."""
    with replacing_together([output]) as (draft,):
        yield draft


@contextmanager
def replacing_together(outputs: Sequence[Path]) -> Iterator[list[Path]]:
    """Give a draft for each output. Either all of them replace their outputs, or none does.

    Raises:
        InputError: a draft could not be written or moved. The message names the outputs.
    """
    names = " and ".join(map(given_name, outputs))
    try:
        with write_atomically(*outputs) as drafts:
            yield drafts
    except InputError as error:
        raise InputError(f"Cannot write {names}: {error}") from error
    except OSError as error:
        raise InputError(
            f"Cannot write {names}: {error.strerror or error}. "
            "Check that its folder exists and has room, and that no program has the file open."
        ) from error
