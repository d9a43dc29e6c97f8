"""A whole table in memory, from a file, a data frame or a list: every row by its position, with every cell."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from textsim.errors import InputError
from textsim.extras import import_pandas
from textsim.io.files import logger
from textsim.io.formats import FORMATS
from textsim.io.frames import frame_rows, is_frame, is_instance, with_index_columns
from textsim.io.options import ReadOptions
from textsim.io.paths import failures_named, given_name
from textsim.io.tables.columns import matching_columns
from textsim.io.tables.table import Row, Table, cell_text, is_blank, plain, unique_names
from textsim.io.write import TableFile
from textsim.validation import PathName, check_collection

if TYPE_CHECKING:
    import pandas

_LIST_COLUMN = "name"


class Records:
    """Rows with named cells. `label` names the table in errors."""

    path: Path | None = None
    list_column: str | None = None  # the column with the values of a list or a series

    def __init__(self, label: str, rows: list[Row], columns: Iterable[str] = ()) -> None:
        self.label, self._rows = label, rows
        self.columns = list(dict.fromkeys(chain(columns, chain.from_iterable(rows))))

    def __len__(self) -> int:
        return len(self._rows)

    def texts(self, name: str) -> list[str]:
        """The cells of one of the `columns` as text, with "" where one is missing."""
        return [cell_text(row.get(name)) for row in self._rows]

    def cells(self) -> tuple[list[str], list[Row]]:
        """The columns and the rows, for writing."""
        return self.columns, self._rows

    def to_pandas(self, keep_index: bool) -> "pandas.DataFrame":
        """The table as a frame. Without `keep_index`, an index that has a name becomes a column."""
        columns, rows = self.cells()
        frame = import_pandas().DataFrame([[row.get(name) for name in columns] for row in rows], None, columns, object)
        return frame.convert_dtypes()


class _ListRecords(Records):
    """A list of names, as a table of one column."""

    def __init__(self, label: str, values: list[object]) -> None:
        super().__init__(label, [], [_LIST_COLUMN])
        self._values, self.list_column = values, _LIST_COLUMN

    def __len__(self) -> int:
        return len(self._values)

    def texts(self, name: str) -> list[str]:
        return [value if type(value) is str else cell_text(_plain_value(value)) for value in self._values]

    def cells(self) -> tuple[list[str], list[Row]]:
        return self.columns, [{_LIST_COLUMN: _plain_value(value)} for value in self._values]


def _plain_value(value: object) -> object:
    """`plain`, and None for the missing values that a frame's `tolist` leaves."""
    return None if type(value).__name__ in ("NAType", "NaTType") else plain(value)


class _FrameRecords(Records):
    def __init__(self, label: str, frame: Any) -> None:
        self._is_pandas = is_instance(frame, "pandas", "DataFrame")
        self._given = frame.collect() if is_instance(frame, "polars", "LazyFrame") else frame
        self._frame = with_index_columns(frame) if self._is_pandas else self._given
        super().__init__(label, [], unique_names(map(str, self._frame.columns)))

    def __len__(self) -> int:
        return len(self._frame)

    def texts(self, name: str) -> list[str]:
        place = self.columns.index(name)
        values = self._frame.iloc[:, place] if self._is_pandas else self._frame.to_series(place)
        return _ListRecords(self.label, values.to_list()).texts(_LIST_COLUMN)

    def cells(self) -> tuple[list[str], list[Row]]:
        return self.columns, [row for _, row in frame_rows(self._frame)]

    def to_pandas(self, keep_index: bool) -> "pandas.DataFrame":
        if self._is_pandas:
            return self._given if keep_index else self._frame
        return import_pandas().DataFrame(self._frame.to_dict(as_series=False), dtype=object).convert_dtypes()


def _has_columns(table: Table, names: Sequence[str]) -> bool:
    return all(matching_columns(table.columns, [name]) for name in names)


class _FileRecords(Records):
    """The rows of a file that are not blank. Of a workbook, those of each sheet that has the wanted columns."""

    def __init__(self, path: PathName, wanted: Sequence[str], encoding: str | None) -> None:
        self.path, label = Path(path), given_name(path)
        if not self.path.is_file():
            raise InputError(f"There is no file {label}. Give a table's path, or names in a list: [name, ...].")
        file = TableFile.at(path, ReadOptions(text_column=wanted, encoding=encoding))
        if file is None:
            formats = ", ".join(name for name, format in FORMATS.items() if format.is_table)
            raise InputError(f"{label} is not named as a table. Give a file that ends in one of: {formats}.")
        with failures_named(label):
            tables = file.format.load().read_tables(file.path, file.options) if file.path.stat().st_size else []
            chosen = [table for table in tables if _has_columns(table, wanted)] or tables
            located = {
                place: row for table in chosen for place, row in table.rows if not all(map(is_blank, row.values()))
            }
        for table in tables:
            skipped = [f"sheet {table.sheet} lacks a column to join on, and was skipped."]
            for notice in table.notices if any(table is each for each in chosen) else skipped:
                logger.warning("%s: %s", label, notice)
        super().__init__(label, list(located.values()), chain.from_iterable(table.columns for table in chosen))
        self._whole: Records = self
        if not file.format.is_text:  # reading for search rounds decimals and leaves out error values
            self._whole = Records(label, [cast(Row, row) for _, row in file.whole_rows(located.keys())])

    def cells(self) -> tuple[list[str], list[Row]]:
        return (self._whole.columns, self._whole._rows) if len(self) else super().cells()


def as_records(value: object, label: str, wanted: Sequence[str], encoding: str | None = None) -> Records:
    """Take a file's path, a data frame, a series, or a list of names or of dicts.

    `wanted` names the columns that will be asked for, which helps to find a file's header and its sheets.
    """
    if isinstance(value, str | os.PathLike):
        return _FileRecords(value, wanted, encoding)
    if is_instance(value, "pandas", "Series") or is_instance(value, "polars", "Series"):
        series: Any = value
        records = _FrameRecords(label, series.to_frame(_LIST_COLUMN if series.name in (None, "") else series.name))
        records.list_column = records.columns[-1]  # a named index is a column too
        return records
    if is_frame(value):
        return _FrameRecords(label, value)
    check_collection(value, label)
    if isinstance(value, Mapping | set | frozenset):
        raise InputError(
            f"{label} is a {type(value).__name__}, whose entries have no positions. Give a list or a frame."
        )
    values = list(value)  # type: ignore[call-overload]
    if not any(issubclass(kind, Mapping | list | tuple) for kind in set(map(type, values))):
        return _ListRecords(label, values)
    if not all(isinstance(row, Mapping) for row in values):
        raise InputError(f"{label} must be a list of names, or a list of dicts with a key for each column.")
    return Records(label, plain(values))
