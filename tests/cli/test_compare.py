import json

import pytest
from click.testing import CliRunner

from textsim import TextsimError
from textsim.cli import cli
from textsim.cli.output import width


def compare(*arguments):
    return CliRunner().invoke(cli, ["compare", *map(str, arguments)], catch_exceptions=False).stdout


def test_shows_scores_and_terms():
    lines = [line.split() for line in compare("먹고 싶은 사과", "먹고 싶은 바나나").splitlines()]
    assert ["jaccard", "0.5000", "0.5000"] in lines
    assert ["levenshtein", "0.6667", "3"] in lines
    assert lines[-3:] == [
        ["shared", "(2)", "먹다,", "싶다"],
        ["only", "first", "(1)", "사과"],
        ["only", "second", "(1)", "바나나"],
    ]


def test_reads_files_unless_told_not_to(tmp_path):
    (path := tmp_path / "memo").write_text("먹고 싶은 사과", encoding="cp949")
    assert json.loads(compare(path, "사과", "--json", "--metric", "overlap"))["similarities"] == {"overlap": 1}
    assert json.loads(compare(path, "사과", "--json", "--text"))["shared"] == {}


def test_a_long_text_is_no_file_name():
    assert json.loads(compare("사과 " * 500, "사과", "--json"))["shared"] == {"사과": [500, 1]}


def test_terms_cannot_steer_the_terminal():
    assert "\x1b" not in compare("a\x1b]0;x\x07", "b", "--tokenizer", "whitespace")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["missing.txt", "사과"], "no file"), ([".", "사과"], "folder"), (["a", "b", "--metric", "haversine"], "one of")],
)
def test_refusals(arguments, message):
    with pytest.raises(TextsimError, match=message):
        compare(*arguments)


def test_terms_wrap_between_words_in_a_narrow_window(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "44")
    words = [f"낱말{number}" for number in range(20)]
    out = run("compare", " ".join(words), "사과", "--tokenizer", "whitespace").out
    assert max(map(width, out.splitlines())) <= 44
    assert set(words) <= set(out.replace(",", " ").split())
