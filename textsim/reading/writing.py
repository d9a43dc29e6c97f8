"""Writing tables: a copy of a file without some of its rows, or a new export."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textsim.arguments import PathName
from textsim.document import Document
from textsim.errors import InputError
from textsim.reading.formats import Format, find_format
from textsim.reading.options import ReadOptions
from textsim.reading.paths import file_at, given_name, source_of

_NEW_TABLE_FORMATS = ("csv", "tsv", "jsonl", "xlsx")


def write_rows(
    source_path: PathName, output_path: PathName, dropped: Sequence[Document], options: ReadOptions | None = None
) -> None:
    """Copy a table file in its own format, without the rows of some documents that were read from it.

    Titles, headers and rows without text stay. The output appears whole or not at all.
    """
    source, output, options = Path(source_path), Path(output_path), options or ReadOptions()
    file, format = file_at(source), find_format(source, options.format)
    if format is None or not format.is_table or file.source_path is None:
        raise InputError(f"Cannot copy the rows of {file.name}: only a table saved as a file has rows to copy.")
    if os.path.exists(output) and os.path.exists(source) and output.samefile(source):
        raise InputError(f"Cannot write {given_name(output)}: it is the input. Choose another name.")
    _check_copy_name(output, source, format)
    with replacing(output) as draft:
        format.load().copy_rows(source, draft, {document.location for document in dropped}, options)
        if {document.source for document in dropped} - {source_of(file, options)}:
            raise InputError(f"{file.name} has changed since it was read. Run again once nothing writes to it.")


def write_table(path: PathName, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Stream rows, each with a value for every column, into a CSV, TSV, JSON Lines or xlsx file."""
    format = _output_format(Path(path), _NEW_TABLE_FORMATS)
    with replacing(Path(path)) as draft:
        format.load().write_new(draft, columns, rows)


def check_output(output: Path, source: PathName | None = None, format: str | None = None) -> None:
    """Refuse, before any long work, a name that `write_rows` from this source, or else `write_table`, would refuse."""
    if source is not None and (source_format := find_format(source, format)):
        _check_copy_name(output, Path(source), source_format)
    else:
        _output_format(output, _NEW_TABLE_FORMATS)
    check_place(output)


def check_place(output: Path) -> None:
    if os.path.isdir(output):
        raise InputError(f"Cannot write {given_name(output)}: it is a folder. Name a file.")
    if not os.access(Path(os.path.realpath(output)).parent, os.W_OK):
        raise InputError(f"Cannot write {given_name(output)}: its folder is missing or read-only. Choose another.")


def _check_copy_name(output: Path, source: Path, format: Format) -> None:
    named = find_format(output)
    if output.suffix.lower() != source.suffix.lower() or not format.is_text or (named and named.is_table):
        _output_format(output, ["xlsx" if format.module == "excel" else format.name])


def _output_format(output: Path, allowed: Sequence[str]) -> Format:
    format = find_format(output)
    if format is None or format.name not in allowed:
        suffixes = " or ".join(f".{name}" for name in allowed)
        raise InputError(f"Cannot write {given_name(output)}: its name must end in {suffixes}.")
    return format


@contextmanager
def replacing(output: Path) -> Iterator[Path]:
    """Give a draft of the same name, which replaces the output once it is complete."""
    target = Path(os.path.realpath(output))
    try:
        with tempfile.TemporaryDirectory(prefix=".textsim-", dir=target.parent) as folder:
            draft = Path(folder, output.name)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except InputError as error:
        raise InputError(f"Cannot write {given_name(output)}: {error}") from error
    except OSError as error:
        raise InputError(
            f"Cannot write {given_name(output)}: {error.strerror or error}. "
            "Check that its folder exists and has room, and that no program has the file open."
        ) from error
