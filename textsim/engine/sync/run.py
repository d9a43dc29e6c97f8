"""Bring an index into line with files and folders."""

import contextlib
import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from textsim.engine.pruning import Absences, FolderMark, mark_folders, marks_in_use
from textsim.engine.session import Session
from textsim.engine.sync.plan import Formatted, Memory, survey_files
from textsim.engine.write.batches import row_parts, whole_batches
from textsim.engine.write.writer import Writer
from textsim.errors import ClaimedIdError, InputError
from textsim.io import ReadOptions, find_files, read_file
from textsim.io.paths import File
from textsim.store import sources
from textsim.store.documents import DocumentBatch
from textsim.validation import PathName

Progress = Callable[[int, int, int], object]  # documents read, files finished, files in all
_MOST_OWNERS = 1_000_000


@dataclass
class SyncReport:
    """What `Index.sync` did.

    Attributes:
        documents: How many documents were written, whether new or replaced.
        removed: How many were deleted, because their files no longer have them or were pruned.
        added: The files that were new.
        changed: The files that were read again.
        unchanged: The files that did not need reading.
        empty: The files without any document.
        unsupported: The files of a type that textsim does not read.
        excluded: The files that `exclude` left out.
        missing: The files that are gone from the disk, but still in the index.
        pruned: The files whose documents were deleted.
        errors: A message for each file that could not be read.
    """

    documents: int = 0
    removed: int = 0
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    pruned: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def sync_files(
    session: Session,
    paths: Sequence[PathName],
    options: dict[str, Any],
    exclude: str | Iterable[str],
    prune: bool,
    prune_empty: bool,
    progress: Progress | None,
) -> SyncReport:
    """Do `Index.sync`: find the files, work out which have changed, and write those in one transaction."""
    checked = ReadOptions(**options)
    given = {name: getattr(checked, name) for name, value in options.items() if value is not None}
    with session.reading() as reader:
        is_written = reader.is_written
        memory = Memory(sources.known_files(reader.connection), reader.state)
    listing = find_files(paths, exclude, checked.format, Formatted(memory))
    folders = mark_folders(paths)
    due, unchanged, absences, folder_options = survey_files(listing.files, folders, given, memory)
    report = SyncReport(
        unchanged=unchanged, unsupported=listing.unsupported, excluded=listing.excluded, errors=listing.errors
    )
    to_prune = set(absences.gone) if prune or prune_empty else set()
    if prune and not prune_empty:
        to_prune -= _spare_emptied(absences, folders, report)
    report.pruned = sorted(to_prune.union(absences.respelled))
    report.missing = [path for path in absences.gone if path not in to_prune]
    has_new_options = is_written and any(memory.options_of(path) != each for path, each in folder_options.items())
    if due or report.pruned or has_new_options:
        with contextlib.suppress(_NoChangeError), session.writing() as writer:
            _Run(writer, due, report, progress, checked).run()
            if not (report.documents or report.removed or report.pruned or (has_new_options and not report.errors)):
                raise _NoChangeError
            writer.state.reading_options |= folder_options
            # A folder that may have lost its drive keeps its old mark, so that the next run suspects it too.
            marks = folders | writer.state.folders | {path: folders[path] for path in folders.keys() - absences.emptied}
            writer.state.folders = marks_in_use(marks, sources.known_files(writer.connection))
    return report


def _spare_emptied(absences: Absences, given: dict[str, FolderMark], report: SyncReport) -> set[str]:
    """The files not to prune, because their folder may be a drive that is not mounted.

    Each such folder is an error in the report, or raises InputError if the caller named it.
    """
    for folder, files in absences.emptied.items():
        message = (
            f"{folder.rstrip(os.sep)} has lost {len(files):,} file(s) and may be a drive that is not mounted, "
            "so they were not pruned. Mount it or, to really delete their documents, "
            "use --prune-empty (prune_empty=True)."
        )
        if folder in given:
            raise InputError(message)
        report.errors.append(message)
    return {path for files in absences.emptied.values() for path in files}


class _NoChangeError(Exception):
    """Ends a write that met only bad or empty files, so that it makes no index."""


class _Run:
    """Reads the files that are due into a writer, and fills in the report.

    Small files are read whole and share batches. A large one streams alone, and is undone if it turns out bad.
    """

    def __init__(
        self,
        writer: Writer,
        due: dict[File, ReadOptions],
        report: SyncReport,
        progress: Progress | None,
        given: ReadOptions,
    ) -> None:
        self._given = given
        self._writer, self._due, self._report, self._progress = writer, due, report, progress
        self._known = sources.known_files(writer.connection)
        self._finished_count = self._read_count = 0
        self._complete: list[str] = []
        self._claimed: dict[File, str] = {}
        self._large: tuple[File, Iterator[DocumentBatch]] | None = None

    def run(self) -> None:
        self._remove_stale(self._report.pruned)
        self._read_all(self._due)
        # A file that failed on an id of another file gets a second try, since that file may have lost the id by now.
        again = [file for file in self._claimed if file.source_path]
        if self._report.removed and again:
            self._claimed = {file: error for file, error in self._claimed.items() if not file.source_path}
            self._read_all(again)
        self._report.errors += self._claimed.values()
        self._remember_options()

    def _remember_options(self) -> None:
        """Record the reading options of files that were empty or bad, for when they are mended.

        Those of any other file are stored with its documents.
        """
        state = self._writer.state
        remembered, known = state.reading_options, sources.known_files(self._writer.connection)
        for file, options in self._due.items():
            path = file.source_path
            if path:
                if options.record == (known[path].options if path in known else ""):
                    remembered.pop(path, None)
                    state.hidden_options.pop(sources.hidden_name(state, path), None)
                else:
                    remembered[path] = options.record

    def _read_all(self, files: Iterable[File]) -> None:
        queue = deque(files)
        while queue:
            self._writer.add(whole_batches(self._small_files(queue), self._writer.batch_share))
            if self._large:
                (file, batches), self._large = self._large, None
                try:
                    with self._writer.attempt():
                        count = self._writer.add(batches)
                    self._succeed(file, count)
                except InputError as error:
                    self._fail(file, error)
        self._remove_stale(self._complete)
        sources.mark_complete(self._writer.connection, self._complete)
        self._complete = []

    def _small_files(self, queue: deque[File]) -> Iterator[DocumentBatch]:
        """Yield the documents of each file from the queue, until a large file or until many ids are held in memory."""
        owners: dict[str, str] = {}  # of this stream's ids, which may not be in the table yet
        while queue and len(owners) < _MOST_OWNERS:
            file = queue.popleft()
            try:
                parts = map(self._counted, row_parts(read_file(file, self._due[file])))
                rows = next(whole_batches(parts, self._writer.batch_share), DocumentBatch())
                following = list(islice(parts, 1))
                if following or not file.source_path:
                    self._large = file, whole_batches(chain(iter([rows, *following]), parts), self._writer.batch_share)
                    return
                self._claim(file.source_path, rows.ids, owners)
            except InputError as error:
                self._fail(file, error)
                continue
            yield rows
            self._succeed(file, len(rows.ids))

    def _claim(self, path: str, ids: list[str], owners: dict[str, str]) -> None:
        """Note that `path` owns these ids. Raises ClaimedIdError if another file owns one."""
        recent = ((id, owners[id]) for id in ids if id in owners)
        for id, owner in chain(recent, sources.owners_of(self._writer.connection, ids)):
            if owner != path:
                raise sources.claimed_error(id, path, owner)
        owners.update(dict.fromkeys(ids, path))

    def _counted(self, part: DocumentBatch) -> DocumentBatch:
        self._read_count += len(part.ids)
        self._show_progress()
        return part

    def _succeed(self, file: File, count: int) -> None:
        report = self._report
        kind = report.empty if count == 0 else report.changed if file.source_path in self._known else report.added
        kind.append(file.name)
        report.documents += count
        if file.source_path:
            self._complete.append(file.source_path)
        self._show_progress(newly_finished=1)

    def _fail(self, file: File, error: InputError) -> None:
        record = self._due[file].record
        message = (
            str(error)
            if record == self._given.record
            else f"{error} (Its remembered options: {json.loads(record or '{}')})"
        )
        if isinstance(error, ClaimedIdError):
            self._claimed[file] = message
        else:
            self._report.errors.append(message if file.name in message else f"{file.name}: {message}")
        self._show_progress(newly_finished=1)

    def _show_progress(self, newly_finished: int = 0) -> None:
        self._finished_count = min(self._finished_count + newly_finished, len(self._due))
        if self._progress:
            self._progress(self._read_count, self._finished_count, len(self._due))

    def _remove_stale(self, paths: Iterable[str]) -> None:
        """Delete the documents of these files that this run did not write."""
        numbers = [self._known[path].number for path in paths if path in self._known]
        connection = self._writer.connection
        stale = [row for row in sources.rows_of_files(connection, numbers) if not self._writer.wrote(row)]
        self._writer.delete(stale)
        self._writer.forget_files(numbers)  # also one whose documents `add` has all replaced
        self._report.removed += len(stale)
