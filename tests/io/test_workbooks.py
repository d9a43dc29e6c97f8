"""A workbook is made with all its rows and copied without some. The reference is one made without them."""

import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.worksheet.formula import ArrayFormula

from textsim.errors import InputError
from textsim.io import ReadOptions, read
from textsim.io.workbooks.references import Cut, fill, follow_cuts
from textsim.io.write import TableFile

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")

PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
)


def without(path, rows, output="b.xlsx", sheet="민원 표"):
    TableFile.at(path, ReadOptions()).copy_without({f"sheet {sheet}, row {row}" for row in rows}, Path(output))
    return openpyxl.load_workbook(output)


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def replace_in(path, part, *changes):
    content = parts(path)
    for old, new in changes:
        assert old.encode() in content[part]
        content[part] = content[part].replace(old.encode(), new.encode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, each in content.items():
            archive.writestr(name, each)


def make(path, items):
    Path("dot.png").write_bytes(PIXEL)
    last = len(items) + 1
    with xlsxwriter.Workbook(path) as book:
        sheet, secret = book.add_worksheet("민원 표"), book.add_worksheet("비밀")
        postcode, percent = book.add_format({"num_format": "00000"}), book.add_format({"num_format": "0%"})
        names = ["내용", "우편번호", "비율", "원문", "두 배"]
        sheet.add_table(f"A1:E{last}", {"columns": [{"header": name} for name in names]})
        for row, item in enumerate(items, 1):
            sheet.write(row, 0, f"민원 {item}번")
            sheet.write(row, 1, 6230 + item, postcode)
            sheet.write(row, 2, item / 100, percent)
            sheet.write_url(row, 3, f"https://example.com/{item}", string="보기")
            sheet.write_formula(row, 4, f"=C{row + 1}*2", None, item / 50)
            sheet.write_comment(row, 0, f"메모 {item}")
            sheet.set_row(row, 20 + item, None, {"hidden": item % 2})
            if item % 2 == 0:
                sheet.insert_image(row, 6, "dot.png")
        sheet.set_column("A:A", 40)
        sheet.set_column("C:C", None, None, {"hidden": True})
        sheet.merge_range(last + 1, 0, last + 1, 3, "")
        sheet.data_validation(f"B2:B{last}", {"validate": "custom", "value": "=B2>$C2"})
        sheet.conditional_format(f"A2:A{last}", {"type": "formula", "criteria": "=$C2>0", "format": percent})
        sheet.conditional_format(f"C2:C{last}", {"type": "data_bar", "data_bar_2010": True})
        sheet.print_area(0, 0, last - 1, 4)
        sheet.set_h_pagebreaks([last])
        secret.write_formula("A1", f"=SUM('민원 표'!C2:C{last})+A9")
        secret.write_url("A2", f"internal:'민원 표'!A{last + 2}", string="끝")
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": ["민원 표", 1, 2, last - 1, 2]})
        secret.insert_chart("D2", chart)
        secret.hide()
    return path


def described(book):
    def of(sheet):
        cells = [cell for row in sheet.iter_rows() for cell in row]
        return {
            "state": sheet.sheet_state,
            "cells": [(c.coordinate, c.value, c.number_format, c.comment and c.comment.text) for c in cells],
            "links": [(c.coordinate, c.hyperlink.target, c.hyperlink.location) for c in cells if c.hyperlink],
            "rows": {number: (row.height, row.hidden) for number, row in sheet.row_dimensions.items()},
            "columns": {name: (column.width, column.hidden) for name, column in sheet.column_dimensions.items()},
            "merged": str(sheet.merged_cells),
            "validations": [(str(each.sqref), each.formula1) for each in sheet.data_validations.dataValidation],
            "rules": [(str(each.sqref), each.rules[0].formula) for each in sheet.conditional_formatting],
            "tables": [(table.ref, table.autoFilter.ref) for table in sheet.tables.values()],
            "print": (sheet.print_area, [each.id for each in sheet.row_breaks.brk]),
            "charts": [chart.series[0].val.numRef.f for chart in sheet._charts],
        }

    return {sheet.title: of(sheet) for sheet in book}


@pytest.mark.parametrize("gone", [(), (0,), (5,), (1, 3), (0, 1, 4, 5)])
def test_a_copy_is_the_workbook_as_if_made_without_the_rows(gone):
    copy = without(make("a.xlsx", range(6)), [item + 2 for item in gone])
    expected = make("c.xlsx", [item for item in range(6) if item not in gone])
    assert described(copy) == described(openpyxl.load_workbook(expected))
    assert [(each.text, each.metadata) for each in read("b.xlsx")] == [(e.text, e.metadata) for e in read(expected)]
    ours, theirs = parts("b.xlsx"), parts(expected)
    for part, opening in [("xl/drawings/drawing1.xml", "<xdr:row>"), ("xl/drawings/vmlDrawing1.vml", "<x:Row>")]:
        rows = [[each.partition("<")[0] for each in file[part].decode().split(opening)[1:]] for file in (ours, theirs)]
        assert rows[0] == rows[1]
    assert f"<xm:sqref>C2:C{7 - len(gone)}<".encode() in ours["xl/worksheets/sheet1.xml"]


def test_nothing_of_a_dropped_row_lingers_in_the_file():
    path = make("a.xlsx", range(4))
    folder = '<mc:AlternateContent xmlns:mc="m"><mc:Choice><absPath url="C:/비공개"/></mc:Choice></mc:AlternateContent>'
    replace_in(path, "xl/workbook.xml", ("<bookViews>", f"{folder}<bookViews>"))
    without(path, [4])
    everything = b"".join(parts("b.xlsx").values()).decode(errors="replace")
    assert "민원 3번" in everything
    assert not [each for each in ("민원 2번", "메모 2", "example.com/2", "비공개") if each in everything]


def test_a_sheet_may_lose_every_row():
    sheet = without(make("a.xlsx", range(2)), [2, 3])["민원 표"]
    assert [table.ref for table in sheet.tables.values()] == ["A1:E2"]
    xml = parts("b.xlsx")["xl/worksheets/sheet1.xml"].decode()
    assert not [each for each in ("<hyperlinks", "<dataValidations", "conditionalFormatting", "<extLst") if each in xml]


def plain_book(rows, merges=()):
    book = openpyxl.Workbook()
    book.active.title = "민원 표"
    for row in rows:
        book.active.append(row)
    for area in merges:
        book.active.merge_cells(area)
    book.save("a.xlsx")
    return "a.xlsx"


def test_formulas_without_a_saved_value_stay_and_are_recorded():
    rows = [["내용", "값", "합"], ["가", 1, "=B2*2"], ["나", 2, ArrayFormula("C3", "=SUM(B2:B3*2)")]]
    sheet = without(plain_book(rows), [2]).active
    assert (sheet["C2"].value.ref, sheet["C2"].value.text) == ("C2", "=SUM(B2:B2*2)")
    recorded = TableFile.at("a.xlsx", ReadOptions()).whole_rows({"sheet 민원 표, row 2"})
    assert [row for _, row in recorded] == [{"내용": "가", "값": 1, "합": "=B2*2"}]


def test_the_record_has_the_links_of_a_dropped_row():
    ((_, row),) = TableFile.at(make("a.xlsx", range(3)), ReadOptions()).whole_rows({"sheet 민원 표, row 3"})
    assert (row["원문"], row["원문 link"], row["두 배"]) == ("보기", "https://example.com/1", 0.02)


def test_a_shared_formula_outlives_its_first_row_and_cells_need_no_address():
    path = plain_book([["내용", "값", "곱"], *([text, 1, f"={text}"] for text in "abc")])
    follower = '<f t="shared" si="0"/>'
    changes = [("<f>a</f>", '<f t="shared" si="0" ref="C2:C4">B2*$B$4</f>'), ("<f>b</f>", follower)]
    changes += [("<f>c</f>", follower), ('<row r="4"', "<row"), (' r="B4"', ""), (' r="C4"', "")]
    replace_in(path, "xl/worksheets/sheet1.xml", *changes)
    assert list(without(path, [2]).active.values)[1:] == [("b", 1, "=B2*$B$3"), ("c", 1, "=B3*$B$3")]


def test_a_formula_that_needs_a_dropped_cell_gives_way_to_its_result(caplog):
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet("민원 표")
        sheet.write_column("A1", ["내용", "가", "나", "다"])
        sheet.write_column("B1", ["번호", 1])
        sheet.write_formula("B3", "=SUM(B2:C2,1)", None, 2)
        sheet.write_formula("B4", "=B3+1", None, 3)
    assert list(without("a.xlsx", [2]).active.values)[1:] == [("나", 2), ("다", "=B2+1")]
    assert "B3 of the sheet '민원 표'" in caplog.text


@pytest.mark.parametrize(
    ("dropped", "formula", "kept"),
    [
        (7, "=B3+1", "=7+1"),
        (-7, "=B2-$B$3^2", "=B2-(-7)^2"),
        ('큰 "값"', "='민원 표'!B3&A4", '="큰 ""값"""&A3'),
        (True, "=B3", "=TRUE"),
        (None, "=B3+1", "=0+1"),
        ("=B2+1", "=ROUND(B3*2,0)", "=ROUND((B2+1)*2,0)"),
    ],
)
def test_what_a_dropped_cell_held_takes_the_place_of_its_reference(dropped, formula, kept):
    path = plain_book([["내용", "값"], ["가", 1], ["나", dropped], ["다", formula]])
    assert without(path, [3]).active["B3"].value == kept


@pytest.mark.parametrize(
    ("dropped", "formula"), [(7, "=ROW(B3)"), (7, "=SUM(B3:C3)"), ("=ROW()", "=B3"), ("=B3", "=B3")]
)
def test_a_formula_that_would_be_lost_is_named(dropped, formula):
    path = plain_book([["내용", "값"], ["가", 1], ["나", dropped], ["다", formula]])
    with pytest.raises(InputError, match="B4 of the sheet '민원 표'"):
        without(path, [3])
    assert not Path("b.xlsx").exists()


def test_a_merged_cell_keeps_its_value_for_the_documents_that_share_it():
    rows = [
        ["부서", "내용"],
        ["총무", "가"],
        [],
        [None, "나"],
        ["인사", "다"],
        [None, "라"],
        ["홍보", "마"],
        [],
        ["끝", "바"],
    ]
    sheet = without(plain_book(rows, ["A2:A4", "A5:A6", "B7:B8"]), [2, 5, 7]).active
    assert list(sheet.values)[1:] == [("총무", None), (None, "나"), ("인사", "라"), (None, None), ("끝", "바")]
    assert str(sheet.merged_cells) == "A2:A3"


@pytest.mark.parametrize("output", ["b.xlsm", "b.xlsx"])
def test_macros_stay_only_in_an_xlsm(output):
    Path("macros.bin").write_bytes(b"macros")
    with xlsxwriter.Workbook("a.xlsm") as book:
        book.add_worksheet("민원 표").write_column("A1", ["내용", "가", "나"])
        book.add_vba_project("macros.bin")
    assert list(without("a.xlsm", [2], output).active.values) == [("내용",), ("나",)]
    content = parts(output)
    signs = ["xl/vbaProject.bin" in content, b"macroEnabled" in content["[Content_Types].xml"]]
    assert [*signs, b"vbaProject" in content["xl/_rels/workbook.xml.rels"]] == [output == "b.xlsm"] * 3


def test_what_is_hidden_in_an_xls_stays_hidden():
    book = xlwt.Workbook()
    secret, sheet, deeper = (book.add_sheet(name) for name in ("비밀", "민원 표", "더 비밀"))
    secret.visibility, deeper.visibility = 1, 2
    for row, text in enumerate(["내용", "가", "=나", "다"]):
        sheet.write(row, 0, text)
        sheet.write(row, 1, 6236 if row else "우편번호", xlwt.easyxf("font: bold on", "00000"))
    sheet.col(1).hidden = sheet.row(3).hidden = True
    book.save("a.xls")
    copy = without("a.xls", [2])
    assert [each.sheet_state for each in copy] == ["hidden", "visible", "veryHidden"]
    sheet = copy.active
    assert list(sheet.values) == [("내용", "우편번호"), ("=나", 6236), ("다", 6236)]
    assert (sheet["A2"].data_type, sheet["B2"].number_format, sheet["B2"].font.bold) == ("s", "00000", True)
    assert [sheet.row_dimensions[row].hidden for row in (2, 3)] == [False, True]
    assert sheet.column_dimensions["B"].hidden


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SUM(A2:B9)+$C$5+c4", "SUM(A2:B8)+$C$4+c3"),
        ("A3+SUM(A3:A4,3:5,A:A,A2:A1048576)", "#REF!+SUM(A3:A3,3:4,A:A,A2:A1048576)"),
        ("표!A5+'It''s 표'!A5+다른!A5+[1]표!A5+'[1]표'!A5", "표!A4+'It''s 표'!A4+다른!A5+[1]표!A5+'[1]표'!A5"),
        ('"A5 ""A5"""&LOG10(A5)&1E5&합계A5&A5값&표1[[#This Row],[A5]]', None),
    ],
)
def test_references_follow_the_rows(before, after):
    cuts = {"표": Cut([2]), "it's 표": Cut([1])}
    assert follow_cuts(before, Cut([3]), cuts) == (after or before.replace("(A5)", "(A4)"))


def test_filling_moves_what_has_no_dollar_sign():
    assert fill('A1+$A1+A$1+표!Z1:$Z$2+SUM(B:B,1:$2)&"A1"', 2, 1) == 'B3+$A3+B$1+표!AA3:$Z$2+SUM(C:C,3:$2)&"A1"'


@given(st.sets(st.integers(1, 12)), st.integers(1, 12), st.integers(0, 6))
def test_an_area_holds_the_rows_that_are_left_of_it(gone, top, more):
    left = [row for row in range(1, 30) if row not in gone]
    inside = [new for new, old in enumerate(left, 1) if top <= old <= top + more]
    assert Cut(gone).area(f"A{top}:B{top + more}") == (f"A{inside[0]}:B{inside[-1]}" if inside else "")
    assert Cut(gone).next_kept(top) == min(row for row in left if row >= top)
