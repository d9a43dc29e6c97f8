"""Reading one file, or many."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from textsim.document import Document
from textsim.errors import InputError
from textsim.reading.columns import Notify
from textsim.reading.failures import failures_named
from textsim.reading.formats import format_of
from textsim.reading.listing import Listing, find_files
from textsim.reading.options import ReadOptions, Split
from textsim.reading.paths import STANDARD_INPUT, PathName, given_name, is_stream, source_of
from textsim.reading.prose import passage_documents
from textsim.reading.rows import row_documents

logger = logging.getLogger("textsim")


def read(
    paths: PathName | Iterable[PathName],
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
    """Stream the documents in files and folders; "-" is standard input.

    A bad file does not stop the others. Its error goes to `on_error` or, by default, into one InputError
    that is raised after the last document. The rows before the fault have been given by then.
    """
    options = ReadOptions(text_column, id_column, encoding, split, prefix_ids, format)
    return _read_listing(find_files(paths, exclude, format), options, on_error)


def _read_listing(
    listing: Listing, options: ReadOptions, on_error: Callable[[InputError], object] | None
) -> Iterator[Document]:
    errors: list[InputError] = []
    report = errors.append if on_error is None else on_error
    for path, cause in listing.unreadable:
        report(InputError(f"{given_name(path)}: {cause}. Make it readable, or leave it out with --exclude."))
    empty = []
    for path in listing.files:
        try:
            documents = read_file(path, options)
            if (first := next(documents, None)) is None:
                empty.append(path)
            else:
                yield first
                yield from documents
        except InputError as error:
            report(error)
    for reason, skipped in (("of unsupported type", listing.unsupported), ("without text", empty)):
        if skipped:
            logger.warning("%d file(s) %s skipped (first: %s).", len(skipped), reason, given_name(skipped[0]))
    if len(errors) == 1:
        raise errors[0]
    if errors:
        raise InputError("\n".join([f"{len(errors)} files could not be read:", *map(str, errors)]))


def read_file(path: PathName, options: ReadOptions | None = None) -> Iterator[Document]:
    """Stream the documents of one file. Any failure is an InputError that names it."""
    return file_documents(Path(path), options or ReadOptions(), logger.warning)


def file_documents(path: Path, options: ReadOptions, notify: Notify) -> Iterator[Document]:
    name = given_name(path)
    label = "standard input" if path == STANDARD_INPUT else name
    source = None if is_stream(path) else source_of(path, options)

    def notify_here(notice: str) -> None:
        notify(f"{label}: {notice}")

    with failures_named(label), ExitStack() as cleanup:
        # Asking for lines or paragraphs says that a stream is text.
        format = format_of(path, options.format or ("txt" if source is None and options.split != "file" else None))
        if source is None:
            path = _spool(path, Path(cleanup.enter_context(tempfile.TemporaryDirectory()), f"input.{format.name}"))
        if path.stat().st_size == 0:
            return
        reader = format.load()
        if format.is_table:
            yield from row_documents(lambda: reader.read_tables(path, options), name, source, options, notify_here)
        else:
            yield from passage_documents(reader.read_passages(path, options), name, source, notify_here)


def _spool(stream_path: Path, copy: Path) -> Path:
    """Copy a stream to disk, as finding a file's encoding and layout takes more than one pass."""
    with ExitStack() as cleanup, copy.open("wb") as file:
        stream = sys.stdin.buffer if stream_path == STANDARD_INPUT else cleanup.enter_context(stream_path.open("rb"))
        shutil.copyfileobj(stream, file)
    return copy
