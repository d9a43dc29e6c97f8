import csv
import json
from pathlib import Path

import pytest

POST = "지하 저수조를 청소하기 때문에 {}부터 수돗물 공급을 멈춥니다. 미리 생활용수를 넉넉히 받아 두시기 바랍니다"
ROWS = [
    ["007", POST.format("4월 12일"), "가"],
    ["008", "김치가 맵다", "가"],
    ["009", POST.format("4월 12일"), "나"],
    ["010", POST.format("4월 12일").replace("받아 두", "받아두") + "!", "가"],
    ["011", POST.format("4월 19일"), "가"],
]


def read_csv(path, **options):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, **options))


@pytest.fixture
def table(write):
    return write("공지.csv", "\n".join(",".join(row) for row in [["id", "내용", "동"], *ROWS]), "cp949")


def test_output_is_the_table_without_the_copies_and_a_record_of_them(run, table):
    before = table.read_bytes()
    assert run("duplicates", table, "--output", "clean.csv").status == 0
    assert read_csv("clean.csv") == [["id", "내용", "동"], ROWS[0], ROWS[1], ROWS[4]]
    record = read_csv("clean.dropped.csv")
    assert [row[:2] for row in record] == [["id", "kept_by"], ["009", "007"], ["010", "007"]]
    assert float(record[1][2]) == 1
    assert record[2][6:8] == [ROWS[3][1], ROWS[0][1]]
    assert table.read_bytes() == before


def test_rows_outside_a_filter_stay_in_the_output(run, table):
    run("duplicates", table, "--where", "동=가", "--output", "clean.csv")
    assert [row[0] for row in read_csv("clean.csv")[1:]] == ["007", "008", "009", "011"]


def test_an_index_is_written_out_with_its_metadata(run, table):
    run("index", table)
    run("duplicates", "--output", "clean.jsonl")
    rows = [json.loads(line) for line in Path("clean.jsonl").read_text("utf-8").splitlines()]
    assert rows == [dict(zip(["id", "text", "동"], ROWS[row], strict=True)) for row in (0, 1, 4)]
    assert len(Path("clean.dropped.jsonl").read_text("utf-8").splitlines()) == 2


def test_a_folder_gives_lists_and_loses_no_file(run, write):
    files = [write(f"글/{row[0]}.txt", row[1]) for row in ROWS]
    assert run("duplicates", "글", "--output", "kept.csv").status == 0
    assert [row[0] for row in read_csv("kept.csv")[1:]] == ["글/007.txt", "글/008.txt", "글/011.txt"]
    assert all(file.exists() for file in files)


@pytest.mark.parametrize("output", ["a.dropped.csv", "./a.dropped.csv", "link.csv", "a.csv"])
def test_no_output_overwrites_an_input(run, table, output):
    source, before = table.rename("a.dropped.csv"), Path("a.dropped.csv").read_bytes()
    Path("link.csv").symlink_to(source)
    status, _, err = run("duplicates", source, "--output", output)
    assert (status, source.read_bytes()) == (1, before)
    assert "never overwritten" in err


def test_nothing_is_written_when_an_input_could_not_be_read(run, table, write):
    status, _, err = run("duplicates", table, write("bad.jsonl", "{"), "--output", "clean.csv")
    assert (status, Path("clean.csv").exists()) == (1, False)
    assert "bad.jsonl" in err
