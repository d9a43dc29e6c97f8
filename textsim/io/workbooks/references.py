"""Cell references such as `Sheet1!$A2:B9`, and where they point once rows are removed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from textsim.io.workbooks.parts import Element

BROKEN = "#REF!"

_LAST_ROW, _COLUMNS = 1_048_576, 16_384
_WORD = r"""[^\s"'!()\[\],;:+\-*/^&=<>{}%$@\#]"""
_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[0-9]+"
# Strings, brackets and names are matched too, so that nothing inside them is taken for a reference.
_TOKEN = re.compile(
    rf"""
    "[^"]*"
    | (?P<sheet>(?:'(?:[^']|'')++'|(?:\[\d+\])?{_WORD}++(?::{_WORD}++)?)!)?
      (?P<area>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?!{_WORD}|[(\[!])
    | \[(?:'.|[^\]'])*+\] | '[^']*' | {_WORD}+
    """,
    re.VERBOSE,
)
_NUMBER = re.compile(r"[0-9]+")
_COORDINATE = re.compile(r"(\$?)(?:([A-Za-z]+)|([0-9]+))")


class Cut:
    """The rows that are removed from one sheet. Rows count from 1."""

    def __init__(self, rows: Iterable[int] = ()) -> None:
        self._members = set(rows)
        self._rows = sorted(self._members)
        self._kept_above = [row - 1 - removed for removed, row in enumerate(self._rows)]

    def __bool__(self) -> bool:
        return bool(self._rows)

    def __contains__(self, row: int) -> bool:
        return row in self._members

    def moved(self, row: int) -> int:
        """The new number of a row, or of the next kept one if it is removed."""
        return row - bisect_left(self._rows, row)

    def next_kept(self, row: int) -> int:
        """The old number of the first kept row from this one on."""
        moved = self.moved(row)
        return moved + bisect_left(self._kept_above, moved)

    def area(self, area: str) -> str:
        """What is left of an area such as `A2:B9`, or "" if all its rows are removed."""
        rows = row_numbers(area)
        if not rows or not self._rows:
            return area
        top, bottom = self.moved(min(rows)), max(rows)
        if bottom < _LAST_ROW:  # "to the end" stays so
            bottom -= bisect_right(self._rows, bottom)
        ends = iter((top, bottom))
        return _NUMBER.sub(lambda _: str(next(ends)), area) if top <= bottom else ""

    def areas(self, areas: str) -> str:
        """Like `area`, for several with spaces between them."""
        return " ".join(filter(None, map(self.area, areas.split())))


Cuts = Mapping[str, Cut]  # by the sheet's name, in casefolded form


def row_numbers(area: str) -> list[int]:
    return list(map(int, _NUMBER.findall(area)))


def position(area: str) -> tuple[int, int]:
    """The row, from 1, and the column, from 0, of an area's first cell."""
    corner = area.partition(":")[0].replace("$", "").upper()
    row, column = xl_cell_to_rowcol(f"A{corner}" if corner.isdigit() else f"{corner}1" if corner.isalpha() else corner)
    return row + 1, column


def sheet_name(prefix: str) -> str:
    """The casefolded name in a prefix such as `'Sheet 1'!`."""
    return (prefix[1:-2].replace("''", "'") if prefix.startswith("'") else prefix[:-1]).casefold()


def is_broken(before: str, after: str) -> bool:
    """Whether `follow_cuts` lost one of a formula's references."""
    return after.count(BROKEN) > before.count(BROKEN)


def follow_cuts(formula: str, own: Cut, cuts: Cuts) -> str:
    """The formula once the rows are gone, as Excel would rewrite it. `own` is for references without a sheet."""

    def moved(sheet: str, area: str) -> str:
        cut = cuts.get(sheet_name(sheet)) if sheet else own
        return (cut.area(area) or BROKEN) if cut else area

    return _rewrite(formula, moved)


def fill(formula: str, down: int, right: int) -> str:
    """The formula as it reads when copied to another cell: what has no $ moves along."""

    def moved(match: re.Match[str]) -> str:
        fixed, column, row = match.groups()
        if fixed:
            return match[0]
        if row:
            return str((int(row) - 1 + down) % _LAST_ROW + 1)
        return str(xl_col_to_name((position(column)[1] + right) % _COLUMNS)) if right else column

    return _rewrite(formula, lambda sheet, area: _COORDINATE.sub(moved, area))


def numbered_rows(rows: Iterator[Element]) -> Iterator[tuple[int, Element]]:
    """Each row with its number. Every cell gets an address, and every formula is spelled out in its own cell."""
    number = 0
    shared: dict[str, tuple[str, int, int]] = {}
    for row in rows:
        number = int(row.get("r") or number + 1)
        address = ""
        for cell in row.iterchildren("{*}c"):
            if cell.get("r") is None:
                cell.set("r", f"{xl_col_to_name(position(address)[1] + 1 if address else 0)}{number}")
            address = cell.get("r")
        for formula in row.iter("{*}f"):
            if formula.get("t") == "shared":  # only the first cell has the text, and its row may be removed
                column = position(formula.getparent().get("r"))[1]
                if formula.text:
                    shared[formula.get("si")] = formula.text, number, column
                else:
                    text, first_row, first_column = shared[formula.get("si")]
                    formula.text = fill(text, number - first_row, column - first_column)
                for name in ("t", "si", "ref"):
                    formula.attrib.pop(name, None)
        yield number, row


def replace_references(formula: str, replace: Callable[[re.Match[str]], str]) -> str:
    """`replace` gets each reference, with the groups `sheet` and `area`."""
    return _TOKEN.sub(lambda token: replace(token) if token["area"] else token[0], formula)


def _rewrite(formula: str, change: Callable[[str, str], str]) -> str:
    def replace(token: re.Match[str]) -> str:
        sheet, area = token["sheet"] or "", token["area"]
        return sheet + change(sheet, area)

    return replace_references(formula, replace)
