"""Excel workbooks: read by calamine, copied by `io.workbooks`, and made anew by XlsxWriter."""

import datetime
import functools
import tempfile
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import xlsxwriter
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, PasswordError
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from textsim.errors import InputError
from textsim.io.options import ReadOptions
from textsim.io.streams import check_zip, flat
from textsim.io.tables.documents import row_documents
from textsim.io.tables.header import column_places, grid_table, numbered_column, whole_grid_rows
from textsim.io.tables.merges import Merges
from textsim.io.tables.table import Edits, Row, Table, plain, unique_names
from textsim.io.workbooks.copying import copy_workbook, unsaved_formulas
from textsim.io.workbooks.legacy import convert_xls
from textsim.io.workbooks.references import Cut
from textsim.io.workbooks.sheets import NewTexts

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
            _plain_grid(sheet, keep_errors=False),
            options,
            place=_place(sheet.name),
            sheet=sheet.name if len(sheets) > 1 else None,
            merges=_merges(sheet),
        )
        for sheet in sheets
    ]


def copy_rows(path: Path, output: Path, dropped: Set[str], edits: Edits, options: ReadOptions) -> None:
    @functools.cache
    def locations() -> set[str | None]:
        documents = row_documents(lambda: read_tables(path, options), "", None, options, lambda notice: None)
        return {document.location for document in documents}

    texts = _new_texts(path, edits, options) if edits else {}
    with _as_xlsx(path) as workbook:
        copy_workbook(
            workbook, output, _cuts(dropped), texts, lambda sheet, row: f"{_place(sheet)} {row}" in locations()
        )


def _new_texts(path: Path, edits: Edits, options: ReadOptions) -> dict[str, NewTexts]:
    """By the name of their sheet."""
    sheets = (sheet for sheet in _read_sheets(path) if sheet.start is not None)
    places = {sheet.name: column_places(_plain_grid(sheet, keep_errors=False), options) for sheet in sheets}
    texts: dict[str, NewTexts] = {}
    for location, cells in edits.items():
        sheet, row = _sheet_and_row(location)
        texts.setdefault(sheet, {})[row] = {places[sheet][column]: text for column, text in cells.items()}
    return texts


def whole_rows(path: Path, wanted: Set[str], options: ReadOptions) -> Iterator[tuple[str, Row]]:
    """Every cell of the wanted rows.

    A formula without a saved value gives its text. A link gives one more cell, named as in `원문 link`.
    """
    cuts = _cuts(wanted)
    with _as_xlsx(path) as workbook:
        formulas, sheets = unsaved_formulas(workbook, cuts), _read_sheets(workbook, with_links=True)
    for sheet in sheets:
        if sheet.name not in cuts or sheet.start is None:
            continue
        links: dict[int, dict[int, str]] = {}
        for link in sheet.hyperlinks:
            row, column = link.range[0]
            links.setdefault(row + 1, {})[column] = "#".join(filter(None, (link.target, link.location)))
        grid = _plain_grid(sheet, keep_errors=True)
        for location, cells in whole_grid_rows(grid, wanted, options, _place(sheet.name), _merges(sheet)):
            number, names = int(location.rpartition(" ")[2]), dict(enumerate(cells))
            for column, formula in formulas.get((sheet.name, number), {}).items():
                cells[names.get(column, numbered_column(column))] = formula
            for column, target in links.get(number, {}).items():
                name = f"{names.get(column, numbered_column(column))} link"
                cells[unique_names([*cells, name])[-1]] = target
            yield location, cells


def write_new(output: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with tempfile.TemporaryDirectory(dir=output.parent) as scratch, output.open("wb") as file:
        settings = {"constant_memory": True, "remove_timezone": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(file, settings) as workbook:
            formats = {kind: workbook.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
            sheet = workbook.add_worksheet()
            sheet.set_column(0, 63, 20)  # at the default width, a date shows as ####
            for number, cells in enumerate(chain([columns], rows)):
                if any(_write_cell(sheet, number, column, cell, formats) for column, cell in enumerate(cells)):
                    raise InputError(
                        f"row {number + 1} does not fit in Excel, which holds 1,048,576 rows, 16,384 columns and "
                        "32,767 characters a cell. Write a .csv or .jsonl file instead."
                    )


@contextmanager
def _as_xlsx(path: Path) -> Iterator[Path]:
    if _is_zip(path):
        yield path
        return
    with tempfile.TemporaryDirectory() as scratch:
        converted = Path(scratch, "converted.xlsx")
        convert_xls(path, converted)
        yield converted


def _is_zip(path: Path) -> bool:
    """By its first bytes: `zipfile.is_zipfile` also finds the theme that an .xls has inside it."""
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _sheet_and_row(location: str) -> tuple[str, int]:
    sheet, _, number = location.removeprefix("sheet ").rpartition(", row ")
    return sheet, int(number)


def _cuts(locations: Set[str]) -> dict[str, Cut]:
    rows: dict[str, list[int]] = {}
    for sheet, row in map(_sheet_and_row, locations):
        rows.setdefault(sheet, []).append(row)
    return {sheet: Cut(numbers) for sheet, numbers in rows.items()}


def _read_sheets(path: Path, with_links: bool = False) -> list[CalamineSheet]:
    if _is_zip(path):
        check_zip(path)
    try:
        # Given no name, calamine goes by the content: many a file called .xls is an .xlsx.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return [
                workbook.get_sheet_by_name(name, load_merged_cells=True, load_hyperlinks=with_links)
                for name in workbook.sheet_names
            ]
    except PasswordError as error:
        raise InputError("the workbook has a password. Save a copy without one.") from error
    except CalamineError:
        if _is_zip(path):
            raise
    # Some programs write an .xls whose container breaks rules that calamine enforces, and Excel and xlrd do not.
    with _as_xlsx(path) as converted:
        return _read_sheets(converted, with_links)


def _merges(sheet: CalamineSheet) -> Merges:
    merges: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if bottom > top:
            merges.setdefault(top + 1, {})[left] = bottom + 1
    return merges


def _plain_grid(sheet: CalamineSheet, keep_errors: bool) -> Iterator[list[object]]:
    margin = [""] * (sheet.start[1] if sheet.start else 0)  # calamine gives the empty rows, but not the columns
    return ([*margin, *map(_plain_cell, cells)] for cells in sheet.iter_rows(preserve_errors=keep_errors))


def _place(sheet: str) -> str:
    return f"sheet {sheet}, row"


def _plain_cell(cell: object) -> object:
    if type(cell) is str:
        return cell
    if isinstance(cell, CellError):
        return cell.value
    return int(cell) if type(cell) is float and cell.is_integer() else plain(cell)


def _write_cell(sheet: Worksheet, row: int, column: int, cell: object, formats: dict[type, Format]) -> object:
    """Write a cell by its type, as `sheet.write` would turn text into formulas and links. Truthy on a failure."""
    if type(cell) in formats:
        return sheet.write_datetime(row, column, cell, formats[type(cell)])
    cell = None if cell is None else flat(cell)
    if cell is None or cell == "":
        return False
    if isinstance(cell, bool):
        return sheet.write_boolean(row, column, cell)
    if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < _EXACT_INTEGERS):
        return sheet.write_number(row, column, cell)
    return sheet.write_string(row, column, str(cell))
