"""Writing tables: a copy of a file without some of its rows or texts, or a new export."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from textsim.errors import InputError
from textsim.io.drafts import replacing
from textsim.io.formats import Format, find_format
from textsim.io.options import ReadOptions
from textsim.io.paths import failures_named, given_name
from textsim.io.tables.columns import choose_text_columns
from textsim.io.tables.documents import row_documents
from textsim.io.tables.table import Edits, Row, unique_names
from textsim.validation import PathName

_NEW_TABLE_FORMATS = ("csv", "tsv", "jsonl", "xlsx")
# A grid is refused once its empty cells exceed both: so many in all, and so many for each filled one.
_FREE_EMPTY_CELLS, _EMPTY_CELLS_PER_FILLED = 10_000_000, 100


class TableFile(NamedTuple):
    """A table on the disk, and how it is read."""

    path: Path
    format: Format
    options: ReadOptions

    @classmethod
    def at(cls, path: PathName, options: ReadOptions) -> Self | None:
        """The table at this path, or None if its format is not one of rows."""
        format = find_format(path, options.format)
        return cls(Path(path), format, options) if format and format.is_table else None

    @property
    def suffixes(self) -> list[str]:
        """The suffixes that a copy may have, starting with the one that loses least."""
        return {"xls": [".xlsx"], "xlsm": [".xlsm", ".xlsx"]}.get(self.format.name, [f".{self.format.name}"])

    def can_copy_to(self, output: Path) -> bool:
        """Whether the name suits a copy. Text that was read with `format` may keep its own suffix, such as .txt."""
        named = find_format(output)
        if named and named.is_table:
            return f".{named.name}" in self.suffixes
        return self.format.is_text and output.suffix.lower() == self.path.suffix.lower()

    def count_documents(self) -> int:
        """How many documents reading the table gives."""
        with failures_named(self.path.name):
            read_tables = partial(self.format.load().read_tables, self.path, self.options)
            return sum(1 for _ in row_documents(read_tables, "", None, self.options, lambda notice: None))

    def copy_without(self, locations: Set[str], output: Path, edits: Edits | None = None) -> None:
        """Copy the table in its own format, without the rows at these locations, and with new texts in some cells."""
        try:
            self.format.load().copy_rows(self.path, output, locations, edits or {}, self.options)
        except (InputError, OSError):
            raise
        except Exception as error:  # each format's library has its own exceptions
            raise InputError(
                f"{given_name(self.path.name)} could not be copied ({error!r}). Save it again, or pass --stored."
            ) from error

    def text_cells(self, locations: Set[str]) -> Iterator[tuple[str, Row]]:
        """The location of each of these rows, in the file's order, and the cells that make its text."""
        with failures_named(self.path.name):
            for table in self.format.load().read_tables(self.path, self.options) if locations else ():
                columns = choose_text_columns(table, self.options, lambda notice: None)
                for location, row in table.rows:
                    if location in locations:
                        yield location, {column: row.get(column) for column in columns}

    def whole_rows(self, locations: Set[str]) -> Iterator[tuple[str, Row | str]]:
        """The location and every cell of these rows, in the file's order. A row of JSON comes as its own text."""
        if locations:
            with failures_named(self.path.name):
                yield from self.format.load().whole_rows(self.path, locations, self.options)


def new_table_format(output: Path) -> Format:
    """The format that the name of an export asks for. Raises InputError if it is none that can be written."""
    format = find_format(output)
    if format is None or format.name not in _NEW_TABLE_FORMATS:
        suffixes = " or ".join(f".{name}" for name in _NEW_TABLE_FORMATS)
        raise InputError(f"Cannot write {given_name(output)}: its name must end in {suffixes}.")
    return format


def write_table(path: PathName, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Stream rows, each with a value for every column, into a CSV, TSV, JSON Lines or xlsx file."""
    format = new_table_format(Path(path))
    with replacing(Path(path)) as draft:
        format.load().write_new(draft, columns, rows)


def write_ragged(draft: Path, columns: Sequence[str], rows: Iterable[tuple[Sequence[object], Row]], group: str) -> None:
    """Stream rows that have named cells of their own, after the columns that all share.

    Args:
        draft: a CSV, TSV, JSON Lines or xlsx file, which is written in place.
        columns: the shared columns.
        rows: for each row, its values for `columns` and its other cells.
        group: goes before the name of a cell that is also one of `columns`, as in `metadata.id`.

    Raises:
        InputError: the rows share so few names that a grid of them would be nearly all empty.
    """
    format = new_table_format(draft)
    writer = format.load()
    if format.name == "jsonl":
        objects = (
            dict(zip([*columns, *_names_beside(columns, cells, group)], [*shared, *cells.values()], strict=True))
            for shared, cells in rows
        )
        writer.write_objects(draft, objects)
        return
    # The header needs every name, so the rows wait on the disk.
    with tempfile.TemporaryFile(dir=draft.parent) as spool:
        names: Row = {}
        count = filled = 0
        for shared, cells in rows:
            pickle.dump((shared, cells), spool)
            names |= dict.fromkeys(cells)
            count, filled = count + 1, filled + len(shared) + len(cells)
        if count * len(names) > max(_FREE_EMPTY_CELLS, _EMPTY_CELLS_PER_FILLED * filled):
            raise InputError(
                f"its {count:,} rows have {len(names):,} different fields, so nearly every cell would be empty. "
                "Write a .jsonl file instead."
            )
        spool.seek(0)
        spooled = (pickle.load(spool) for _ in range(count))
        header = [*columns, *_names_beside(columns, names, group)]
        writer.write_new(draft, header, ([*shared, *map(cells.get, names)] for shared, cells in spooled))


def _names_beside(columns: Sequence[str], cells: Row, group: str) -> list[str]:
    """The names of the cells, of which only those that clash with `columns` are changed."""
    clashing = [name for name in columns if name in cells]
    if not clashing:
        return list(cells)
    free = unique_names([*cells, *(f"{group}.{name}" for name in clashing)])[len(cells) :]
    renamed = dict(zip(clashing, free, strict=True))
    return [renamed.get(name, name) for name in cells]
