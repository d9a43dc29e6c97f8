import csv
import errno
import json
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from textsim import Document, Index
from textsim.errors import InputError
from textsim.io.formats import FORMATS
from textsim.report.export import RECORD_COLUMNS, find_origin, write_cleaned
from textsim.runtime.atomic import hidden_folder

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


def read_json_lines(path, **options):
    return [json.loads(line, **options) for line in Path(path).read_text("utf-8").splitlines()]


def files():
    return {path.name: path.is_file() and path.read_bytes() for path in Path().iterdir()}


def recorded_cells(path="clean.dropped.csv"):
    header, *rows = read_csv(path)
    assert tuple(header[:8]) == RECORD_COLUMNS
    return [dict(zip(header[8:], row[8:], strict=True)) for row in rows]


def test_the_record_has_every_cell_under_a_name_of_its_own(run, write):
    write("a.csv", "id,text,score,row.id, 비고 ,값,값,\n01,같은 글,1,a,b,c,d,e\n02,같은 글,1.50,f, g ,h,i,j\n")
    assert run("duplicates", "a.csv", "-o", "clean.csv").status == 0
    names = ["row.id 2", "row.text", "row.score", "row.id", " 비고 ", "값", "값 2", "column 8"]
    assert recorded_cells() == [dict(zip(names, ["02", "같은 글", "1.50", "f", " g ", "h", "i", "j"], strict=True))]


def test_the_record_of_several_sheets(run):
    book = openpyxl.Workbook()
    for rows in [["내용", "값"], ["같은 글", 1], ["같은 글", 2.5]], [["현황"], ["담당", "내용"], ["#N/A", "같은 글"]]:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save("a.xlsx")
    assert run("duplicates", "a.xlsx", "-o", "clean.xlsx").status == 0
    assert recorded_cells() == [
        {"내용": "같은 글", "값": "2.5", "담당": ""},
        {"내용": "같은 글", "값": "", "담당": "#N/A"},
    ]
    assert [sheet.max_row for sheet in openpyxl.load_workbook("clean.xlsx")] == [1, 2, 2]


def test_the_record_of_parquet_rounds_nothing(run):
    price = Decimal("12345678901234567.890")
    pl.DataFrame({"text": ["같은 글"] * 2, "값": [price] * 2, "n": [1, float("nan")]}, strict=False).write_parquet(
        "a.parquet"
    )
    run("duplicates", "a.parquet", "-o", "clean.parquet")
    assert recorded_cells() == [{"row.text": "같은 글", "값": str(price), "n": "nan"}]


@pytest.mark.parametrize(("name", "frame"), [("a.jsonl", "{0}\n{0}\n"), ("a.json", "[{0},\n{0}]")])
def test_the_record_of_json_has_the_item_as_written(run, write, name, frame):
    item = '{"text": "같은 글",%s"score": 0.10000000000000000001, "a": {"b": [null, "\t\\ud83d"]}}'
    item %= "\n  " if name == "a.json" else " "
    assert run("duplicates", write(name, frame.format(item)), "-o", f"2024.03.{name}.gz").status == 0
    (entry,) = read_json_lines("2024.03.a.dropped.jsonl", parse_float=str)
    assert (tuple(entry), entry["row"]) == ((*RECORD_COLUMNS, "row"), json.loads(item, parse_float=str, strict=False))


def test_the_record_of_stored_documents_has_all_their_metadata(run):
    index = Index()
    index.add([Document("a", "같은 글"), Document("b", "같은 글", {"kind": "후기", "별": [1]})])
    for output in ("clean.csv", "clean.jsonl"):
        write_cleaned(index, index.duplicates().dropped, Path(output))
    assert recorded_cells() == [{"metadata.kind": "후기", "별": "[1]"}]
    assert read_json_lines("clean.dropped.jsonl")[0]["metadata"] == {"kind": "후기", "별": [1]}


def test_rows_that_share_no_field_are_written_as_json_lines_only(run):
    index = Index()
    index.add(Document(str(number), "글", {f"k{number}": number}) for number in range(4000))
    write_cleaned(index, [], Path("a.jsonl"))
    assert read_json_lines("a.jsonl")[7] == {"id": "7", "text": "글", "k7": 7}
    with pytest.raises(InputError, match=r"4,000 different fields.*\.jsonl"):
        write_cleaned(index, [], Path("b.csv"))


def test_an_index_of_one_table_gives_the_same_copy_as_the_file(run, write):
    write("a.txt", "현황\n번호;말\n1;café bon\n2;\n3;café bon\n", "utf-16-le")
    reading = ["--format", "csv", "--text-column", "말", "--encoding", "utf-16-le"]
    run("duplicates", "a.txt", *reading, "-o", "file.csv")
    run("index", "a.txt", *reading)
    assert run("duplicates", "-o", "index.csv").status == 0
    assert Path("index.csv").read_text("utf-8-sig") == "현황\n번호;말\n1;café bon\n2;\n"
    assert [files()[f"index{end}"] == files()[f"file{end}"] for end in (".csv", ".dropped.csv")] == [True, True]


@pytest.mark.parametrize("state", ["changed", "gone"])
def test_a_table_that_is_not_as_indexed_is_named_and_the_stored_documents_offered(run, table, state):
    run("index", table, "-i", "a.db")
    table.write_text("id,text\n1,가\n", "utf-8") if state == "changed" else table.unlink()
    with Index("a.db") as index:
        origin = find_origin(index)
    assert (origin.state, origin.name, origin.suffix) == (state, "공지.csv", ".csv")
    status, _, err = run("duplicates", "-i", "a.db", "-o", "clean.csv")
    assert (status, "공지.csv" in err, "--stored" in err) == (1, True, True)
    assert run("duplicates", "-i", "a.db", "-o", "clean.csv", "--stored").status == 0
    assert read_csv("clean.csv") == [["id", "text", "동"], ROWS[0], ROWS[1], ROWS[4]]


@pytest.mark.parametrize(
    "change",
    [
        lambda index: index.delete(["008"]),
        lambda index: index.add([Document("new", "새 글")]),
        lambda index: index.add([Document("008", "고친 글")]),
    ],
)
def test_an_index_that_was_edited_gives_its_own_documents(table, change):
    index = Index()
    index.sync(table)
    assert find_origin(index).state == "table"
    change(index)
    assert find_origin(index).state == "documents"
    write_cleaned(index, [], Path("clean.csv"))
    assert [row[:2] for row in read_csv("clean.csv")[1:]] == [[each.id, each.text] for each in index]


def test_a_table_that_changes_during_the_work_is_not_copied(run, table, monkeypatch):
    duplicates = Index.duplicates
    monkeypatch.setattr(Index, "duplicates", lambda *a, **k: table.write_text("text\n") and duplicates(*a, **k))
    assert "has changed" in run("duplicates", table, "-o", "clean.csv").err
    assert list(files()) == [table.name]


@pytest.mark.parametrize("stored", [False, True])
def test_paths_can_be_hidden(write, stored):
    index = Index()
    index.sync(write("비밀#폴더/a.csv", "text\n같은 글\n같은 글\n").absolute())
    paths = write_cleaned(index, index.duplicates().dropped, Path("clean.csv"), stored=stored, hide_paths=True)
    assert not [path for path in paths if "비밀" in path.read_text("utf-8")]
    id, kept_by, _, _, source = read_csv(paths[1])[1][:5]
    assert (id, kept_by[:6], source) == (f"{kept_by}-2", "a.csv#", "a.csv")


def assert_refused(run, *arguments, cause="never overwritten"):
    before = files()
    status, _, err = run("duplicates", *arguments)
    assert (status, files()) == (1, before)
    assert cause in err


def test_standard_input_is_not_overwritten(run, table, monkeypatch):
    with table.open() as redirected:
        monkeypatch.setattr("io.TextIOWrapper", lambda *_: redirected)  # what `run` makes its standard input of
        assert_refused(run, "-", "--format", "csv", "-o", table)


@pytest.mark.parametrize("flag", ["--stop-words", "--user-words"])
@pytest.mark.parametrize(
    ("name", "output"), [("w.csv", "-ow.csv"), ("w.dropped.csv", "-ow.csv"), ("w.html", "--report=w.html")]
)
def test_a_word_list_is_not_overwritten(run, table, write, flag, name, output):
    assert_refused(run, table, flag, write(name, "김치"), output)


@pytest.mark.parametrize("inputs", [["공지.csv", "empty.csv"], ["."]])
def test_an_empty_input_is_not_overwritten(run, table, write, inputs):
    assert_refused(run, *inputs, "-o", write("empty.csv", ""))


@pytest.mark.parametrize(("name", "added"), [("a.csv", "다른 글\n"), ("renamed.csv", "")])
def test_the_source_of_a_moved_index_is_not_overwritten(run, write, name, added):
    run("index", write("p/a.csv", "text\n글\n"), "-i", "a.db")
    Path("p/a.csv").unlink()
    assert_refused(run, "-i", "a.db", "--stored", "-o", write(name, f"text\n글\n{added}"))


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_only_our_own_record_is_replaced(run, table, write, suffix):
    for _ in range(2):
        assert run("duplicates", table, "--stored", "-o", f"clean.{suffix}").status == 0
    write(f"clean.dropped.{suffix}", '{"id": "1", "text": "남의 글"}\n')
    assert_refused(run, table, "--stored", "-o", f"clean.{suffix}", cause="not a record")


def test_a_folder_in_the_place_of_the_record(run, table, write):
    write("clean.dropped.csv/a", "")
    assert_refused(run, table, "-o", write("clean.csv", "old"), cause="it is a folder")


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("locked", ["clean.csv", "clean.dropped.csv"])
def test_both_files_appear_or_neither(run, table, monkeypatch, locked, again):
    def replace(draft, target, real=Path.replace):
        if target.name == locked:
            raise PermissionError(13, "The file is open in another program")
        return real(draft, target)

    if again:
        run("duplicates", table, "-o", "clean.csv", "--where", "동=나")
    monkeypatch.setattr(Path, "replace", replace)
    assert_refused(run, table, "-o", "clean.csv", cause="another program")


def test_the_folder_of_a_killed_run_is_removed_and_that_of_a_live_one_is_not(run, table, write):
    mine = write(".textsim-notes/drafts/a.txt", "")
    code = "import pathlib, textsim.io as r\nwith r.replacing(pathlib.Path('x.csv')): print(flush=True); input()"
    root = str(Path(__file__).parents[2])
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, {root!r})\n{code}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with hidden_folder(Path()):
            run("duplicates", table, "-o", "clean.csv")
            assert len(list(Path().glob(".textsim-*"))) == 3
        other.kill()
    assert len(list(Path().glob(".textsim-*"))) == 2
    run("duplicates", table, "-o", "clean.csv")
    assert list(Path().glob(".textsim-*")) == [mine.parents[1]]


@pytest.mark.parametrize("suffix", [name for name, format in FORMATS.items() if format.is_table])
def test_an_empty_file_ends_in_a_message(run, write, suffix):
    assert_refused(run, write(f"a.{suffix}", ""), "-o", f"b.{suffix}", cause="is empty")


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", "\ufeff제목,내용\r\n가,\r\n"), ("a.json", " \n"), ("a.jsonl", "\n")]
)
def test_a_table_without_documents_is_copied(run, write, name, content):
    assert run("duplicates", write(name, content), "-o", f"b{name}").status == 0
    assert Path(f"b{name}").read_bytes().decode() == content


@pytest.mark.parametrize("command", ["duplicates", "reuse"])
def test_files_are_written_though_nobody_reads_the_summary(run, table, monkeypatch, command):
    def refuse(text):
        raise BrokenPipeError(errno.EPIPE, "as after `| head`")

    monkeypatch.setattr(sys.stdout, "write", refuse)
    for name in ("stdout", "stderr"):  # click replaces them after a broken pipe
        monkeypatch.setattr(sys, name, getattr(sys, name))
    run(command, table, "-o", "clean.csv", "--report", "report.html")
    assert (Path("clean.csv").exists(), Path("report.html").exists()) == (True, True)
