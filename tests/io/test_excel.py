import datetime
from pathlib import Path

import openpyxl
import pytest
import xlwt

from textsim.errors import InputError
from textsim.io import ReadOptions, read, write_table
from textsim.io.formats import excel
from textsim.io.write import TableFile


def save(sheets, merges=()):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merges:
            sheet.merge_cells(cells)
    workbook.save("a.xlsx")
    return "a.xlsx"


def copy_without(path, output, *locations):
    TableFile.at(path, ReadOptions()).copy_without(set(locations), Path(output))


def values(path):
    return {sheet.title: [list(row) for row in sheet.values] for sheet in openpyxl.load_workbook(path)}


def test_a_report_with_a_title_and_a_merged_header():
    rows = [
        [],
        [None, "민원 현황"],
        [None, "ID", "민원", None, "처리", None],
        [None, None, "제목", "내용", "날짜", "일수"],
        [None, "007", "소음", "밤에 시끄럽다", datetime.date(2024, 3, 4), 3],
    ]
    (document,) = read(save({"매출": rows}, ["B2:F2", "B3:B4", "C3:D3", "E3:F3"]))
    assert (document.id, document.text, document.location) == ("007", "밤에 시끄럽다", "sheet 매출, row 5")
    assert repr(document.metadata) == repr({"제목": "소음", "날짜": "2024-03-04", "일수": 3})


def test_sheets_with_their_own_ids():
    path = save({"1월": [["id", "text"], [1, "가"]], "빈 시트": [], "2월": [["id", "text"], [1, "나"]]})
    with pytest.raises(InputError, match=r"sheet 1월, row 2 and sheet 2월, row 2.*--prefix-ids"):
        list(read(path))
    assert [document.id for document in read(path, prefix_ids=True)] == ["a.xlsx#1월/1", "a.xlsx#2월/1"]


def test_a_sheet_without_the_named_column_is_reported(caplog):
    path = save({"안내": [["읽어 주세요"], ["3월 자료"]], "자료": [["의견"], ["좋다"]]})
    assert [document.text for document in read(path, text_column="의견")] == ["좋다"]
    assert "sheet 안내: no column 의견" in caplog.text


def test_xls_is_read_and_copied_as_xlsx():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("회의록")
    for row, text in enumerate(["내용", "예산", "보안"]):
        sheet.write(row, 0, text)
    workbook.save("a.xls")
    copy_without("a.xls", "b.xlsx", "sheet 회의록, row 2")
    assert values("b.xlsx") == {"회의록": [["내용"], ["보안"]]}


def test_a_copy_keeps_every_sheet_and_the_types_of_cells():
    moment = datetime.datetime(2024, 3, 4, 5, 6)
    rows = [[None, "id", "text", "값"], [None, "007", "가", moment], [None, 8, "나", 1], [None, 9, None, "#N/A"]]
    path = save({"자료": rows, "빈": []})
    copy_without(path, "b.xlsx", "sheet 자료, row 3")
    assert values("b.xlsx") == {"자료": [rows[0], rows[1], rows[3]], "빈": []}


def test_an_export_has_no_formulas_and_loses_no_digits():
    write_table("a.xlsx", ["a", "b", "c", "d", "e"], [["=1+1", -5, 2**60, ["가"], "{=A1}"]])
    cells = openpyxl.load_workbook("a.xlsx").active[2]
    assert [cell.value for cell in cells] == ["=1+1", -5, str(2**60), '["가"]', "{=A1}"]
    assert "f" not in {cell.data_type for cell in cells}


def test_a_cell_too_long_for_excel_is_refused_rather_than_cut():
    with pytest.raises(InputError, match=r"a\.xlsx: row 2 does not fit"):
        write_table("a.xlsx", ["text"], [["가" * 40_000]])
    assert not list(Path().iterdir())


def test_a_cell_merged_over_rows_is_in_each_of_them():
    rows = [["부서", "내용", "수"], ["총무과", "가", 0], [None, "나"], [None, "다"], [None, "라"], ["세무과", "마"], []]
    path = save({"표": [[], *([None, *row] for row in rows)]}, ["B3:B5", "D3:D4", "B7:B8", "C7:C8"])
    assert [(each.text, each.metadata["부서"], each.metadata["수"]) for each in read(path)] == [
        ("가", "총무과", 0),
        ("나", "총무과", 0),
        ("다", "총무과", ""),
        ("라", "", ""),
        ("마", "세무과", ""),
    ]
    assert dict(excel.whole_rows(Path(path), {"sheet 표, row 5"}, ReadOptions()))["sheet 표, row 5"]["부서"] == "총무과"


def test_an_xls_whose_container_is_out_of_order():
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("표")
    for row, text in enumerate(["내용", "예산"]):
        sheet.write(row, 0, text)
    workbook.save("a.xls")
    content = bytearray(Path("a.xls").read_bytes())
    entry = content.rindex("Workbook".encode("utf-16-le"))
    # The next directory entry becomes a stream with a shorter name, on the side where the longer ones belong.
    content[entry + 72 : entry + 76] = (2).to_bytes(4, "little")
    content[entry + 128 : entry + 196] = b"A".ljust(64, b"\0") + bytes([4, 0, 2, 1])
    Path("a.xls").write_bytes(content)
    with pytest.raises(excel.CalamineError):
        excel.CalamineWorkbook.from_path("a.xls")
    assert [(each.text, each.location) for each in read("a.xls")] == [("예산", "sheet 표, row 2")]
