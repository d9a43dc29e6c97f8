import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

from textsim import Document, Index, TextsimError
from textsim.document import Source
from textsim.engine.sync import run
from textsim.engine.write import batches


@pytest.fixture(params=[4_000_000, 8], ids=["small files", "streamed files"])
def index(request, write, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", request.param)
    with Index("index.db") as index:
        yield index
        if index.exists():
            index.check()


def texts(index):
    return sorted(document.text for document in index)


def test_new_changed_and_unchanged_files(index, write):
    write("docs/a.txt", "사과")
    write("docs/b.txt", "포도")
    assert index.sync("docs").added == index.ids() == ["docs/a.txt", "docs/b.txt"]
    before = os.stat("docs/a.txt")
    os.utime(write("docs/a.txt", "수박"), ns=(before.st_atime_ns, before.st_mtime_ns))
    write("docs/c.txt", "참외")
    report = index.sync("docs")
    assert (report.added, report.changed, report.unchanged) == (["docs/c.txt"], ["docs/a.txt"], ["docs/b.txt"])
    assert [document.text for document in index] == ["수박", "포도", "참외"]
    assert index.sync(Path("docs").absolute()).documents == 0


def test_inserting_a_row_renames_no_other(index, write):
    index.sync(write("a.csv", "text\n사과\n포도\n수박\n"))
    before = {document.text: document.id for document in index}
    report = index.sync(write("a.csv", "text\n참외\n사과\n포도\n"))
    assert (report.removed, texts(index)) == (1, ["사과", "참외", "포도"])
    hit = index.search("포도")[0]
    assert (hit.id, hit.source, hit.location) == (before["포도"], os.path.realpath("a.csv"), "row 4")


def test_other_options_read_a_file_again(index, write):
    index.sync(write("a.txt", "사과\n포도"))
    index.sync("a.txt", split="line")
    assert texts(index) == ["사과", "포도"]


def contents(index):
    return {document.id: document.text for document in index}


def test_a_file_remembers_its_options(index, write):
    index.sync(write("docs/a.csv", "no,text,body\n1,제목,사과\n"), text_column="body", id_column="no")
    assert index.sync("docs/a.csv").unchanged == index.sync("docs", id_column=None).unchanged == ["docs/a.csv"]
    write("docs/a.csv", "no,text,body\n1,제목,수박\n")
    write("docs/b.csv", "id,text\n2,포도\n")
    assert index.sync("docs/a.csv", text_column="typo").errors
    assert (index.sync("docs").errors, contents(index)) == ([], {"1": "수박", "2": "포도"})
    os.rename("docs/a.csv", "docs/c.csv")
    assert (index.sync("docs", prune=True).errors, contents(index)) == ([], {"1": "수박", "2": "포도"})
    index.sync("docs/c.csv", prefix_ids=True)
    assert contents(index) == {"docs/c.csv#1": "수박", "2": "포도"}
    index.sync("docs/c.csv", text_column="", prefix_ids=False)
    assert contents(index) == {"1": "제목", "2": "포도"}


def test_a_new_file_takes_the_options_of_its_nearest_folder(index, write):
    def table(name, id):
        write(name, f"id,text,body\n{id},제목,본문\n")

    table("docs/a.csv", 1)
    table("docs/sub/b.csv", 2)
    index.sync("docs", text_column="body")
    index.sync("docs/sub", text_column="text")
    for id, name in enumerate(["docs/deep/er/c.csv", "docs/sub/d.csv", "docs2/e.csv"], 3):
        table(name, id)
    index.sync(["docs", "docs2"])
    assert contents(index) == {"1": "본문", "2": "제목", "3": "본문", "4": "제목", "5": "제목"}
    index.sync("docs", prefix_ids=True)
    table("docs/sub/f.csv", 6)
    index.sync("docs/sub/f.csv")
    assert index["docs/sub/f.csv#6"].text == "제목"


def test_options_follow_a_renamed_folder(index, write):
    write("old/a.txt", "사과\n배")
    write("old/b.txt", "포도")
    index.sync("old", split="line")
    os.rename("old", "new")
    write("new/b.txt", "포도\n감")
    index.sync("new", prune=True)
    write("new/c.txt", "귤\n밤")
    index.sync("new")
    assert texts(index) == ["감", "귤", "밤", "배", "사과", "포도"]


@pytest.mark.parametrize("fingerprint", ["Mon 3 May", "size 12", 'x {"split": "word"}'])
def test_a_fingerprint_of_the_callers_own_holds_no_options(index, write, fingerprint):
    index.add([Document("a.txt", "포도", source=Source(os.path.realpath(write("a.txt", "사과")), fingerprint))])
    assert (index.sync("a.txt").changed, texts(index)) == (["a.txt"], ["사과"])


def test_progress_counts_documents_and_files(index, write):
    calls = []
    index.sync(
        [write("a.txt", "사과\n포도\n배"), write("b.txt", "감")],
        split="line",
        progress=lambda *call: calls.append(call),
    )
    assert (calls[-1], sorted(calls)) == ((4, 2, 2), calls)


def test_an_emptied_file_loses_its_documents(index, write):
    index.sync(write("a.txt", "사과"))
    assert (index.sync(write("a.txt", "")).removed, len(index), index.files()) == (1, 0, [])


def test_prune_acts_only_beneath_the_given_folders(index, write):
    files = [write(name, name) for name in ("docs/a.txt", "docs/sub/b.txt", "docs2/c.txt")]
    index.sync(["docs", "docs2"])
    write("docs/sub/new.txt", "")
    for file in files:
        file.unlink()
    Path("docs/a.txt").mkdir()
    gone = [os.path.realpath(file) for file in files[:2]]
    assert (index.sync("docs").missing, len(index)) == (gone, 3)
    with pytest.raises(TextsimError, match="typo"):
        index.sync(["docs", "typo"], prune=True)
    assert (index.sync("docs", prune=True).pruned, index.ids()) == (gone, ["docs2/c.txt"])


def test_prune_keeps_excluded_and_unreadable_files(index, write):
    write("docs/old/a.txt", "사과")
    write("docs/b.jsonl", '{"id": "1", "text": "포도"}\n{"id": "2", "text": "배"}')
    index.sync("docs")
    write(
        "docs/b.jsonl",
        '{"id": "1", "text": "수박"}\n' + "".join(f'{{"id": "x{n}", "text": "물"}}\n' for n in range(9)) + "{",
    )
    write("docs/c.txt", "참외")
    for _ in range(2):
        (error,) = index.sync("docs", prune=True, exclude="old").errors
        assert "docs/b.jsonl" in error
        assert texts(index) == ["배", "사과", "참외", "포도"]


@pytest.mark.parametrize("content", ["id,text\n1,사과\n2,포도\n", "text\n사과\n포도\n"])
def test_prune_follows_a_renamed_folder(index, write, content):
    write("old/a.csv", content)
    index.sync("old")
    os.rename("old", "new")
    report = index.sync("new", prune=True)
    assert (report.errors, texts(index), index.files()) == ([], ["사과", "포도"], [os.path.realpath("new/a.csv")])


def test_a_renamed_folder_takes_its_edited_and_deleted_files_along(index, write):
    for name, text in {"old/sub/a": "사과", "old/b": "포도", "old/c": "참외", "other/d": "수박"}.items():
        write(f"{name}.txt", text)
    index.sync(["old", "other"])
    os.rename("old", "new")
    os.rename("other", "elsewhere")
    write("new/b.txt", "청포도")
    os.remove("new/c.txt")
    assert len(index.sync("new", prune=True).pruned) == 3
    assert texts(index) == ["사과", "수박", "청포도"]


def test_a_copy_from_an_unplugged_drive_prunes_none_of_its_neighbours(index, write):
    write("drive/docs/a.txt", "사과")
    write("drive/docs/b.txt", "포도")
    index.sync("drive/docs")
    os.rename("drive", "unplugged")
    write("local/a.txt", "사과")
    index.sync("local", prune=True)
    assert texts(index) == ["사과", "포도"]


def test_prune_forgets_a_file_whose_documents_were_all_replaced(index, write):
    index.sync(write("docs/a.txt", "사과"))
    index.add([Document("docs/a.txt", "포도")])
    os.remove("docs/a.txt")
    index.sync("docs", prune_empty=True)
    assert (index.files(), texts(index)) == ([], ["포도"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_pruned_only_when_gone(index, write):
    file = write(os.fsdecode("docs/old/사과.txt".encode("cp949")), "사과")
    index.sync("docs")
    assert index.sync("docs", prune=True, exclude="old").pruned == []
    file.unlink()
    assert (index.sync("docs", prune_empty=True).removed, len(index)) == (1, 0)


def test_two_files_never_overwrite_each_other(index, write):
    write("docs/a.csv", "id,text\n007,사과\n008,배\n")
    write("docs/b.csv", "id,text\n009,수박\n007,포도\n")
    (error,) = index.sync("docs").errors
    assert all(part in error for part in ("'007'", "a.csv", "b.csv", "--prefix-ids"))
    assert index.ids() == ["007", "008"]
    os.remove("docs/a.csv")
    assert index.sync("docs/b.csv", prune=True).errors
    assert texts(index) == ["배", "사과"]
    assert index.sync("docs/b.csv", prefix_ids=True).errors == []
    assert len(index) == 4


def test_an_id_may_move_between_files(index, write):
    index.sync([write("a.csv", "id,text\n1,사과\n"), write("b.csv", "id,text\n2,포도\n3,배\n")])
    report = index.sync([write("a.csv", "id,text\n1,사과\n2,수박\n"), write("b.csv", "id,text\n3,배\n")])
    assert (report.errors, index["2"].text, len(index)) == ([], "수박", 3)


def test_a_repeated_id_in_a_file_is_named_and_makes_no_index(index, write):
    (error,) = index.sync(write("a.csv", "id,text\nx7,사과\nx8,배\nx7,포도\n")).errors
    assert "'x7'" in error
    assert os.listdir() == ["a.csv"]


def test_a_new_file_takes_no_encoding_or_format_from_its_folder(index, write):
    Path(write("docs/a.txt", "")).write_bytes("café".encode("latin-1"))
    index.sync("docs", encoding="latin-1", format="txt")
    write("docs/b.jsonl", '{"text": "한글"}')
    assert index.sync("docs").unchanged == ["docs/a.txt"]
    assert texts(index) == ["café", "한글"]


def test_a_remembered_format_keeps_a_file_of_any_suffix_current(index, write):
    index.sync(write("docs/a.dat", "id,text\n1,사과\n"), format="csv")
    for text, path in (("포도", "docs/a.dat"), ("수박", "docs")):
        write("docs/a.dat", f"id,text\n1,{text}\n")
        index.sync(path)
        assert texts(index) == [text]


@pytest.mark.parametrize("meanwhile", ["", "id,질문,답\n2,포도,감\n2,귤,밤\n"], ids=["empty", "bad"])
def test_a_file_that_was_empty_or_bad_gets_its_options_once_it_is_mended(index, write, meanwhile):
    files = [write("a.csv", "id,질문,답\n1,사과,배\n"), write("b.csv", "id,질문,답\n2,포도,감\n")]
    index.sync(files, text_column="답")
    write("b.csv", meanwhile)
    index.sync(files, text_column="질문")
    write("b.csv", "id,질문,답\n2,포도,감\n")
    index.sync(files)
    assert texts(index) == ["사과", "포도"]
    write("b.csv", "id,물음\n2,포도\n")
    assert "remembered options: {'text_column': ['질문']}" in index.sync(files).errors[0]


def test_a_folder_keeps_its_options_when_nothing_was_due_and_when_it_is_renamed(index, write):
    index.sync(write("top/x/1.txt", "하나\n둘"), split="line")
    index.sync("top/x", split="line")
    os.rename("top/x", "top/y")
    index.sync("top", prune=True)
    write("top/y/2.txt", "셋\n넷")
    index.sync("top")
    assert texts(index) == ["넷", "둘", "셋", "하나"]


def test_one_common_file_does_not_make_another_folder_a_renamed_one(index, write):
    write("2023/README.txt", "안내")
    write("2023/report.txt", "작년 보고")
    index.sync("2023")
    os.rename("2023", "archive")
    write("2024/README.txt", "안내")
    index.sync("2024", prune=True)
    assert texts(index) == ["안내", "작년 보고"]


@pytest.mark.parametrize("left", [".DS_Store", "Thumbs.db", "sub/.keep"])
def test_prune_refuses_a_folder_that_may_be_an_unmounted_drive(index, write, left):
    write("nas/a.txt", "사과")
    write("nas/sub/b.txt", "포도")
    index.sync("nas")
    os.rename("nas", "away")
    write(f"nas/{left}", "")
    with pytest.raises(TextsimError, match=r"nas has lost 2 file.*not mounted.*--prune-empty"):
        index.sync("nas", prune=True)
    assert (len(index.sync("nas").missing), len(index)) == (2, 2)
    assert (index.sync("nas", prune_empty=True).removed, len(index)) == (2, 0)


def test_a_stray_file_in_a_bare_mount_point_does_not_let_it_be_pruned(index, write, monkeypatch):
    write("nas/a.txt", "사과")
    marks = run.mark_folders(["nas"])
    with monkeypatch.context() as mounted:
        mounted.setattr(run, "mark_folders", lambda _: {path: marks[path] | {"drive": "nas"} for path in marks})
        index.sync("nas")
    os.rename("nas", "away")
    write("nas/README.txt", "연결 안 됨")
    index.sync("nas")
    with pytest.raises(TextsimError, match="not mounted"):
        index.sync("nas", prune=True)
    assert "사과" in texts(index)


def test_an_emptied_subfolder_keeps_its_documents_while_the_rest_is_pruned(index, write):
    for name, text in {"a": "사과", "nas/deep/b": "포도", "deleted/c": "참외", "inbox/d": "수박"}.items():
        write(f"docs/{name}.txt", text)
    index.sync("docs")
    os.rename("docs/nas", "away")
    os.mkdir("docs/nas")
    shutil.rmtree("docs/deleted")
    os.rename("docs/inbox/d.txt", "docs/d.txt")
    report = index.sync("docs", prune=True)
    (error,) = report.errors
    assert "nas has lost" in error
    assert (report.missing, texts(index)) == ([os.path.realpath("docs/nas/deep/b.txt")], ["사과", "수박", "포도"])


@pytest.mark.parametrize("others", [0, 2])
@pytest.mark.parametrize(
    ("before", "after", "is_copied"),
    [
        ((".", "p/docs"), ("q", "docs"), False),
        ((".", "p/docs"), (".", "q"), False),
        ((".", "p"), ("q", "docs"), False),
        (("p", "docs"), ("q", "docs"), False),
        (("p", "docs"), ("q", "docs"), True),
    ],
)
def test_an_edit_is_picked_up_after_the_parent_has_moved(write, tmp_path, before, after, is_copied, others):
    for number in range(1 + others):
        write(f"p/docs/{number}.txt", "사과\n배" if number == 0 else f"포도 {number}")
    with Index(tmp_path / "index.db") as index:
        with contextlib.chdir(before[0]):
            index.sync(before[1], split="line")
        (shutil.copytree if is_copied else os.rename)("p", "q")
        shutil.rmtree("p", ignore_errors=True)
        write("q/docs/0.txt", "수박\n배")
        with contextlib.chdir(after[0]):
            assert index.sync(after[1], prune=True).errors == []
        assert texts(index) == ["배", "수박", *["포도 1", "포도 2"][:others]]


def test_a_namesake_of_a_folder_on_an_unplugged_drive_prunes_nothing(index, write):
    write("drive/docs/report.txt", "사과")
    index.sync("drive/docs")
    os.rename("drive", "unplugged")
    write("local/docs/report.txt", "포도")
    index.sync("local/docs", prune=True)
    assert texts(index) == ["사과", "포도"]


@pytest.fixture
def ignoring_case(monkeypatch, tmp_path):
    """Makes the test's folder behave as on macOS: any case opens a file, and `realpath` keeps what was typed."""
    listdir = os.listdir

    def stored(path):
        if not isinstance(path, str | bytes | Path) or not os.fsdecode(os.path.abspath(path)).startswith(str(tmp_path)):
            return path
        found = tmp_path
        for part in Path(os.fsdecode(os.path.abspath(path))).relative_to(tmp_path).parts:
            names = listdir(found) if os.access(found, os.X_OK) else []
            found /= next((name for name in names if name.lower() == part.lower()), part)
        return str(found)

    def wrapped(function):
        return lambda path, *arguments, **options: function(stored(path), *arguments, **options)

    for name in ("stat", "lstat", "open", "scandir"):
        monkeypatch.setattr(os, name, wrapped(getattr(os, name)))


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("text", ["사과", "청사과"])
def test_a_file_renamed_to_another_case_is_no_duplicate_of_itself(index, write, ignoring_case, prune, text):
    write("docs/Report.txt", "사과\n배")
    index.sync("docs/Report.txt", split="line")
    os.rename("docs/Report.txt", "docs/report.txt")
    write("docs/report.txt", f"{text}\n배")
    assert os.path.exists("docs/Report.txt")
    assert index.sync("docs", prune=prune).errors == []
    assert (texts(index), index.files()) == (["배", text], [os.path.realpath("docs/report.txt")])


def test_a_folder_given_in_another_case_is_the_same_folder(index, write, ignoring_case):
    write("Docs/a.txt", "사과")
    gone = write("Docs/b.txt", "포도")
    index.sync(["Docs", "DOCS"])
    assert texts(index) == ["사과", "포도"]
    gone.unlink()
    index.sync("docs", prune=True)
    assert texts(index) == ["사과"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore case")
def test_two_files_that_differ_in_case_stay_two(index, write):
    index.sync(write("docs/Report.txt", "사과"))
    index.sync(write("docs/report.txt", "사과"))
    assert (len(index), len(index.sync("docs", prune=True).unchanged)) == (2, 2)
