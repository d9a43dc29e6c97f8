"""A grid of cells as a Table. It may start with titles, spread its header over several rows, or have none."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import chain, islice
from statistics import median_high
from typing import Any, NamedTuple

from textsim.errors import InputError
from textsim.io.options import ReadOptions
from textsim.io.tables.columns import column_key, known_keys
from textsim.io.tables.merges import Merges, fill_merged
from textsim.io.tables.table import SAMPLE_ROWS, Row, Table, cell_text, is_blank, is_figure, table_of, unique_names

Grid = list[list[str]]

_YEAR = re.compile(r"(19|20)\d\d")
_SENTENCE = re.compile(r"\S+\s+\S+\s+\S+\s+\S|.{31}|[가-힣][.!?~]+$|\s\S+(다|요)$", re.DOTALL)
HEAD_ROWS = 60


class Header(NamedTuple):
    start: int  # the rows before this are titles
    end: int  # and the data begins here
    names: list[str]  # "" for a column without one


def find_header(rows: Sequence[Sequence[object]], known_keys: set[str]) -> Header | None:
    """Find the header among a table's first rows. In doubt there is none, so that no row is lost."""
    width = max(map(len, rows), default=0)
    grid = [[" ".join(cell_text(cell).split()) for cell in row] + [""] * (width - len(row)) for row in rows]
    anchor = _find_anchor(grid, known_keys)
    if anchor is None:
        return None
    start, end = anchor, anchor + 1
    while start > 0 and _heads_groups(grid[start - 1], _names(grid[start:end])):
        start -= 1
    while end < len(grid) and _continues_header(grid, start, end):
        end += 1
    return Header(start, end, _names(grid[start:end])[: max(map(len, rows[start:end]))])


def _find_anchor(grid: Grid, known_keys: set[str]) -> int | None:
    """Find one row of the header, or None. It has more filled cells than any row above it."""
    counts = [_filled(row) for row in grid]
    widest_yet = [number for number, count in enumerate(counts) if count > max(counts[:number], default=0)]
    if not widest_yet:
        return None
    for number in reversed(widest_yet):
        if _names_a_known_column(grid, number, known_keys):
            return number
    filled = [count for count in counts if count]
    usual = median_high(filled[len(filled) // 2 :])
    for number in reversed(widest_yet):
        if 2 * counts[number] >= usual and _header_evidence(grid, number) > 0:
            return number
    first_wide = next(number for number in widest_yet if 2 * counts[number] > usual)
    is_plausible = sum(filled) > 1 and grid.count(grid[first_wide]) == 1 and _could_be_names(grid, first_wide)
    return first_wide if is_plausible else None


def _names_a_known_column(grid: Grid, number: int, known_keys: set[str]) -> bool:
    """Whether a row has a name such as 리뷰, and not as one of a column's values."""
    return not is_figure(grid[number][0]) and any(
        column_key(cell) in known_keys and cell not in _cells_below(grid, number, column)
        for column, cell in enumerate(grid[number])
    )


def _cells_below(grid: Grid, number: int, column: int) -> list[str]:
    # Files joined end to end repeat their header.
    return [row[column] for row in grid[number + 1 :] if row[column] and row != grid[number]]


def _header_evidence(grid: Grid, number: int) -> int:
    """Score a row as a header: +1 for each cell that is unlike those below it, and -1 for each that is data."""
    evidence = 0
    for column, cell in enumerate(grid[number]):
        below = _cells_below(grid, number, column)
        if not cell:
            evidence += column == 0 and below[:1] == ["0"]  # pandas writes its index without a name
        elif _YEAR.fullmatch(cell):
            evidence -= any(map(_YEAR.fullmatch, below))
        elif is_figure(cell) or cell in below:
            evidence -= 1
        elif not _is_quantity(cell) and sum(map(_is_quantity, below)) > len(below) / 2:
            evidence += 1
    return evidence


def _is_quantity(cell: str) -> bool:
    return cell[0].isdigit() or is_figure(cell)  # also 3월 4일 and 5명


def _could_be_names(grid: Grid, number: int) -> bool:
    return _header_evidence(grid, number) >= 0 and not any(map(_SENTENCE.search, grid[number]))


def _heads_groups(above: list[str], names: list[str]) -> bool:
    """Whether the row above supplies a missing name, or tells repeated ones apart."""
    repeated = len(set(filter(None, names))) < _filled(names)
    return _filled(above) > 1 and (repeated or any(cell and not name for cell, name in zip(above, names, strict=True)))


def _continues_header(grid: Grid, start: int, end: int) -> bool:
    """Whether the next row divides a merged cell, which shows as a name with blanks to its right."""
    last, following = grid[end - 1], grid[end]
    divides = any(
        last[column - 1] and not last[column] and following[column - 1] and following[column]
        for column in range(1, len(last))
    )
    merged_down = any(name and not cell for name, cell in zip(_names(grid[start:end]), following, strict=True))
    return divides and _could_be_names(grid, end) and (merged_down or _header_evidence(grid, end) > 0)


def _names(rows: Grid) -> list[str]:
    """Each column's lowest name, with its groups in front where that alone is ambiguous."""
    paths: Grid = []
    for cells in zip(*rows, strict=True):
        path = list(cells)
        lowest = max((level for level, cell in enumerate(cells) if cell), default=0)
        for level in range(lowest if paths else 0):
            if cells[level]:
                break
            path[level] = paths[-1][level]  # a merged cell keeps its value on the left
        paths.append(path)
    parts = [list(filter(None, path)) or [""] for path in paths]
    uses = Counter(part[-1] for part in parts)
    return [" ".join(part) if uses[part[-1]] > 1 or is_figure(part[-1]) else part[-1] for part in parts]


def _filled(row: list[str]) -> int:
    return sum(not is_blank(cell) for cell in row)


def grid_table(
    grid: Iterator[Sequence[object]],
    options: ReadOptions,
    place: str = "row",
    separator: str = "",
    sheet: str | None = None,
    merges: Merges | None = None,
) -> Table:
    """Find a grid's header, and name the cells of the rows below it. A row's location is `place` and its number."""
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
    rows = _named_rows(fill_merged(numbered, merges) if merges else numbered, columns, unnamed, place, separator)
    return table_of(rows, (column for column in columns if column not in unnamed), sheet, notices)


def whole_grid_rows(
    grid: Iterator[Sequence[object]],
    wanted: Set[str],
    options: ReadOptions,
    place: str = "row",
    merges: Merges | None = None,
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
    numbered = enumerate(chain(head[header.end :], grid), blank_rows + header.end + 1)
    for number, cells in fill_merged(numbered, merges) if merges else numbered:
        if f"{place} {number}" in wanted:
            if len(cells) > len(columns):
                columns = _column_names(names + [""] * (len(cells) - len(names)))
            yield f"{place} {number}", dict(zip(columns, cells, strict=False))


def column_places(grid: Iterator[Sequence[object]], options: ReadOptions) -> dict[str, int]:
    """The place of each column of `grid_table` in a row."""
    head = _read_head(grid)[1]
    header = find_header(head, known_keys(options))
    names = header.names if header else [""] * max(map(len, chain(head, islice(grid, SAMPLE_ROWS))), default=0)
    return {name: place for place, name in enumerate(_column_names(names))}


def _read_head(grid: Iterator[Sequence[object]]) -> tuple[int, list[Sequence[object]]]:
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
    numbered: Iterator[tuple[int, Sequence[Any]]], columns: list[str], unnamed: list[str], place: str, separator: str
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
