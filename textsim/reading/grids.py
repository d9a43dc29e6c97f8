"""A grid of cells, as in a CSV file or a sheet, as a Table."""

from collections.abc import Iterator, Set
from itertools import chain, islice
from typing import Any

from textsim.errors import InputError
from textsim.reading.cells import is_blank
from textsim.reading.columns import known_keys
from textsim.reading.headers import Header, find_header
from textsim.reading.options import ReadOptions
from textsim.reading.tables import Row, Table, table_of, unique_names

HEAD_ROWS = 60


def grid_table(
    grid: Iterator[list[Any]], options: ReadOptions, place: str = "row", separator: str = "", sheet: str | None = None
) -> Table:
    """Name the cells of each row, whose location is `place` and its number."""
    blank_rows, head = _read_head(grid)
    header = find_header(head, known_keys(options))
    notices = []
    if header is None:
        header = Header(0, 0, [])
        if head:
            notices.append("no header row was found, so the columns are numbered and every row is read.")
    elif header.start:
        title = next(str(cell) for cell in head[0] if not is_blank(cell))
        notices.append(f"the header is row {blank_rows + header.start + 1}; skipped what is above it ({title[:40]!r}).")
    columns = _column_names(header.names)
    unnamed = [column for column, name in zip(columns, header.names, strict=True) if not name]
    numbered = enumerate(chain(head[header.end :], grid), blank_rows + header.end + 1)
    rows = _named_rows(numbered, columns, unnamed, place, separator)
    return table_of(rows, (column for column in columns if column not in unnamed), sheet, notices)


def whole_grid_rows(
    grid: Iterator[list[Any]], wanted: Set[str], options: ReadOptions, place: str = "row"
) -> Iterator[tuple[str, Row]]:
    """Every cell of the rows at some locations, also those beyond the header, under the header's own spelling."""
    blank_rows, head = _read_head(grid)
    header = find_header(head, known_keys(options)) or Header(0, 0, [])
    names = list(header.names)
    for cells in head[header.start : header.end]:
        for index, cell in enumerate(cells[: len(names)]):
            if isinstance(cell, str) and cell.strip() and cell.split() == names[index].split():
                names[index] = cell
    columns: list[str] = []
    for number, cells in enumerate(chain(head, grid), blank_rows + 1):
        if f"{place} {number}" in wanted:
            if len(cells) > len(columns):
                columns = _column_names(names + [""] * (len(cells) - len(names)))
            yield f"{place} {number}", dict(zip(columns, cells, strict=False))


def _read_head(grid: Iterator[list[Any]]) -> tuple[int, list[list[Any]]]:
    """The number of blank rows at the top, and the first rows after them."""
    blank_rows = 0
    for cells in grid:
        if not all(map(is_blank, cells)):
            return blank_rows, [cells, *islice(grid, HEAD_ROWS - 1)]
        blank_rows += 1
    return blank_rows, []


def _column_names(names: list[str]) -> list[str]:
    return unique_names(name or numbered_column(index) for index, name in enumerate(names))


def _named_rows(
    numbered: Iterator[tuple[int, list[Any]]], columns: list[str], unnamed: list[str], place: str, separator: str
) -> Iterator[tuple[str, Row]]:
    width = len(columns)
    for number, cells in numbered:
        row = dict(zip(columns, cells))  # noqa: B905 (rows may be short, and the keyword costs a tenth of the time)
        if len(cells) > width and not all(map(is_blank, cells[width:])):
            if width == 0:
                row = {numbered_column(index): cell for index, cell in enumerate(cells) if not is_blank(cell)}
            elif width == 1:
                row = {columns[0]: separator.join(cells)}  # a lone column needs no quotes around its commas
            else:
                raise InputError(
                    f"{place} {number} has {len(cells)} cells, but the header has {width}. "
                    f"Put double quotes around each cell that contains {separator!r}."
                )
        for column in unnamed:
            if row.get(column) == "":
                del row[column]
        yield f"{place} {number}", row


def numbered_column(index: int) -> str:
    return f"column {index + 1}"
