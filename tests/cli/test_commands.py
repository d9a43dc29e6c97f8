import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from textsim import Index

NEWS = """id,title,text,label,rating
007,물가 소식,채소 물가가 상승했다,경제,9
008,날씨,기온이 상승했다,날씨,10
009,장바구니,과일 물가 하락,경제,3
"""
ON_AN_INDEX = [
    ["search", "물가"],
    ["similar", "007"],
    ["delete", "007"],
    ["info"],
    ["check"],
    ["rebuild"],
    ["compact"],
    ["matrix"],
    ["tokenize", "물가"],
]


@pytest.fixture
def news(run, write):
    outcome = run("index", write("docs/news.csv", NEWS), "--text-column", "text", "--field", "title")
    assert outcome[:2] == (0, "Indexed 3 documents. Files: 1 new.\nindex/default.db holds 3 documents.\n")


def ids(outcome):
    assert outcome.status == 0
    return [record["id"] for record in outcome.records]


def test_index_accounts_for_every_file(run, write):
    for name, content in {"a.txt": "사과", "b.txt": "", "c.png": "x", "d.jsonl": "{", "e.md": "배"}.items():
        write(f"docs/{name}", content)
    status, out, err = run("index", "docs", "--exclude", "*.md")
    assert status == 1
    assert "1 new, 1 empty, 1 unsupported, 1 excluded, 1 failed" in out
    assert all(name in err for name in ("b.txt", "c.png", "d.jsonl"))
    os.remove("docs/d.jsonl")
    os.remove("docs/a.txt")
    assert "--prune" in run("index", "docs").err
    (report,) = run("index", "docs", "--prune", "--json").records
    assert (report["removed"], report["unchanged"], report["errors"]) == (1, ["docs/e.md"], [])


def test_titles_are_searched_and_shown_unless_no_field_is_asked_for(run, write):
    table = write("a.csv", "id,제목,내용\na,기차 표값\x1b[2J,다음 달에 오른다\n")
    assert run("search", "표값", table).out.splitlines()[1:] == ["   기차 표값\ufffd[2J", "   다음 달에 오른다"]
    assert run("search", "표값", table, "--json").records[0]["title_highlights"] == [[3, 5]]
    assert ids(run("search", "표값", table, "--field", "", "--json")) == []
    run("index", table)
    assert run("info", "--json").records[0]["fields"] == {"제목": 2}
    assert run("rebuild", "--field", "", "--json").records[0]["fields"] == {}


def test_index_reads_standard_input(run):
    assert run("index", "-", "--split", "line", input="사과\n포도\n").status == 0
    assert run("search", "포도", "--json").records[0]["text"] == "포도"


@pytest.mark.parametrize(
    "arguments", [["typo"], ["a.csv", "--text-column", "본문"], ["a.csv", "--field", "title=x"], []]
)
def test_a_failed_first_run_leaves_no_index(run, write, arguments):
    write("a.csv", NEWS)
    status, _, err = run("index", *arguments)
    assert (bool(status), "Error" in err, list(Path().rglob("*.db*"))) == (True, True, [])


def test_search_prints_hits_with_their_origin(run, news):
    status, out, _ = run("search", "채소", "--explain")
    assert status == 0
    assert all(part in out for part in ("1. 007", "news.csv, row 2", "채소 물가가 상승했다", "morph"))
    assert run("search", "zzzzzz") == (0, "", "No results.\n")


def test_search_as_json_equals_python(run, news):
    records = run("search", "물가", "--json", "--explain").records
    for record, hit in zip(records, Index("index/default.db").search("물가"), strict=True):
        assert sum(share["score"] for share in record.pop("explanation")) == pytest.approx(hit.score)
        assert record == json.loads(json.dumps(hit.to_dict()))
    assert len(records) == 2


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["-k", 1], ["007"]),
        (["--offset", 1, "--metric", "jaccard"], ["008", "009"]),
        (["--where", "rating>=9"], ["007", "008"]),
        (["--where", "rating>3", "--where", "label!=경제"], ["008"]),
        (["--where", "rating=3", "--where", "rating=9"], ["007", "009"]),
    ],
)
def test_search_options(run, news, options, expected):
    assert ids(run("search", "물가 상승", "--json", *options)) == expected


def test_search_syntax_and_files(run, write):
    assert ids(run("search", "물가 -채소", write("a.csv", NEWS), "--syntax", "--json")) == ["009"]
    assert os.listdir() == ["a.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["search", "물가", "--where", "rating"], "no condition"),
        (["search", "물가", "--where", "rating>많음"], "needs a number"),
        (["search", "물가", "--metric", "x"], "bm25"),
        (["search", "물가", "-k", -1], "-k"),
        (["search", "물가", "상승"], "상승"),
        (["search", "물가", "--tokenizer", "char"], "rebuild"),
        (["index", "docs", "--no-stem"], "rebuild"),
        (["similar", "7"], "'7'"),
        (["delete", "007", "7"], "'7'"),
        (["rebuild", "--tags", "Nuon"], "Nuon"),
        (["rebuild", "--stop-words", "typo.txt"], "typo.txt"),
        (["matrix", "-o", "a.png"], ".npz"),
        (["matrix", "-o", "docs/news.csv"], "never overwritten"),
    ],
)
def test_mistakes_are_explained_and_change_nothing(run, news, arguments, message):
    before = run("matrix", "--json")
    status, out, err = run(*arguments)
    assert (bool(status), out) == (True, "")
    assert message in err
    assert run("matrix", "--json") == before


@pytest.mark.parametrize("arguments", ON_AN_INDEX, ids=lambda arguments: arguments[0])
def test_a_missing_or_wrong_index(run, write, arguments):
    files = {"text.db": b"notes " * 99, "empty.db": b""}
    for name, content in files.items():
        write(name, content)
    for name in ("typo.db", *files):
        status, out, err = run(*arguments, "-i", name)
        assert (status, out, name in err) == (1, "", True)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == files


def test_text_cannot_steer_the_terminal(run, write):
    write("a.jsonl", json.dumps({"id": "\x1b[2J", "text": "사과\x1b]0;x\x07\u2028\x9b"}))
    for arguments in (["search", "사과"], ["search", "사과", "--json"], ["matrix"]):
        out = run(*arguments, "a.jsonl").out
        assert "사과" in out
        assert not set(out) & set("\x1b\x07\u2028\x9b")


def test_similar_delete_compact_check_and_info(run, news):
    assert ids(run("similar", "007", "--json")) == ["008", "009"]
    assert run("delete", "008", "--json").records == [{"deleted": 1}]
    assert "1. 009" in run("similar", "007").out
    (before,), (after,) = run("info", "--json").records, run("compact", "--json").records
    assert (before["documents"], before["fields"], before["terms"]) == (2, {"title": 2}, after["terms"])
    assert run("check", "--json").records == [{"sound": True, "documents": 2}]
    for command, words in {
        "check": "sound",
        "compact": "Compacted",
        "info": "tokenizer",
        "rebuild": "2 documents",
    }.items():
        assert words in run(command).out
    assert run("delete", "007", "009").out == "Deleted 2 documents.\n"
    assert [run(*arguments).status for arguments in (["matrix"], ["compact"], ["search", "물가"])] == [0, 0, 0]


def test_check_finds_damage_and_rebuild_repairs_it(run, news):
    path = Path("index/default.db")
    path.write_bytes(path.read_bytes().replace(b"007\0", b"00x\0"))
    status, _, err = run("check")
    assert (status, "textsim rebuild" in err) == (1, True)
    assert [run(command).status for command in ("rebuild", "check")] == [0, 0]


def test_rebuild_changes_only_the_given_settings(run, write, news):
    run("rebuild", "--stop-words", write("stop.txt", "채소\n", "cp949"))
    (facts,) = run("rebuild", "--no-stem", "--json").records
    assert (facts["analyzer"]["stop_words"], facts["analyzer"]["stem"], facts["fields"]) == (
        ["채소"],
        False,
        {"title": 2},
    )
    assert run("tokenize", "채소 먹었다", "-i", "index/default.db").out == "먹었다\n"


def test_tokenize(run):
    assert run("tokenize", "사과를 먹었다").out == "사과 먹다\n"
    assert run("tokenize", "--tags", "all", input="사과를\n\n포도\n").out == "사과 를\n\n포도\n"
    assert run("tokenize", "사과를", "--pos").out.split() == ["사과", "Noun", "0:2"]
    assert run("tokenize", "사과를", "--json").records == [
        {"term": "사과", "start": 0, "end": 2, "tag": "Noun", "line": 1}
    ]


def test_matrix(run, write):
    command = "matrix", write("a.csv", "id,text\n=a,사과 사과 포도\nb,포도\n"), "--weighting", "count"
    assert run(*command).out == "    사과  포도\n=a     2     1\nb      0     1\n"
    assert run(*command, "--json").records == [
        {"id": "=a", "terms": {"사과": 2, "포도": 1}},
        {"id": "b", "terms": {"포도": 1}},
    ]
    assert [run(*command, "-o", name).status for name in ("m.npz", "m.csv")] == [0, 0]
    assert sparse.load_npz("m.npz").toarray().tolist() == [[2, 1], [0, 1]]
    assert json.loads(np.load("m.npz")["terms"].item()) == ["사과", "포도"]
    assert Path("m.csv").read_text("utf-8-sig").splitlines() == ["document id,사과,포도", "'=a,2,1", "b,0,1"]


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "textsim", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "search" in done.stdout
    assert not any(name in done.stderr for name in ("numba", "numpy", "jpype"))


def test_files_gone_from_another_folder_are_named_with_a_way_to_delete_them(run, write):
    write("old/a.txt", "사과")
    run("index", "old")
    write("new/a.txt", "사과 파이")
    os.rename("old", "away")
    assert "1 file no longer on the disk" in run("index", "new", "--prune").err
    os.mkdir("old")
    refused = run("index", "old", "--prune")
    assert refused.status != 0
    assert "--prune-empty" in refused.err
    assert run("index", "old", "--prune-empty").err == ""
    assert ids(run("search", "사과", "--json")) == ["new/a.txt"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["index", ""],
        ["index", "docs", "--encoding", "\udcff"],
        ["tokenize", "물가", "--stop-words", ""],
        ["tokenize", "물가", "--user-words", "docs"],
        ["search", "물가", "--synonyms", "docs"],
        ["embed", "--dimensions", "9" * 30],
    ],
)
def test_odd_arguments_end_in_a_message(run, news, arguments):
    status, out, err = run(*arguments)
    assert (status != 0, out) == (True, "")
    assert err.splitlines()[-1].startswith("Error: ")
