"""`read`: the documents of files, folders, data frames and standard input."""

import dataclasses
import logging
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from textsim.choices import Split
from textsim.document import Document, Source
from textsim.errors import InputError
from textsim.io.discover import Listing, find_files
from textsim.io.formats import Format, format_of
from textsim.io.frames import frame_documents, is_frame
from textsim.io.options import ReadOptions
from textsim.io.passages import passage_documents
from textsim.io.paths import STANDARD_INPUT, File, failures_named, options_for, source_of
from textsim.io.tables.columns import Notify
from textsim.io.tables.documents import row_documents
from textsim.validation import PathName

logger = logging.getLogger("textsim")


def read(
    paths: PathName | Iterable[Any],
    *,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    encoding: str | None = None,
    split: Split = "file",
    prefix_ids: bool = False,
    format: str | None = None,
    exclude: str | Iterable[str] = (),
    on_error: Callable[[InputError], object] | None = None,
) -> Iterator[Document]:
    """Read the documents in files and folders, one at a time.

    A row of a table, a page of a PDF, a slide, or any other whole file is one document. A bad file does not stop the
    others. Notices, such as the number of skipped rows, are warnings of the "textsim" logger.

    Args:
        paths: A file or a folder, or several. Folders are read to any depth, and "-" is standard input.
            Or a pandas or Polars data frame, whose rows have no ids unless it has an id column.
        text_column: The column with the text, or several to join by newlines. By default it is found by its name.
        id_column: The column with the ids, or "" for none. By default it is found by its name. A row without an id
            gets one from its file's name and its content.
        encoding: The encoding of text files. UTF-8, CP949, and UTF-16 with a byte-order mark need none.
        split: For formats that are not tables, whether a document is a "file", a "line" or a "paragraph".
        prefix_ids: Whether to put the file's name before the ids of a table, as in `리뷰.csv#7`.
        format: The type of the files, such as "jsonl", in place of their suffixes. Standard input needs it, unless it
            is text that is split into lines or paragraphs.
        exclude: Glob patterns for the names, or the ends of paths, to leave out.
        on_error: Called with the error of each file that cannot be read, in place of raising it.

    Returns:
        An iterator over the documents, in the order of the files' names.

    Raises:
        InputError: At once, if an option is invalid, or a named path is missing or of an unknown type. Without
            `on_error`, also after the last document, if any file could not be read. The rows before a file's fault
            have been given by then.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("리뷰.csv").write_text("id,내용,별점\\n7,배송이 빨라요,5\\n", encoding="utf-8")
        >>> [(each.id, each.text, each.metadata) for each in read("리뷰.csv")]
        [('7', '배송이 빨라요', {'별점': '5'})]
    """
    options = ReadOptions(text_column, id_column, encoding, split, prefix_ids, format)
    if is_frame(paths):
        return frame_documents(paths, options)
    return _read_listing(find_files(paths, exclude, format), options, on_error)


def _read_listing(
    listing: Listing, options: ReadOptions, on_error: Callable[[InputError], object] | None
) -> Iterator[Document]:
    errors: list[InputError] = []
    report = errors.append if on_error is None else on_error
    for message in listing.errors:
        report(InputError(message))
    empty = []
    for file in listing.files:
        try:
            documents = read_file(file, options)
            first = next(documents, None)
            if first is None:
                empty.append(file.name)
            else:
                yield first
                yield from documents
        except InputError as error:
            report(error)
    for reason, skipped in (("of unsupported type", listing.unsupported), ("without text", empty)):
        if skipped:
            logger.warning("%d file(s) %s skipped (first: %s).", len(skipped), reason, skipped[0])
    if len(errors) == 1:
        raise errors[0]
    if errors:
        raise InputError("\n".join([f"{len(errors)} files could not be read:", *map(str, errors)]))


def read_file(file: File, options: ReadOptions) -> Iterator[Document]:
    """Stream the documents of one file. Any failure is an InputError that names it."""
    name, path, options = file.name, Path(file.path), options_for(file, options)
    label = "standard input" if file.path == STANDARD_INPUT else name

    def notify(notice: str) -> None:
        logger.warning("%s: %s", label, notice)

    with failures_named(label), ExitStack() as cleanup:
        source = source_of(file, options)
        # A stream has no suffix. If it is to be split into lines or paragraphs, it must be text.
        format = format_of(path, options.format or ("txt" if source is None and options.split != "file" else None))
        if source is None:  # copy a stream to a file, as detecting its encoding and layout takes several passes
            stream = sys.stdin.buffer if file.path == STANDARD_INPUT else cleanup.enter_context(path.open("rb"))
            path = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), f"input.{format.name}")
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        yield from _documents(path, format, name, source, options, notify)


def _documents(
    path: Path, format: Format, name: str, source: Source | None, options: ReadOptions, notify: Notify
) -> Iterator[Document]:
    if path.stat().st_size == 0:
        return iter(())
    if format.is_archive:
        return _archive_documents(path, name, source, options, notify)
    reader = format.load()
    if format.is_table:
        return row_documents(lambda: reader.read_tables(path, options), name, source, options, notify)
    return passage_documents(reader.read_passages(path, options), name, source, notify)


def _archive_documents(
    path: Path, name: str, source: Source | None, options: ReadOptions, notify: Notify
) -> Iterator[Document]:
    """The archive is the source of them all, so one bad file in it is a fault of the whole."""
    from textsim.io.archives import unpacked_members

    def notify_about(inner: str, notice: str) -> None:
        notify(f"{inner}: {notice}")

    options = dataclasses.replace(options, prefix_ids=True)  # two tables may have the same ids
    for inner, copy, format in unpacked_members(path, name, options.exclude, notify):
        try:
            with failures_named(inner):
                documents = _documents(copy, format, f"{name}/{inner}", source, options, partial(notify_about, inner))
                for document in documents:
                    document.location = ", ".join(filter(None, (inner, document.location)))
                    yield document
        except InputError as error:
            raise InputError(f"{error} To read the rest of the archive, leave it out with --exclude.") from error
