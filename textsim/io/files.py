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
from textsim.io.discover import Listing, find_files
from textsim.io.formats import format_of
from textsim.io.options import ReadOptions, Split
from textsim.io.passages import passage_documents
from textsim.io.paths import STANDARD_INPUT, File, failures_named, source_of
from textsim.io.tables.documents import row_documents
from textsim.validation import PathName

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
    for message in listing.errors:
        report(InputError(message))
    empty = []
    for file in listing.files:
        try:
            documents = read_file(file, options)
            if (first := next(documents, None)) is None:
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
    name, path = file.name, Path(file.path)
    label = "standard input" if file.path == STANDARD_INPUT else name

    def notify(notice: str) -> None:
        logger.warning("%s: %s", label, notice)

    with failures_named(label), ExitStack() as cleanup:
        source = source_of(file, options)
        # Asking for lines or paragraphs says that a stream is text.
        format = format_of(path, options.format or ("txt" if source is None and options.split != "file" else None))
        if source is None:  # finding a file's encoding and layout takes more than one pass
            stream = sys.stdin.buffer if file.path == STANDARD_INPUT else cleanup.enter_context(path.open("rb"))
            path = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), f"input.{format.name}")
            with path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        if path.stat().st_size == 0:
            return
        reader = format.load()
        if format.is_table:
            yield from row_documents(lambda: reader.read_tables(path, options), name, source, options, notify)
        else:
            yield from passage_documents(reader.read_passages(path, options), name, source, notify)
