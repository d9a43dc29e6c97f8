"""Bring an index into line with files and folders."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from pathlib import Path

from textsim.document import Document
from textsim.engine.intake import as_document, batched
from textsim.engine.session import Session
from textsim.engine.writer import Writer
from textsim.errors import ClaimedIdError, InputError
from textsim.reading import ReadOptions, find_files, read_file, source_of, source_path
from textsim.reading.paths import PathName, given_name, is_gone, is_stream
from textsim.store import sources
from textsim.store.sources import KnownFile

Progress = Callable[[int, int, int], object]  # documents read, files finished, files in all
_MOST_OWNERS = 1_000_000
_MOST_TWINS = 8  # of files with the same bytes, so that thousands of them do not take quadratic time


@dataclass
class SyncReport:
    """What `Index.sync` did. The lists name files, but for `errors`, which holds a message for each bad one."""

    documents: int = 0  # written, whether new or replaced
    removed: int = 0  # documents that their files no longer have, and those pruned
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # gone from the disk, but still in the index
    pruned: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def sync_files(
    session: Session,
    paths: Sequence[PathName],
    options: ReadOptions,
    exclude: str | Iterable[str],
    prune: bool,
    progress: Progress | None,
) -> SyncReport:
    listing = find_files(paths, exclude, options.format)
    report = SyncReport(
        unsupported=list(map(given_name, listing.unsupported)), excluded=list(map(given_name, listing.excluded))
    )
    report.errors += [
        f"{given_name(path)}: {cause}. Make it readable, or use --exclude." for path, cause in listing.unreadable
    ]
    with session.reading() as current:
        known = sources.known_files(current[0]) if current else {}
    due, present = [], {source_path(path) for path in (*listing.excluded, *listing.unsupported)}
    arrived: dict[str, list[str]] = {}  # new files, by fingerprint
    for path in listing.files:
        try:
            source = None if is_stream(path) or not known else source_of(path, options)
        except InputError:
            source = None  # reading it will give the cause
        if source:
            present.add(source.path)
            if source.path not in known:
                arrived.setdefault(source.fingerprint, []).append(source.path)
            elif known[source.path].fingerprint == source.fingerprint:
                report.unchanged.append(given_name(path))
                continue
        due.append(path)
    folders = tuple(os.path.join(source_path(path), "") for path in paths if os.path.isdir(path))
    # A file that is gone from elsewhere concerns this run only if it, or its folder, has turned up here.
    moved = {path: arrived[file.fingerprint] for path, file in known.items() if file.fingerprint in arrived}
    folders += _former_names(folders, moved)
    absent = (path for path in known.keys() - present if path.startswith(folders) or path in moved)
    (report.pruned if prune else report.missing).extend(sorted(filter(is_gone, absent)))
    if due or report.pruned:
        with contextlib.suppress(_NoChangeError), session.writing() as writer:
            _Run(writer, options, report, progress, len(due)).run(due)
            if not (report.documents or report.removed or report.pruned):
                raise _NoChangeError
    return report


def _former_names(folders: Sequence[str], moved: dict[str, list[str]]) -> tuple[str, ...]:
    """Folders that are gone, and held a file that now lies byte for byte at the same place beneath one of `folders`."""
    names = set()
    for old, arrivals in moved.items():
        for new, folder in product(arrivals[:_MOST_TWINS], folders):
            if new.startswith(folder) and old.endswith(os.sep + (tail := new.removeprefix(folder))):
                names.add(old.removesuffix(tail))
    # A drive that is not plugged in takes the parent with it, and is no rename.
    return tuple(name for name in names if not os.path.lexists(Path(name)) and os.path.isdir(Path(name).parent))


class _NoChangeError(Exception):
    """Ends a write that met only bad or empty files, so that it makes no index."""


class _Run:
    """Small files are read whole and share batches. A large one streams alone, and is undone if it turns out bad."""

    def __init__(
        self, writer: Writer, options: ReadOptions, report: SyncReport, progress: Progress | None, total: int
    ) -> None:
        self._writer, self._options, self._report, self._progress = writer, options, report, progress
        self._known = sources.known_files(writer.connection)
        self._total, self._finished_count, self._read_count = total, 0, 0
        self._complete: list[str] = []
        self._claimed: dict[Path, str] = {}
        self._large: tuple[Path, Iterator[Document]] | None = None

    def run(self, paths: list[Path]) -> None:
        self._remove_stale(self._known[path] for path in self._report.pruned if path in self._known)
        self._read_all(paths)
        # An id may have moved to this file from one that has been brought up to date since.
        if self._report.removed and (again := [path for path in self._claimed if not is_stream(path)]):
            self._claimed = {path: error for path, error in self._claimed.items() if is_stream(path)}
            self._read_all(again)
        self._report.errors += self._claimed.values()

    def _read_all(self, paths: list[Path]) -> None:
        queue = deque(paths)
        while queue:
            self._writer.add(batched(self._small_files(queue)))
            if self._large:
                (path, documents), self._large = self._large, None
                try:
                    with self._writer.attempt():
                        count = self._writer.add(batched(self._counted(documents)))
                    self._succeed(path, count)
                except InputError as error:
                    self._fail(path, error)
        self._remove_stale(self._known[path] for path in self._complete if path in self._known)
        sources.mark_complete(self._writer.connection, self._complete)
        self._complete = []

    def _small_files(self, queue: deque[Path]) -> Iterator[Document]:
        """Ends at the first large file, or once it has many ids to remember."""
        owners: dict[str, str] = {}  # of this stream's ids, which may not be in the table yet
        while queue and len(owners) < _MOST_OWNERS:
            path = queue.popleft()
            try:
                rest = (as_document(each, row) for row, each in enumerate(read_file(path, self._options)))
                documents = next(batched(rest), [])
                if (following := next(rest, None)) is not None or is_stream(path):
                    self._large = path, chain(documents, [following] if following else [], rest)
                    return
                self._claim(documents, owners)
            except InputError as error:
                self._fail(path, error)
                continue
            yield from self._counted(documents)
            self._succeed(path, len(documents))

    def _claim(self, documents: list[Document], owners: dict[str, str]) -> None:
        if documents and (source := documents[0].source):
            ids = [document.id for document in documents]
            recent = ((id, owners[id]) for id in ids if id in owners)
            for id, owner in chain(recent, sources.owners_of(self._writer.connection, ids)):
                if owner != source.path:
                    raise sources.claimed_error(id, source.path, owner)
            owners.update(dict.fromkeys(ids, source.path))

    def _counted(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self._read_count += 1
            if self._progress and self._read_count % 1000 == 0:
                self._progress(self._read_count, self._finished_count, self._total)
            yield document

    def _succeed(self, path: Path, count: int) -> None:
        stored_path, report = source_path(path), self._report
        (report.empty if count == 0 else report.changed if stored_path in self._known else report.added).append(
            given_name(path)
        )
        report.documents += count
        self._complete += [] if is_stream(path) else [stored_path]
        self._finish()

    def _fail(self, path: Path, error: InputError) -> None:
        name = given_name(path)
        if isinstance(error, ClaimedIdError):
            self._claimed[path] = str(error)
        else:
            self._report.errors.append(str(error) if name in str(error) else f"{name}: {error}")
        self._finish()

    def _finish(self) -> None:
        self._finished_count = min(self._finished_count + 1, self._total)
        if self._progress:
            self._progress(self._read_count, self._finished_count, self._total)

    def _remove_stale(self, files: Iterable[KnownFile]) -> None:
        numbers, connection = [file.number for file in files], self._writer.connection
        stale = [row for row in sources.rows_of_files(connection, numbers) if not self._writer.wrote(row)]
        self._writer.delete(stale)
        sources.forget_unused_files(connection, numbers)  # also one whose documents `add` has all replaced
        self._report.removed += len(stale)
