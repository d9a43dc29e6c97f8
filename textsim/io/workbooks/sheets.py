"""Removing rows from one worksheet, moving up what is tied to the rows below them, and changing texts."""

import copy
import re
from collections.abc import Callable, Iterator

from lxml import etree

from textsim.errors import InputError
from textsim.io.workbooks.parts import Element, Package, discard, local_name, relation_id, sibling_tag
from textsim.io.workbooks.references import (
    Cut,
    Cuts,
    fill,
    follow_cuts,
    is_broken,
    numbered_rows,
    position,
    row_numbers,
)
from textsim.io.workbooks.removed import RemovedCells, saved_value

_FORMULAS = ("{*}formula", "{*}formula1", "{*}formula2", "{*}f", "{*}calculatedColumnFormula", "{*}totalsRowFormula")
_RULES = ("{*}conditionalFormatting", "{*}dataValidation")
_SHAPE = re.compile(rb"<(\w+:|)shape\b[^>]*(?<!/)>.*?</\1shape>", re.DOTALL)
_SHAPE_ROW = re.compile(rb"(<(?:\w+:)?Row>)\s*(\d+)")
_SHAPE_ANCHOR = re.compile(rb"(<(?:\w+:)?Anchor>)([^<]+)")

# What XML cannot hold is written as _x0001_, and so is the _ of a text that looks like that.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

NewTexts = dict[int, dict[int, str]]  # by row, from 1, and then by column, from 0


class SheetEditor:
    """Edits one sheet and the parts that belong to it.

    Args:
        name: the sheet's name.
        cuts: the rows to remove from every sheet, which its formulas may refer to.
        texts: the cells of this sheet to change.
        removed: the cells in the removed rows.
        is_document: whether a row, by its old number, was read as a document.

    Attributes:
        kept_strings, removed_strings: the numbers of the shared strings in the rows that stay, and in those that go.
        losses: a sentence for each formula that could not be kept.
    """

    def __init__(
        self,
        package: Package,
        part: str,
        name: str,
        cuts: Cuts,
        texts: NewTexts,
        removed: RemovedCells,
        is_document: Callable[[int], bool],
    ) -> None:
        self._package, self._part, self._name, self._is_document = package, part, name, is_document
        self._cut, self._cuts, self._removed = cuts.get(name.casefold(), Cut()), cuts, removed
        self._texts = texts
        self.losses: list[str] = []
        self.kept_strings: set[int] = set()
        self.removed_strings: set[int] = set()

    def edit(self) -> None:
        receivers = self._merge_receivers() if self._cut else {}
        self._package.rewrite(self._part, "row", lambda rows: self._kept_rows(rows, receivers), self._edit_rest)
        for _, kind, part in self._package.relations(self._part):
            if kind == "vmlDrawing":  # often not well-formed XML
                with self._package.open(part) as file:
                    shapes = _SHAPE.sub(self._moved_shape, file.read())
                self._package.write(part, shapes)
            elif kind in ("table", "comments", "threadedComment", "drawing", "pivotTable"):
                root = self._package.parse(part)
                self._move_references(root)
                self._package.write(part, root)

    def _merge_receivers(self) -> dict[str, int]:
        """A merged cell has its value in its first row. If that row is removed, find the row that gets the value."""
        receivers = {}
        for element in self._package.stream(self._part, "row", "mergeCell"):
            area = element.get("ref", "")
            rows = row_numbers(area)
            if rows and rows[0] in self._cut:
                kept = [row for row in range(rows[0], rows[-1] + 1) if row not in self._cut]
                # If no kept document shares the cell, it is the dropped document's own, and may be its very text.
                if any(map(self._is_document, kept)):
                    receivers[area.partition(":")[0]] = kept[0]
        return receivers

    def _kept_rows(self, rows: Iterator[Element], receivers: dict[str, int]) -> Iterator[Element]:
        inherited: dict[int, list[Element]] = {}
        for number, row in numbered_rows(rows):
            for absent in sorted(each for each in inherited if each < number):  # an empty row is not in the file
                yield self._moved_row(absent, row.makeelement(row.tag, nsmap=row.nsmap), inherited.pop(absent))
            if number in self._texts:
                self._change_texts(row, self._texts[number])
            if number not in self._cut:
                yield self._moved_row(number, row, inherited.pop(number, []))
                continue
            self.removed_strings.update(_string_numbers(row))
            for cell in row:
                if cell.get("r") in receivers:
                    inherited.setdefault(receivers[cell.get("r")], []).append(copy.deepcopy(cell))

    def _change_texts(self, row: Element, texts: dict[int, str]) -> None:
        self.removed_strings.update(_string_numbers(row))  # those that stay are counted as kept later
        cells = {position(cell.get("r"))[1]: cell for cell in row.iterchildren("{*}c")}
        for column, text in texts.items():
            cell = cells[column]
            if cell.find("{*}f") is not None:
                raise InputError(
                    f"the text in {cell.get('r')} of the sheet {self._name!r} comes from a formula, so it cannot be "
                    "changed. Paste the column as values, or pass --stored."
                )
            del cell[:]
            cell.set("t", "inlineStr")
            string = etree.SubElement(etree.SubElement(cell, sibling_tag(cell, "is")), sibling_tag(cell, "t"))
            string.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
            string.text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)

    def _moved_row(self, number: int, row: Element, inherited: list[Element]) -> Element:
        if inherited:
            cells = {position(cell.get("r"))[1]: cell for cell in [*row.iterchildren("{*}c"), *inherited]}
            row[:] = [cells[column] for column in sorted(cells)]
            row.attrib.pop("spans", None)
        moved = str(self._cut.moved(number))
        row.set("r", moved)
        for cell in row.iterchildren("{*}c"):
            cell.set("r", cell.get("r").rstrip("0123456789") + moved)
        for formula in list(row.iter("{*}f")):
            self._move_formula(formula, number)
        self.kept_strings.update(_string_numbers(row))
        return row

    def _move_formula(self, formula: Element, old_row: int) -> None:
        before, cell = formula.text or "", formula.getparent()
        formula.text = follow_cuts(before, self._cut, self._cuts)
        for name in {"ref", "r1", "r2"}.intersection(formula.keys()):
            formula.set(name, self._cut.area(formula.get(name)) or cell.get("r"))
        if not is_broken(before, formula.text):
            return
        formula.text = follow_cuts(self._removed.written_into(before, self._name), self._cut, self._cuts)
        if not is_broken(before, formula.text):
            return
        place = f"{cell.get('r').rstrip('0123456789')}{old_row} of the sheet {self._name!r}"
        if saved_value(cell) is None:
            raise InputError(
                f"the formula in {place} needs a dropped row and has no saved value, so it would become #REF!. "
                "Open the workbook in Excel and save it, or change that formula."
            )
        self.losses.append(f"The formula in {place} is replaced by its saved value.")
        cell.remove(formula)
        cell.attrib.pop("cm", None)

    def _edit_rest(self, root: Element) -> None:
        links = set(map(relation_id, root.iter("{*}hyperlink")))
        self._move_references(root)
        self._package.remove_relations(self._part, links - set(map(relation_id, root.iter("{*}hyperlink"))))
        for link in root.iterfind("{*}hyperlinks/*[@location]"):
            link.set("location", follow_cuts(link.get("location"), self._cut, self._cuts))
        for page_break in root.iterfind("{*}rowBreaks/*[@id]"):
            page_break.set("id", str(self._moved_from_zero(int(page_break.get("id")))))
        for pane in root.iterfind(".//{*}pane[@ySplit]"):
            if pane.get("state", "").startswith("frozen"):
                pane.set("ySplit", str(self._moved_from_zero(int(float(pane.get("ySplit"))))))

    def _move_references(self, root: Element) -> None:
        for rule in root.iter(*_RULES):
            self._rebase_rule(rule)
        for formula in root.iter(*_FORMULAS):
            if formula.text:
                before, rule = formula.text, next(formula.iterancestors(*_RULES), None)
                formula.text = follow_cuts(before, self._cut, self._cuts)
                areas = "" if rule is None else rule.get("sqref") or rule.findtext("{*}sqref") or ""
                if is_broken(before, formula.text) and self._cut.areas(areas):
                    self.losses.append(f"The rule for {areas} of the sheet {self._name!r} now has #REF!.")
        if not self._cut:
            return
        if local_name(root) == "table":
            self._move_table(root)
            return
        for element in root.xpath("//*[@ref or @sqref or local-name() = 'sqref'][local-name() != 'selection']"):
            self._move_area(element)
        for corner in list(root.iter("{*}from")):
            self._move_anchor(corner.getparent())

    def _rebase_rule(self, rule: Element) -> None:
        """A rule's formulas are written for its first cell, whose row may be removed."""
        areas = (rule.get("sqref") or rule.findtext("{*}sqref") or "").split()
        tops = [position(area)[0] for area in areas]
        kept_tops = [self._cut.next_kept(top) for area, top in zip(areas, tops, strict=True) if self._cut.area(area)]
        if kept_tops and min(kept_tops) != min(tops):
            for formula in rule.iter(*_FORMULAS):
                formula.text = formula.text and fill(formula.text, min(kept_tops) - min(tops), 0)

    def _move_area(self, element: Element) -> None:
        if local_name(element) == "sqref":
            element.text = self._cut.areas(element.text or "")
            if not element.text:
                discard(element.getparent())
            return
        name = "ref" if element.get("ref") else "sqref"
        areas = self._cut.areas(element.get(name, ""))
        element.set(name, areas)
        if not areas or (local_name(element) == "mergeCell" and len(set(areas.split(":"))) == 1):
            discard(element)

    def _move_table(self, table: Element) -> None:
        for element in table.findall(".//*[@ref]"):
            self._move_area(element)
        area = table.get("ref")
        top, bottom = self._cut.moved(row_numbers(area)[0]), self._cut.moved(row_numbers(area)[-1] + 1) - 1
        header = int(table.get("headerRowCount", "1"))
        emptied = bottom - top < header + int(table.get("totalsRowCount", "0"))
        first, _, last = re.sub(r"\d", "", area).partition(":")
        table.set("ref", f"{first}{top}:{last or first}{max(bottom, top + header)}")
        if emptied:  # Excel's tables need a row of data, if only a blank one
            table.attrib.pop("totalsRowCount", None)
            for each in table.findall(sibling_tag(table, "autoFilter")):
                each.set("ref", table.get("ref"))

    def _move_anchor(self, anchor: Element) -> None:
        """A picture that lies within removed rows goes with them. Anything else moves up."""
        ends = anchor.findall("*/{*}row")
        if not ends:
            return
        top, bottom = int(ends[0].text), int(ends[-1].text)
        ends_on_border = bottom > top and anchor.findtext("{*}to/{*}rowOff") == "0"
        is_covered = self._cut.next_kept(top + 1) > bottom + 1 - ends_on_border
        if is_covered and anchor.find("{*}pic") is not None:
            discard(anchor)
            return
        new_top = self._moved_from_zero(top)
        ends[-1].text = str(new_top + bottom - top if is_covered else self._moved_from_zero(bottom))
        ends[0].text = str(new_top)

    def _moved_shape(self, match: re.Match[bytes]) -> bytes:
        """A note's box, or a form control."""
        shape, row = match[0], _SHAPE_ROW.search(match[0])
        if row and int(row[2]) + 1 in self._cut:
            return b""

        def moved_anchor(anchor: re.Match[bytes]) -> bytes:
            numbers = list(map(int, anchor[2].split(b",")))
            top = int(row[2]) if row else numbers[2]
            rise = min(top - self._moved_from_zero(top), numbers[2])
            numbers[2] -= rise
            numbers[6] -= rise
            return anchor[1] + ", ".join(map(str, numbers)).encode()

        shape = _SHAPE_ROW.sub(lambda each: b"%b%d" % (each[1], self._moved_from_zero(int(each[2]))), shape)
        return _SHAPE_ANCHOR.sub(moved_anchor, shape)

    def _moved_from_zero(self, row: int) -> int:
        return self._cut.moved(row + 1) - 1


def _string_numbers(row: Element) -> Iterator[int]:
    values = (value for value in row.iter("{*}v") if value.text)
    return (int(value.text) for value in values if value.getparent().get("t") == "s")
