"""Finding the column names in a grid that may start with titles, spread them over several rows, or have none."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_high
from typing import Any, NamedTuple

from textsim.reading.cells import cell_text, is_blank, is_figure
from textsim.reading.columns import column_key

Grid = list[list[str]]

_YEAR = re.compile(r"(19|20)\d\d")
_SENTENCE = re.compile(r"\S+\s+\S+\s+\S+\s+\S|.{31}|[가-힣][.!?~]+$|\s\S+(다|요)$", re.DOTALL)


class Header(NamedTuple):
    start: int  # the rows before this are titles
    end: int  # and the data begins here
    names: list[str]  # "" for a column without one


def find_header(rows: Sequence[Sequence[Any]], known_keys: set[str]) -> Header | None:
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
    """One row of the header. It has more cells than any title above it."""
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
    """The columns in which a row stands out from the rows below, less those in which it is one of them."""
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
