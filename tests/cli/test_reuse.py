"""`textsim reuse`, and `--against`. The texts are model-written."""

import csv
import json
import re
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import textsim
from textsim.io import write_table

FOOTER = "이 자료는 공공누리 제1유형에 따라 출처를 밝히면 누구나 자유롭게 이용할 수 있습니다.\n"
FOOTER += "내용에 관한 문의는 대변인실 누리집 게시판으로 보내 주십시오."
TEXTS = [
    f"비가 옵니다.\n{FOOTER}",
    f'{FOOTER} "눈"도, 옵니다 _x0041_ <b>',
    "맑습니다",
    FOOTER,
    f"😀 안개입니다. {FOOTER}\n끝",
]
LEFT = [TEXTS[0], '"눈"도, 옵니다 _x0041_ <b>', "맑습니다", "", "😀 안개입니다.\n끝"]
ROWS = [{"id": f"a{row}", "본문": text, "별점": row} for row, text in enumerate(TEXTS)]


def save(name, rows=ROWS):
    if name.endswith(".parquet"):
        pd.DataFrame(rows).to_parquet(name)
    elif name.endswith(".json"):
        Path(name).write_text(json.dumps({"items": rows}, indent=1), "utf-8")
    else:
        write_table(name, list(rows[0]), [list(row.values()) for row in rows])
    return name


def record_of(name):
    with open(name, encoding="utf-8-sig", newline="") as file:
        return list(map(json.loads, file) if name.endswith(".jsonl") else csv.DictReader(file))


def restored(text, cuts):
    for cut in cuts:
        text = text[: int(cut["start"])] + cut["text"] + text[int(cut["start"]) :]
    return text


def test_the_summary_and_the_json(run):
    summary = run("reuse", save("a.csv")).out
    assert re.search(r"100% +a3 +이 자료는.*\n +62 of 62 letters, from a0 \(100%\)", summary)
    assert "Reused in 3 documents, first in a0:\n    이 자료는" in summary
    assert "3 of 5 documents with a passage of 50 letters or more" in summary
    assert run("reuse", "a.csv", "--json").records == [
        each._asdict() for each in textsim.find_reuse(textsim.read("a.csv"))
    ]
    assert run("reuse", "a.csv", "--min-length", 99).out.startswith("0 of 5 documents")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "xlsx", "parquet"])
def test_the_output_is_the_table_without_later_occurrences_and_its_record_restores_it(run, suffix):
    outcome = run("reuse", save(f"a.{suffix}"), "-o", f"b.{suffix}")
    assert (outcome.status, "from 3 documents, which leaves 1 without text" in outcome.err) == (0, True)
    before, after = ({each.id: each for each in textsim.read(f"{name}.{suffix}")} for name in "ab")
    record = record_of("b.cut.jsonl" if "json" in suffix else "b.cut.csv")
    assert {(cut["source_id"], cut["column"]) for cut in record} == {("a0", "본문")}
    assert [after[id].text if id in after else "" for id in before] == LEFT
    assert all(
        (each.metadata, each.location) == (before[id].metadata, before[id].location) for id, each in after.items()
    )
    assert [
        restored(left, [cut for cut in record if cut["id"] == id]) for id, left in zip(before, LEFT, strict=True)
    ] == TEXTS
    assert run("reuse", f"a.{suffix}", "-o", f"b.{suffix}").status == 0  # its own record may be replaced


def test_json_lines_change_only_in_the_cut_value(run, write):
    first, text = json.dumps(FOOTER) + "\r\n", json.dumps(f"안내. {FOOTER}")
    write("a.jsonl", f'{first}\n{{ "n": 1.10,"te\\u0078t" : {text} , "o": {{"text": {text}}}}}\n {first}')
    run("reuse", "a.jsonl", "-o", "b.jsonl")
    expected = f'{first}\n{{ "n": 1.10,"te\\u0078t" : "안내." , "o": {{"text": {text}}}}}\n ""\r\n'
    assert Path("b.jsonl").read_bytes().decode() == expected


def test_several_text_columns_are_cut_each_by_itself(run):
    one, other = FOOTER.split("\n")
    save(
        "a.csv", [{"q": FOOTER, "e": "", "a": "답"}, {"q": f"질문입니다. {one}", "e": "", "a": f"{other} 감사합니다."}]
    )
    run("reuse", "a.csv", *(f"--text-column={name}" for name in "qea"), "-o", "b.csv")
    assert record_of("b.csv")[1] == {"q": "질문입니다. ", "e": "", "a": "감사합니다."}
    assert [(cut["column"], cut["text"]) for cut in record_of("b.cut.csv")] == [("q", one), ("a", f"{other} ")]


def test_a_workbook_keeps_its_formats_and_forgets_the_cut_text(run):
    book = openpyxl.Workbook()
    for row in (["보도자료 목록"], [], [None, "id", "본문", "길이"], [None, "a", f"첫 줄\r\n{FOOTER}", "=LEN(C4)"]):
        book.active.append(row)
    book.active["C4"].font = openpyxl.styles.Font(bold=True)
    book.save("a.xlsx")
    assert run("reuse", "a.xlsx", "--against", save("old.csv"), "-o", "b.xlsx").status == 0
    sheet = openpyxl.load_workbook("b.xlsx").active
    assert (sheet["C4"].value, sheet["C4"].font.bold, sheet["D4"].value) == ("첫 줄", True, "=LEN(C4)")
    with zipfile.ZipFile("b.xlsx") as archive:
        assert not any("공공누리".encode() in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("rows", "message"),
    [([{"text": [FOOTER, "글"]}] * 2, "not one string"), ([{"가": FOOTER, "나": 1}] * 2, "--text-column")],
)
def test_a_text_that_is_no_cell_is_not_cut(run, rows, message):
    outcome = run("reuse", save("a.jsonl", rows), "-o", "b.jsonl")
    assert (outcome.status, message in outcome.err, list(Path().glob("b*"))) == (1, True, [])


def test_files_that_are_documents_give_their_texts(run, write):
    for row, text in enumerate(TEXTS):
        write(f"글/{row}.txt", text)
    run("reuse", "글", "-o", "b.jsonl")
    assert [each["text"] for each in record_of("b.jsonl")] == LEFT


@pytest.mark.parametrize("command", ["reuse", "duplicates"])
def test_no_input_and_no_stranger_is_overwritten(run, write, command):
    save("a.csv"), save("old.csv"), write("b.cut.csv", "메모"), write("b.dropped.csv", "메모"), write("c/bad.csv", '"')
    run("index", "old.csv", "-i", "old.db")
    before = {path: path.read_bytes() for path in Path().glob("*.csv")}
    for arguments, message in (
        (["-o", "a.csv"], "one of the inputs"),
        (["--against", "old.csv", "-o", "old.csv"], "one of the inputs"),
        (["--against", "old.db", "-o", "old.csv"], "one of the inputs"),
        (["-o", "b.csv"], "is not a record"),
        (["--against", "c", "-o", "d.csv"], "could not be read"),
        (["--against", "."], "on both sides"),
        (["--against", "old.db", "--against", "old.csv"], "or one index"),
        (["--against", "none.db"], "none.db"),
    ):
        outcome = run(command, "a.csv", *arguments)
        assert (outcome.status > 0, message in outcome.err) == (True, True), outcome
    assert all("on both sides" in run(command, "-i", "old.db", "--against", each).err for each in ("old.db", "old.csv"))
    assert {path: path.read_bytes() for path in Path().glob("*.csv")} == before


@pytest.mark.parametrize("command", ["reuse", "duplicates"])
def test_sources_that_were_not_read_give_no_all_clear(run, write, command):
    save("test.csv", [{"질문": FOOTER}]), save("train.csv"), write("none.jsonl", "")
    arguments = command, "test.csv", "--text-column", "질문", "--report", "r.html", "--against"
    outcome = run(*arguments, "train.csv")
    assert (outcome.status, outcome.out, Path("r.html").exists()) == (1, "", False)
    assert "index it" in outcome.err
    run("index", "train.csv", "-i", "train.db")
    assert re.search("1 of 1 document|1 to drop", run(*arguments, "train.db").out)
    assert "has no documents" in run(*arguments, "none.jsonl").err


def test_the_report_marks_both_sides_and_shows_text_as_text(run, tmp_path):
    edited = f"{FOOTER}\n날짜는 {{}}일 {FOOTER[::-1]}"
    save(
        "a.jsonl",
        [{"text": edited.format(3), "title": "<i>원문"}, {"text": "<script>" + edited.format(4), "title": ""}],
    )
    assert run("reuse", tmp_path / "a.jsonl", "--report", "r.html").status == 0
    page = Path("r.html").read_text("utf-8")
    assert re.findall(r"<ins>(.*?)</ins>", page) == ["4", "3"]
    assert page.count('<mark class="shared">이 자료는') == 2
    assert not re.search(f"<script|<i>|{re.escape(str(tmp_path))}", page)


@pytest.mark.parametrize(
    "sides",
    [["new.csv", "--against", "old.csv"], ["new.csv", "--against", "old.db"], ["-i", "new.db", "--against", "old.csv"]],
)
def test_duplicates_against_cleans_only_the_first_side(run, sides):
    save(
        "new.csv",
        [{"id": id, "text": text} for id, text in enumerate(["멋진영화!", "새 글", "새 글", "택배 늦게 왔다"])],
    )
    save("old.csv", [{"id": id, "text": text} for id, text in enumerate(["멋진 영화", "택배가 늦게 왔어요"])])
    run("index", "old.csv", "-i", "old.db"), run("index", "new.csv", "-i", "new.db")
    outcome = run("duplicates", *sides, "-o", "b.csv", "--report", "r.html")
    assert re.search(r"held +1.000 +0 +멋진 영화\n +drop +\S+ +0 +멋진영화!", outcome.out)
    assert re.search(r"--drop similar +2", outcome.out)
    assert [row["id"] for row in record_of("b.csv")] == ["1", "2", "3"]
    assert [(row["kind"], row["kept_text"]) for row in record_of("b.dropped.csv")] == [("copy", "멋진 영화")]
    assert "택배<del>가</del>" in Path("r.html").read_text("utf-8")


def test_a_json_file_that_is_one_document_can_lose_it(run, write):
    write("a.json", json.dumps({"text": FOOTER}) + "\n")
    run("duplicates", "a.json", "--against", save("old.csv"), "-o", "b.json")
    run("reuse", "a.json", "--against", "old.csv", "-o", "c.json")
    assert [json.loads(Path(name).read_text("utf-8")) for name in ("b.json", "c.json")] == [[], {"text": ""}]
