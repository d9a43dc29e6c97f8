"""The half of `Index` that holds documents: adding, deleting, listing and upkeep."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, Self

from textsim.analysis.analyzer import Analyzer
from textsim.document import Document, Source
from textsim.engine.session import Session, check_fields
from textsim.engine.write.batches import check_documents, row_parts, whole_batches
from textsim.errors import InputError, UnknownIdError
from textsim.store import documents as stored
from textsim.store.database import Database
from textsim.store.sources import known_files, only_source
from textsim.validation import PathName, check_collection, check_count, check_id

if TYPE_CHECKING:
    from textsim.engine.query.facets import Facet
    from textsim.engine.sync.run import SyncReport


class Holdings:
    _session: Session

    @property
    def path(self) -> Path | None:
        return self._session.database.path

    @property
    def analyzer(self) -> Analyzer:
        state = self._session.state()
        return self._session.analyzer_for(state) if state else self._session.analyzer or Analyzer()

    def add(self, documents: Iterable[Any]) -> list[str]:
        """Add strings, Documents, mappings with "id" and "text", or a data frame: all of them, or on an error none.

        A document replaces one with the same id. Returns the ids.
        """
        batches, ids = whole_batches(row_parts(check_documents(documents)), self._session.batch_share), list[str]()
        opening = list(islice(batches, 1))  # most bad input is met here, before any file is made
        with self._session.writing() as writer:
            writer.add(chain(opening, batches), ids.extend)
        return ids

    def delete(self, ids: Iterable[str]) -> int:
        """Delete documents, and return how many. If any id is unknown, none is deleted."""
        check_collection(ids, "ids")
        wanted = list(dict.fromkeys(map(check_id, ids)))
        if wanted:
            if not self.exists():
                raise unknown_id(wanted[0])
            with self._session.writing() as writer:
                writer.delete(require_rows(writer.connection, wanted))
        return len(wanted)

    def sync(
        self,
        paths: PathName | Iterable[PathName],
        *,
        prune: bool = False,
        prune_empty: bool = False,
        exclude: str | Iterable[str] = (),
        progress: Callable[[int, int, int], object] | None = None,
        **options: Any,
    ) -> "SyncReport":
        """Index files and folders in one change: add what is new, replace what changed, and skip the rest.

        A bad file keeps its old documents and is named in the report's `errors`. `prune` deletes the documents of
        files that are gone from the given folders, but refuses a folder with no files left, which may be a drive that
        is not mounted; `prune_empty` prunes those too. `progress` is called with the documents read, the files
        finished and the files in all. Other options are those of `textsim.read`. They are remembered for each file
        and folder: one that is left out stays as it was, and "" clears it.
        """
        from textsim.engine.sync.run import sync_files

        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        return sync_files(self._session, listed, options, exclude, prune, prune_empty, progress)

    def ids(self) -> list[str]:
        """In the order of insertion. A replaced document keeps its place."""
        with self._session.reading() as current:
            return current[1].snapshot.ids_of(current[1].snapshot.in_order()) if current else []

    def fetch(self, ids: Iterable[str]) -> list[Document]:
        """The documents with these ids. Quicker than `index[id]` for each."""
        check_collection(ids, "ids")
        wanted = list(map(check_id, ids))
        with self._session.reading() as current:
            if current is None and wanted:
                raise unknown_id(wanted[0])
            try:
                return stored.fetch_documents(current[0], wanted) if current else []
            except KeyError as error:
                raise unknown_id(error.args[0]) from None

    def files(self) -> list[str]:
        """The absolute paths of the files that the documents came from."""
        with self._session.reading() as current:
            return sorted(known_files(current[0])) if current else []

    def only_source(self) -> Source | None:
        """The file that `sync` read every document from, or None if there is no one such file."""
        with self._session.reading() as current:
            return only_source(current[0]) if current else None

    def facets(self, limit: int = 20) -> "dict[str, Facet]":
        """Each field of the metadata, with its most frequent values."""
        from textsim.engine.query.facets import find_facets

        limit = check_count(limit, "limit")
        with self._session.reading() as current:
            return find_facets(*current, limit) if current else {}

    def revision(self) -> str | None:
        """A string that every commit changes, from any process. None before the first."""
        state = self._session.state()
        return state.revision if state else None

    def exists(self) -> bool:
        """Whether anything has been written yet."""
        return self._session.state() is not None

    def info(self) -> dict[str, Any]:
        """Sizes and settings, as JSON values."""
        return self._session.describe()

    def check(self) -> None:
        """Raise an error that names the first fault, unless every count follows from the stored text."""
        from textsim.engine.check import check_index

        self._session.require_index()
        self._session.forget()
        with self._session.reading() as current:
            if current:
                check_index(*current)

    def rebuild(self, analyzer: Analyzer | None = None, *, fields: Mapping[str, float] | None = None) -> None:
        """Remake all terms and counts from the stored text, in one change, under new settings if they are given."""
        self._session.require_index()
        with self._session.writing(rebuild_with=(check_analyzer(analyzer), check_fields(fields))):
            pass

    def compact(self) -> None:
        """Remove the last traces of deleted documents, their terms too, and give the freed space back."""
        self._session.compact()

    def __len__(self) -> int:
        state = self._session.state()
        return sum(segment.live for segment in state.segments) if state else 0

    def __getitem__(self, id: str) -> Document:
        with self._session.reading() as current:
            if current and (document := stored.fetch_document(current[0], check_id(id))):
                return document
        raise unknown_id(id)

    def __contains__(self, id: object) -> bool:
        with self._session.reading() as current:
            return isinstance(id, str) and current is not None and bool(stored.find_rows(current[0], [id]))

    def __iter__(self) -> Iterator[Document]:
        """The documents as they are when the loop starts, in the order of insertion."""
        return self._session.documents()

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[Any, ...]:
        session, database = self._session, self._session.database
        return (
            database.location,
            database.timeout,
            database.image(),
            session.analyzer,
            session.fields,
            session.settings,
        )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._session = Session(Database(*state[:3]), *state[3:])


def check_analyzer(analyzer: Any) -> Analyzer | None:
    if not isinstance(analyzer, Analyzer | None):
        raise InputError("analyzer must be a textsim.Analyzer. For a function, use Analyzer(tokenizer=function).")
    return analyzer


def unknown_id(id: Any) -> UnknownIdError:
    return UnknownIdError(f"The index has no document with the id {id!r}.")


def require_rows(connection: Connection | None, ids: Sequence[str]) -> list[int]:
    """The row of each id, every one of which must be known."""
    rows = stored.find_rows(connection, list(ids)) if connection else {}
    try:
        return [rows[id] for id in ids]
    except KeyError as error:
        raise unknown_id(error.args[0]) from None
