"""Keeping a formula's meaning when a cell that it uses is removed: what the cell held takes the reference's place."""

import re
from functools import cached_property
from typing import NamedTuple

from textsim.io.workbooks.parts import Element, Package
from textsim.io.workbooks.references import (
    Cuts,
    follow_cuts,
    is_broken,
    numbered_rows,
    position,
    replace_references,
    sheet_name,
)

# Excel's limits for a formula, a string in it, and nested brackets.
_LONGEST_FORMULA, _LONGEST_STRING, _DEEPEST = 8192, 255, 64
_ARITHMETIC = set("+-*/^%")
_OPERATORS = _ARITHMETIC | set("&=<>")
_TIED_TO_ITS_CELL = re.compile(r"(?:ROW|COLUMN|CELL|INDIRECT)\(|\[", re.IGNORECASE)


class _Content(NamedTuple):
    type: str
    value: str | None  # for a shared string, its number
    formula: str  # "" unless it would mean the same inside another


def saved_value(cell: Element) -> str | None:
    """A cell's value as the file has it. None if it is blank, or its formula was never worked out."""
    value: str | None = cell.findtext("{*}v")
    return value if cell.get("t") == "str" else value or None


class RemovedCells:
    """The cells of the removed rows. A sheet is read only when a formula needs one of them.

    Args:
        package: the workbook, which must stay unedited.
        sheets: their parts, by casefolded name.
        strings: the part with the shared strings, if there is one.
    """

    def __init__(self, package: Package, sheets: dict[str, str], strings: str | None, cuts: Cuts) -> None:
        self._package, self._sheets, self._strings_part, self._cuts = package, sheets, strings, cuts
        self._contents: dict[str, dict[tuple[int, int], _Content]] = {}
        self._steps_left = 0

    def written_into(self, formula: str, sheet: str) -> str:
        """A formula of this sheet, with the removed cells written out where that is safe. Rows keep their numbers."""
        self._steps_left = _DEEPEST  # which also ends a circle of references
        written = self._written_into(formula, sheet.casefold())
        return written if len(written) < _LONGEST_FORMULA else formula

    def _written_into(self, formula: str, own: str) -> str:
        def replace(token: re.Match[str]) -> str:
            sheet, area = sheet_name(token["sheet"]) if token["sheet"] else own, token["area"]
            if ":" in area or position(area)[0] not in self._cuts.get(sheet, ()):
                return token[0]
            neighbours = {formula[: token.start()].rstrip()[-1:], formula[token.end() :].lstrip()[:1]} - {""}
            # A bare argument may have to be a reference, as in ROW(A3) or COUNTIF(A3,1).
            if neighbours and (neighbours.isdisjoint(_OPERATORS) or not neighbours.isdisjoint(":#@")):
                return token[0]
            content = self._cells(sheet).get(position(area))
            if content is None:
                return "0" if neighbours & _OPERATORS <= _ARITHMETIC else '""' if "&" in neighbours else token[0]
            # The formula comes first, since some programs save 0 as every result.
            if content.formula and sheet == own and self._steps_left:
                self._steps_left -= 1
                inner = self._written_into(content.formula, own)
                if content.value is None or not is_broken(inner, follow_cuts(inner, self._cuts[own], self._cuts)):
                    return f"({inner})"
            return self._literal(content) or token[0]

        return replace_references(formula, replace)

    def _literal(self, content: _Content) -> str | None:
        if content.value is None or content.type == "d":
            return None
        if content.type == "b":
            return "TRUE" if content.value == "1" else "FALSE"
        if content.type in ("n", "e"):
            return f"({content.value})" if content.value.startswith("-") else content.value
        text = self._strings[int(content.value)] if content.type == "s" else content.value
        return '"{}"'.format(text.replace('"', '""')) if len(text.encode("utf-16-le")) <= 2 * _LONGEST_STRING else None

    def _cells(self, sheet: str) -> dict[tuple[int, int], _Content]:
        if sheet not in self._contents:
            cells = self._contents[sheet] = {}
            for number, row in numbered_rows(self._package.stream(self._sheets[sheet], "row")):
                for cell in row.iterchildren("{*}c") if number in self._cuts[sheet] else ():
                    inline, formula = cell.find("{*}is"), cell.findtext("{*}f") or ""
                    value = saved_value(cell) if inline is None else _text(inline)
                    if value is not None or formula:
                        is_plain = cell.find("{*}f[@ref]") is None and not _TIED_TO_ITS_CELL.search(formula)
                        cells[position(cell.get("r"))] = _Content(cell.get("t", "n"), value, is_plain * formula)
        return self._contents[sheet]

    @cached_property
    def _strings(self) -> list[str]:
        return list(map(_text, self._package.stream(self._strings_part, "si"))) if self._strings_part else []


def _text(string: Element) -> str:
    return "".join(each.text or "" for each in [*string.iterfind("{*}t"), *string.iterfind("{*}r/{*}t")])
