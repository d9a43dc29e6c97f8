import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from textsim import Index
from textsim.cli.output import width

POST = "지하 저수조를 청소하기 때문에 {}부터 수돗물 공급을 멈춥니다. 미리 생활용수를 넉넉히 받아 두시기 바랍니다"
ROWS = [
    ["007", POST.format("4월 12일"), "가"],
    ["008", "김치가 맵다", "가"],
    ["009", POST.format("4월 12일"), "나"],
    ["010", POST.format("4월 12일").replace("받아 두", "받아두") + "!", "가"],
    ["011", POST.format("4월 19일"), "가"],
]


@pytest.fixture
def table(write):
    return write("공지.csv", "\n".join(",".join(row) for row in [["id", "내용", "동"], *ROWS]), "cp949")


def test_the_summary_shows_the_ladder_the_kinds_and_the_conflicts(run, table):
    status, out, _ = run("duplicates", table)
    assert status == 0
    steps = {"identical": "1", "copies": "2", "contained": "2", "similar": "3"}
    assert dict(re.findall(r"--drop (\w+) +(\d+)", out)) == steps
    assert "2 to drop and 3 to keep (1 identical, 1 copied)" in out
    assert "(1 in 동)" in out
    assert "--within 동" in out
    assert "1 to drop and 4 to keep" in run("duplicates", table, "--retain", "009").out


@pytest.mark.parametrize(
    ("content", "flags", "difference"),
    [
        (
            "내용\n원고가 피고를 때렸다\n원고를 피고가 때렸다",
            [],
            "text differs: 원고[가피고를]때렸다 → 원고[를피고가]때렸다",
        ),
        ("제목,내용\n환불 문의,첨부 참고\n배송 문의,첨부 참고", [], "title differs: [환불]문의 → [배송]문의"),
        ("법,내용\n민법,삭제\n상법,삭제", ["--field", "법"], "title differs: [민]법 → [상]법"),
        ("품목,수량\n사과,1\n사과,2", [], 'row differs: 수량": "[1]"} → 수량": "[2]"}'),
    ],
)
def test_a_kept_pair_at_full_score_shows_what_differs(run, write, content, flags, difference):
    out = run("duplicates", write("a.csv", content), *flags).out
    assert difference in out
    assert "0 to drop and 2 to keep" in out


def test_json_is_a_group_a_line_from_files_or_an_index(run, table):
    (group,) = run("duplicates", table, "--json").records
    assert (group["ids"], group["representative"]) == (["007", "009", "010", "011"], "007")
    assert [(each["id"], each["kind"]) for each in group["dropped"]] == [("009", "identical"), ("010", "copy")]
    run("index", table)
    assert run("duplicates", "--json").records == [group]
    assert run("duplicates", "--json", "--within", "동").records[0]["ids"] == ["007", "010", "011"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.marked, self.text = [], set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")

    def handle_data(self, data):
        self.text += data
        if self.tags and self.tags[-1] in ("ins", "del"):
            self.marked.add((self.tags[-1], data))


def test_the_report_stands_alone_and_shows_text_as_text(run, write):
    attack = "<script>alert(1)</script><img src=x onerror=alert(1)> "
    rows = ({"id": attack + id, "text": attack + text} for id, text, _ in ROWS)
    assert run("duplicates", write("a.jsonl", "\n".join(map(json.dumps, rows))), "--report", "r.html").status == 0
    page = Page(Path("r.html").read_text("utf-8"))
    assert not {"script", "img", "link"} & set(page.tags)
    assert not {"src", "href", "onerror"} & page.attributes
    assert attack in page.text
    assert {("del", "2"), ("ins", "9")} <= page.marked
    assert "svg" in page.tags
    assert all(threshold in page.text for threshold in ("0.7", "0.75", "0.85", "0.9"))


@pytest.mark.parametrize(
    "options", [["--threshold", "nan"], ["--within", "없는"], ["--report", "r.csv"], ["--output", "a.jsonl"]]
)
def test_bad_options_end_in_a_message(run, table, options):
    status, _, err = run("duplicates", table, *options)
    assert status == 1
    assert err.splitlines()[-1].startswith("Error: ")


@pytest.mark.parametrize(
    "options",
    [
        ["--threshold", "80"],
        ["-o", "a.jsonl"],
        ["-o", "no/a.csv"],
        ["-o", ""],
        ["--report", "no/r.html"],
        ["--report", ""],
    ],
)
def test_a_bad_threshold_or_output_is_refused_before_the_work(run, table, options, monkeypatch):
    monkeypatch.setattr(Index, "sync", lambda *_, **__: pytest.fail("the input was read"))
    status, _, err = run("duplicates", table, *options)
    assert status != 0
    assert err.splitlines()[-1].startswith("Error: ")


def test_the_summary_of_a_chain_shows_near_members_and_says_that_it_is_one(run, write):
    texts = [" ".join(f"w{word}" for word in range(start, start + 20)) for start in (0, 30, 30, *range(1, 40))]
    out = run("duplicates", write("a.txt", "\n".join(texts)), "--split", "line", "--tokenizer", "whitespace").out
    assert out.startswith("Group 1: 42 documents, 2 to drop")
    assert all(float(line.split()[1]) > 0.7 for line in out.splitlines()[1:5])
    assert "linked only through others" in out


def test_the_summary_fits_a_narrow_window(run, write, monkeypatch):
    monkeypatch.setenv("COLUMNS", "44")
    for name in "가나":
        write(f"글/단수 안내문 {name}.txt", POST)
    groups = run("duplicates", "글").out.split("\n\n")[0]
    assert "지하 저수조" in groups
    assert max(map(width, groups.splitlines())) <= 44


def test_min_samples_may_exceed_any_corpus(run, table):
    (group,) = run("duplicates", table, "--min-samples", "9" * 30, "--json").records
    assert group["ids"] == ["007", "009", "010"]  # only copies


def test_the_summary_starts_with_the_groups_that_have_drops(run, write):
    notice = (
        "지하 저수조를 청소하기 때문에 {}일부터 수돗물 공급을 멈춥니다. 미리 생활용수를 넉넉히 받아 두시기 바랍니다"
    )
    path = write("rows.csv", "\n".join(["text", *map(notice.format, (1, 2, 3)), "김치가 맵다", "김치가 맵다!"]))
    lines = run("duplicates", path, "--threshold", 0.5).out.splitlines()
    headings = [line for line in lines if line.startswith("Group")]
    assert headings == ["Group 2: 2 documents, 1 to drop", "Group 1: 3 documents, 0 to drop"]
