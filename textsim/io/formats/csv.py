"""CSV and TSV. People mix the two up, so the separator comes from the content."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textsim.errors import InputError
from textsim.io.options import ReadOptions
from textsim.io.streams import flat, open_text_output, read_lines
from textsim.io.tables.columns import column_key, known_keys
from textsim.io.tables.header import HEAD_ROWS, column_places, grid_table, whole_grid_rows
from textsim.io.tables.table import Edits, Row, Table

if TYPE_CHECKING:
    from _csv import Reader


MAX_CELL_CHARACTERS = 100_000_000

_SEPARATORS = "\t,;|"  # a tie goes to the first
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
# Cells that a spreadsheet would run as a formula, which get an apostrophe in front. A lone sign and a signed number are
# safe. A formula with an apostrophe gets another, so that removing one always restores the cell.
_FORMULA = re.compile(r"(?:'+\s*|\s*(?![+-](?:\d[\d,]*(?:\.\d*)?|\.\d+)?(?:(?<=\d)[eE][+-]?\d+|%)?\s*\Z))[=+@-]")


class _Dialect(NamedTuple):
    separator: str
    padded: bool  # a space follows each separator
    skipped_lines: int
    quoted: bool = True

    def lines(self, path: Path, options: ReadOptions) -> Iterator[str]:
        return islice(read_lines(path, options.encoding, newline=""), self.skipped_lines, None)

    def reader(self, lines: Iterable[str], strict: bool = True) -> "Reader":
        return csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=strict,  # or an unclosed quote would swallow the rows after it
        )


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    dialect = _find_dialect(path, options)
    return [grid_table(_read_grid(path, options, dialect), options, separator=dialect.separator)]


def copy_rows(path: Path, output: Path, dropped: Set[str], edits: Edits, options: ReadOptions) -> None:
    dialect = _find_dialect(path, options)
    places = column_places(_read_grid(path, options, dialect), options) if edits else {}

    def edited(cells: list[str], location: str) -> list[str]:
        for column, text in edits.get(location, {}).items():
            cells = [text] if len(places) == 1 else cells  # a lone column may hold separators without quotes
            cells[places[column]] = text
        return cells

    rows = ((cells, f"row {number}") for number, cells in enumerate(_read_grid(path, options, dialect), 1))
    _write_grid(
        output, dialect.separator, (edited(cells, location) for cells, location in rows if location not in dropped)
    )


def whole_rows(path: Path, wanted: Set[str], options: ReadOptions) -> Iterator[tuple[str, Row]]:
    return whole_grid_rows(_read_grid(path, options, _find_dialect(path, options)), wanted, options)


def write_new(output: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    _write_grid(output, _usual_separator(output), chain([columns], ([flat(cell) for cell in row] for row in rows)))


def _write_grid(output: Path, separator: str, grid: Iterable[Sequence[object]]) -> None:
    escaped = 0
    with open_text_output(output, "utf-8-sig") as file:  # without the mark, Korean Excel reads it as CP949
        writer = csv.writer(file, delimiter=separator)
        for row in grid:
            cells = list(row)
            for column, cell in enumerate(cells):
                if isinstance(cell, str) and not cell[:1].isalnum() and _FORMULA.match(cell):
                    cells[column] = f"'{cell}"
                    escaped += 1
            writer.writerow(cells)
    if escaped:
        logging.getLogger("textsim").warning(
            "%s: put ' before %d cell(s) that a spreadsheet would run as a formula.", output.name, escaped
        )


def _usual_separator(path: Path) -> str:
    return "\t" if ".tsv" in map(str.lower, path.suffixes[-2:]) else ","


def _read_grid(path: Path, options: ReadOptions, dialect: _Dialect) -> Iterator[list[str]]:
    """Text after a closing quote, as in `"최고"라고`, is read as Excel reads it, if the row is on one line."""
    line, rows_read, lines_read = "", 0, 0
    reader = dialect.reader((line := each) for each in dialect.lines(path, options))
    while True:
        try:
            for cells in reader:
                rows_read, lines_read = rows_read + 1, reader.line_num
                yield cells
            return
        except csv.Error as error:
            lenient = dialect.reader([line, ""], strict=False)  # it takes the second line only if a quote is left open
            cells = next(lenient)
            if reader.line_num > lines_read + 1 or lenient.line_num > 1:
                raise InputError(
                    f"row {rows_read + 1} has a stray or unclosed double quote ({error}). "
                    'Put quotes around the whole cell, and write each quote inside it as "".'
                ) from error
            rows_read, lines_read = rows_read + 1, reader.line_num
            yield cells


def _find_dialect(path: Path, options: ReadOptions) -> _Dialect:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    head = list(islice(read_lines(path, options.encoding, newline=""), 5 * HEAD_ROWS))
    hint = _SEPARATOR_HINT.fullmatch(head[0])
    head = head[1:] if hint else head
    keys = known_keys(options)
    separator = hint[1] if hint else max(_SEPARATORS, key=lambda separator: _separator_score(head, separator, keys))
    separated = [line for line in head if separator in line]
    if not separated and not hint:
        separator = _usual_separator(path)
    padded = bool(separated) and all(f"{separator} " in line for line in [head[0], *separated])
    dialect = _Dialect(separator, padded and separator != "\t", 1 if hint else 0)
    return dialect._replace(quoted=separator != "\t" or _quotes_are_syntax(dialect, dialect.lines(path, options)))


def _separator_score(lines: list[str], separator: str, keys: set[str]) -> tuple[bool, int]:
    """Score a separator: whether it yields a known column name, and how many rows get the commonest width."""
    rows = [cells for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True) if len(cells) > 1]
    widths = Counter(map(len, rows))
    names_a_column = any(column_key(cell) in keys for cells in rows[:5] for cell in cells if len(cell) < 200)
    return names_a_column, max(widths.values(), default=0)


def _quotes_are_syntax(dialect: _Dialect, lines: Iterable[str]) -> bool:
    """Whether the quotes in a TSV file enclose cells, as Excel writes them, and are not part of the text."""
    widths, width = list[int](), 0  # of each line of the current row, were it a row; and of the row before

    def measured(line: str) -> str:
        widths.append(line.count("\t") + 1)
        return line

    try:
        for cells in dialect.reader(map(measured, lines)):
            is_one_row = len(cells) == width > min(widths[0], widths[-1])
            if len(widths) > 1 and not is_one_row and any("\t" in cell for cell in cells):
                return False  # a quote has swallowed whole rows
            width = len(cells) or width
            widths.clear()
    except csv.Error:
        return False
    return True
