import csv
import gzip
import json
import re
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textsim.io import ReadOptions, read, write_table
from textsim.io.write import TableFile


def copy_without_two(path, output):
    TableFile.at(path, ReadOptions()).copy_without(
        {each.location for each in read(path) if each.id == "2"}, Path(output)
    )


def test_a_csv_copy_keeps_everything_but_the_dropped_rows(write):
    path = write("a.csv", '보고서\nid;내용;값\n007;"두\n줄";-5\n2;나;\n\n3;;1.50\n', "cp949")
    copy_without_two(path, "b.csv")
    assert Path("b.csv").read_bytes().decode() == '\ufeff보고서\r\nid;내용;값\r\n007;"두\n줄";-5\r\n\r\n3;;1.50\r\n'


def test_identical_rows_are_told_apart(write):
    path = write("a.txt", "text\n가\n가\n나\n")
    _, repeat, _ = read(path, format="csv")
    TableFile.at(path, ReadOptions(format="csv")).copy_without({repeat.location}, Path("b.txt"))
    assert Path("b.txt").read_text("utf-8-sig") == "text\n가\n나\n"


def test_json_lines_are_copied_as_written(write):
    kept = '{"id":1,  "text":"\\ud83d 가", "n":1.50}\r\n'
    copy_without_two(write("a.jsonl", kept + '{"id":2,"text":"나"}\r\n'), "b.jsonl.gz")
    assert gzip.decompress(Path("b.jsonl.gz").read_bytes()).decode() == kept


@pytest.mark.parametrize("wrap", [list, lambda items: {"version": 1, "data": items}])
def test_json_keeps_its_shape(write, wrap):
    items = [{"id": 1, "text": "가\ud83d"}, {"id": 2, "text": "나"}]
    copy_without_two(write("a.json", json.dumps(wrap(items))), "b.json")
    assert json.loads(Path("b.json").read_bytes()) == wrap(items[:1])


@pytest.mark.parametrize("gone", [(), (1,), (2,), (3,), (1, 2), (2, 3), (1, 2, 3)])
@pytest.mark.parametrize("frame", ["[{}]", '\r\n{{"n": 1.10, "a": [1], "b" : {{"rows": [\n {} ]}}, "n": 1e999}}\n'])
def test_json_is_copied_as_written(write, frame, gone):
    items = ['{"text":"\\uac00 ]","n":1.50}', '{"text": "나", "n": 0.12345678901234567890, "n": NaN}', '{"text":"다"}']
    table = TableFile.at(write("a.json", frame.format(",\n ".join(items))), ReadOptions())
    locations = {f"item {number}" for number in gone}
    table.copy_without(locations, Path("b.json"))
    kept = [item for number, item in enumerate(items, 1) if number not in gone]
    assert Path("b.json").read_bytes().decode() == frame.format(",\n ".join(kept))
    assert [row for _, row in table.whole_rows(locations)] == [items[number - 1] for number in gone]


def test_parquet_keeps_its_types():
    frame = pl.DataFrame({"id": pl.int_range(9000, 0, -1, dtype=pl.Int16, eager=True), "text": "가"})
    frame.write_parquet("a.parquet")
    copy_without_two("a.parquet", "b.parquet")
    copy = pl.read_parquet("b.parquet")
    assert copy.schema == frame.schema
    assert copy.equals(frame.filter(pl.col("id") != 2))


def test_an_interrupted_export_leaves_the_old_file(write):
    def rows():
        yield ["가"]
        raise KeyboardInterrupt

    path = write("a.csv", "old")
    with pytest.raises(KeyboardInterrupt):
        write_table(path, ["text"], rows())
    assert list(Path().iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.TSV", "\t")])
def test_no_cell_becomes_a_formula(name, separator, caplog):
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", "-_-", "-5\n=1"]
    harmless = ["-5", "-1,234.5", "-1e-3", "-", "a=b", -0.5]
    write_table(name, ["=이름"], [[cell] for cell in formulas + harmless])
    with open(name, encoding="utf-8", newline="") as file:
        cells = [cell for (cell,) in csv.reader(file, delimiter=separator)]
    assert cells == ["\ufeff'=이름", *(f"'{cell}" for cell in formulas), *map(str, harmless)]
    assert "8 cell(s)" in caplog.text


@given(st.lists(st.text("'=+-@ \t5.가", max_size=5), min_size=2, max_size=2))
def test_the_formula_guard_is_undone_as_the_manual_says(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("guard") / "a.csv"
    write_table(path, cells, [])
    with open(path, encoding="utf-8-sig", newline="") as file:
        assert [re.sub(r"^'(?='*\s*[=+@-])", "", cell) for cell in next(csv.reader(file))] == cells


def test_a_json_lines_export():
    write_table("a.jsonl", ["text", "score"], iter([("=가", float("nan"))]))
    assert Path("a.jsonl").read_text("utf-8") == '{"text": "=가", "score": null}\n'


def test_a_written_table_has_the_permissions_of_any_new_file(write):
    write_table("a.csv", ["text"], [["가"]])
    assert Path("a.csv").stat().st_mode == write("b.txt", "").stat().st_mode
