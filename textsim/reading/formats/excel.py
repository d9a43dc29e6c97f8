"""Excel workbooks: read by calamine, written by XlsxWriter."""

import datetime
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any

import xlsxwriter
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, PasswordError

from textsim.errors import InputError
from textsim.reading.cells import plain
from textsim.reading.compression import check_zip
from textsim.reading.exports import flat
from textsim.reading.grids import grid_table, whole_grid_rows
from textsim.reading.options import ReadOptions
from textsim.reading.tables import Row, Table

_EXACT_INTEGERS = 10**15  # Excel keeps 15 digits
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    sheets = [sheet for sheet in _read_sheets(path) if sheet.start is not None]
    return [
        grid_table(
            ([_plain_cell(cell) for cell in cells] for cells in _grid(sheet, keep_errors=False)),
            options,
            place=_place(sheet),
            sheet=sheet.name if len(sheets) > 1 else None,
        )
        for sheet in sheets
    ]


def copy_rows(path: Path, output: Path, dropped: Set[str], options: ReadOptions) -> None:
    def kept_rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
        for number, cells in enumerate(_grid(sheet, keep_errors=True), 1):
            if f"{_place(sheet)} {number}" not in dropped:
                yield [cell.value if isinstance(cell, CellError) else cell for cell in cells]

    _write_sheets(output, [(sheet.name, kept_rows(sheet)) for sheet in _read_sheets(path)])


def whole_rows(path: Path, wanted: Set[str], options: ReadOptions) -> Iterator[tuple[str, Row]]:
    for sheet in _read_sheets(path):
        if sheet.start is not None:
            rows = _grid(sheet, keep_errors=True)
            grid = ([cell.value if isinstance(cell, CellError) else _plain_cell(cell) for cell in row] for row in rows)
            yield from whole_grid_rows(grid, wanted, options, _place(sheet))


def write_new(output: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    def all_rows() -> Iterator[Sequence[Any]]:
        yield columns
        for row in rows:
            yield [cell if type(cell) in _TIME_FORMATS else flat(cell) for cell in row]

    _write_sheets(output, [("Sheet1", all_rows())])


def _read_sheets(path: Path) -> list[CalamineSheet]:
    if zipfile.is_zipfile(path):
        check_zip(path)
    try:
        # Given no name, calamine goes by the content: many a file called .xls is an .xlsx.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names]
    except PasswordError as error:
        raise InputError("the workbook has a password. Save a copy without one.") from error


def _grid(sheet: CalamineSheet, keep_errors: bool) -> Iterator[list[Any]]:
    margin = [""] * (sheet.start[1] if sheet.start else 0)  # calamine gives the empty rows, but not the columns
    return ([*margin, *cells] for cells in sheet.iter_rows(preserve_errors=keep_errors))


def _place(sheet: CalamineSheet) -> str:
    return f"sheet {sheet.name}, row"


def _plain_cell(cell: Any) -> Any:
    if type(cell) is str:
        return cell
    return int(cell) if type(cell) is float and cell.is_integer() else plain(cell)


def _write_sheets(output: Path, sheets: Iterable[tuple[str, Iterable[Sequence[Any]]]]) -> None:
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch, output.open("wb") as file:
        settings = {"constant_memory": True, "remove_timezone": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(file, settings) as workbook:
            formats = {kind: workbook.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
            for name, rows in sheets:
                sheet = workbook.add_worksheet(name)
                sheet.set_column(0, 63, 20)  # at the default width, a date shows as ####
                for number, cells in enumerate(rows):
                    if any(_write_cell(sheet, number, column, cell, formats) for column, cell in enumerate(cells)):
                        raise InputError(
                            f"row {number + 1} does not fit in Excel, which holds 1,048,576 rows and 32,767 "
                            "characters a cell. Write a .csv or .jsonl file instead."
                        )


def _write_cell(sheet: Any, row: int, column: int, cell: Any, formats: dict[Any, Any]) -> Any:
    """Write a cell by its type, as `sheet.write` would make formulas and links. The result is true on a failure."""
    if cell is None or cell == "":
        return False
    if type(cell) in formats:
        return sheet.write_datetime(row, column, cell, formats[type(cell)])
    if isinstance(cell, bool):
        return sheet.write_boolean(row, column, cell)
    if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < _EXACT_INTEGERS):
        return sheet.write_number(row, column, cell)
    return sheet.write_string(row, column, str(cell))
