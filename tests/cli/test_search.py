"""What `search` collects and shows."""

import json

import pytest

import textsim
from textsim.cli.output import width

ANSWER = "보증금은 이사하는 날 관리실에서 확인을 받은 뒤에 돌려준다. " * 4
ROWS = [
    {"id": "a", "text": "산불 헬기 투입", "desk": "사회", "date": "2024-03-02"},
    {"id": "b", "text": "산불 헬기 투입", "desk": "사회", "date": "2024-05-02"},
    {"id": "c", "text": "산불 예방", "desk": "날씨\x1b[31m", "date": "2024-04-02"},
    {"id": "long", "text": "열쇠를 받고 청소를 한다. " * 80 + f"\n# 퇴거\n{ANSWER}"},
]


@pytest.fixture
def search(run, write):
    path = write("rows.jsonl", "\n".join(map(json.dumps, ROWS)))
    return lambda query, *options: run("search", query, path, *options)


def test_hits_are_sorted_collapsed_and_counted(search):
    *hits, counts = search("산불", "--sort", "-date", "--collapse", "--facet", "date", "--json").records
    assert [(hit["id"], hit["collapsed"]) for hit in hits] == [("b", ["a"]), ("c", [])]
    assert counts == {"total": 3, "facets": {"date": {"2024-03": 1, "2024-04": 1, "2024-05": 1}}}
    shown = search("산불", "--sort", "-date", "--collapse", "--facet", "desk").out
    assert all(part in shown for part in ("date 2024-05-02", "1 near-duplicate: a", "3 matches", "2  사회"))
    assert "\x1b" not in shown
    counts = search("산불", "-k", "0", "--total")
    assert (counts.out, "No results" in counts.err) == ("3 matches\n", False)


@pytest.mark.parametrize(
    ("options", "total"), [([], 3), (["--all"], 2), (["--sort=date"], 2), (["--sort=date", "--any"], 3)]
)
def test_sorting_needs_all_words_unless_told_otherwise(search, options, total):
    assert search("산불 헬기", "--total", "-k", 0, *options).out == f"{total} matches\n"


@pytest.mark.parametrize("options", [[], ["--passages"]])
def test_a_hit_shows_its_whole_passage_within_the_terminal(search, monkeypatch, options):
    monkeypatch.setenv("COLUMNS", "50")
    heading, *lines = search("보증금은 언제", *options).out.splitlines()
    assert "퇴거, characters 1," in heading
    assert " ".join(lines).split() == ["#", "퇴거", *ANSWER.split()]
    assert max(map(width, lines)) <= 50


def test_passages_come_as_json_and_are_not_sorted(search):
    [passage] = search("보증금", "--passages", "--json").records
    assert ROWS[3]["text"][passage["start"] : passage["end"]] == passage["text"]
    assert search("보증금", "--passages", "--sort", "date").status == 2


def test_a_semantic_index_ranks_by_hybrid_unless_told_otherwise(search, monkeypatch):
    monkeypatch.setattr(textsim.Index, "default_metric", lambda _: "hybrid")
    assert "embed" in search("산불").err  # these files have no vectors
    assert search("산불", "--metric", "bm25").status == 0


def test_a_file_is_named_once(run, write):
    write("표/후기.csv", "text\n배송이 빠르다\n")
    heading = run("search", "배송", "표").out.splitlines()[0]
    assert (heading.count("후기.csv"), heading.endswith("  row 2")) == (1, True)
