"""A whole .xlsx or .xlsm workbook without some rows, or with new texts in some cells."""

import logging
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from lxml import etree

from textsim.errors import InputError
from textsim.io.workbooks.parts import Element, Package, discard, local_name, relation_id, sibling_tag
from textsim.io.workbooks.references import Cut, Cuts, follow_cuts, is_broken, numbered_rows, position
from textsim.io.workbooks.removed import RemovedCells, saved_value
from textsim.io.workbooks.sheets import NewTexts, SheetEditor

_PLAIN_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_MACRO_TYPE = "application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_LOSSES_SHOWN = 10
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def copy_workbook(
    path: Path,
    output: Path,
    cuts: Mapping[str, Cut],
    texts: Mapping[str, NewTexts],
    is_document: Callable[[str, int], bool],
) -> None:
    """Copy a workbook as Excel would save it after deleting some rows. Macros stay if the output is an .xlsm.

    Args:
        path: the workbook.
        output: the copy, which is written in place.
        cuts: the rows to remove, by the name of their sheet.
        texts: the cells to change, by the name of their sheet.
        is_document: whether the row with this number in this sheet was read as a document.

    Raises:
        InputError: a formula would be lost, and has no saved value to take its place; or a cell to change has one.
    """
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(dir=output.parent) as scratch:
        package = Package(archive, Path(scratch))
        main = _main_part(package)
        folded = {name.casefold(): cut for name, cut in cuts.items()}
        losses = []
        if cuts or texts:
            removed = _removed_cells(Package(archive, Path(scratch)), main, folded)
            losses += _edit_sheets(package, main, folded, texts, removed, is_document)
            _edit_charts_and_pivots(package, folded)
        losses += _edit_main(package, main, folded, bool(cuts or texts))

        has_macros = output.suffix.lower() == ".xlsm"
        # Excel makes a new calculation chain, and calls a file damaged if the old one names a cell with no formula.
        unwanted = ("calcChain",) if has_macros else ("calcChain", "vbaProject")
        for relation in package.relations(main):
            if relation.kind in unwanted:
                package.remove(relation.part)
                package.remove_relations(main, {relation.id})
        package.set_content_type(main, _MACRO_TYPE if has_macros else _PLAIN_TYPE)
        package.save(output)
    if losses:
        more = f" There are {len(losses) - _LOSSES_SHOWN:,} more." if len(losses) > _LOSSES_SHOWN else ""
        logging.getLogger("textsim").warning(
            "Some formulas need a dropped row. Rows are numbered as in the input. %s%s",
            " ".join(losses[:_LOSSES_SHOWN]),
            more,
        )


def unsaved_formulas(path: Path, cuts: Mapping[str, Cut]) -> dict[tuple[str, int], dict[int, str]]:
    """By sheet and row, and then by column, the formulas in the removed rows that have no saved value."""
    found: dict[tuple[str, int], dict[int, str]] = {}
    with zipfile.ZipFile(path) as archive:
        package = Package(archive, path.parent)  # nothing is written
        sheets = _sheet_parts(package, _main_part(package))
        for name, cut in cuts.items():
            for number, row in numbered_rows(package.stream(sheets[name], "row")):
                for formula in row.iter("{*}f") if number in cut else ():
                    cell = formula.getparent()
                    if formula.text and saved_value(cell) is None:
                        found.setdefault((name, number), {})[position(cell.get("r"))[1]] = f"={formula.text}"
    return found


def _main_part(package: Package) -> str:
    for relation in package.relations(""):
        if relation.kind == "officeDocument" and relation.part.endswith(".xml"):
            return relation.part
    raise InputError("the input is not in the format that its name says. Save it as .xlsx, or pass --stored.")


def _sheet_parts(package: Package, main: str) -> dict[str, str]:
    parts = {relation.id: relation.part for relation in package.relations(main)}
    sheets = package.parse(main).iterfind("{*}sheets/{*}sheet")
    return {sheet.get("name"): parts[relation_id(sheet)] for sheet in sheets if relation_id(sheet) in parts}


def _removed_cells(package: Package, main: str, cuts: Cuts) -> RemovedCells:
    sheets = {name.casefold(): part for name, part in _sheet_parts(package, main).items()}
    strings = next((each.part for each in package.relations(main) if each.kind == "sharedStrings"), None)
    return RemovedCells(package, sheets, strings, cuts)


def _edit_sheets(
    package: Package,
    main: str,
    cuts: Cuts,
    texts: Mapping[str, NewTexts],
    cells: RemovedCells,
    is_document: Callable[[str, int], bool],
) -> list[str]:
    """Returns a sentence for each formula that could not be kept."""
    losses = []
    kept: set[int] = set()
    removed: set[int] = set()
    for name, part in _sheet_parts(package, main).items():
        editor = SheetEditor(package, part, name, cuts, texts.get(name, {}), cells, partial(is_document, name))
        editor.edit()
        losses += editor.losses
        kept |= editor.kept_strings
        removed |= editor.removed_strings

    def blanked(strings: Iterator[Element]) -> Iterator[Element]:
        """The text of a dropped row must not linger unseen in the file."""
        for number, string in enumerate(strings):
            if number in removed and number not in kept:
                string.clear()
                etree.SubElement(string, sibling_tag(string, "t"))
            yield string

    for relation in package.relations(main):
        if relation.kind == "sharedStrings":
            package.rewrite(relation.part, "si", blanked)
    return losses


def _edit_charts_and_pivots(package: Package, cuts: Cuts) -> None:
    related = (relation for part in package for relation in package.relations(part))
    for part in {relation.part for relation in related if relation.kind in ("chart", "pivotCacheDefinition")}:
        root = package.parse(part)
        for formula in root.iter("{*}f"):
            formula.text = follow_cuts(formula.text or "", Cut(), cuts)
        for source in root.iterfind(".//{*}worksheetSource[@ref]"):
            if not relation_id(source):  # or else it is in another workbook
                cut = cuts.get(source.get("sheet", "").casefold(), Cut())
                source.set("ref", cut.area(source.get("ref")) or source.get("ref"))
        package.write(part, root)


def _edit_main(package: Package, main: str, cuts: Cuts, is_changed: bool) -> list[str]:
    """Returns a sentence for each name that loses its cells."""
    root, losses = package.parse(main), []
    for folder in root.findall("{*}AlternateContent/*/{*}absPath"):  # where the input was last saved
        discard(folder.getparent().getparent())
    if is_changed:
        for name in root.iter("{*}definedName"):
            before = name.text or ""
            name.text = follow_cuts(before, Cut(), cuts)
            if is_broken(before, name.text):
                losses.append(f"The name {name.get('name')!r} now has #REF!.")
        calculation = root.find("{*}calcPr")
        if calculation is None:
            calculation = root.makeelement(sibling_tag(root, "calcPr"))
            [each for each in root if local_name(each) in _BEFORE_CALCULATION][-1].addnext(calculation)
        calculation.set("fullCalcOnLoad", "1")  # a saved total still counts the removed rows
    package.write(main, root)
    return losses
