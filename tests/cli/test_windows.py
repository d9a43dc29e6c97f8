"""What the command line does where the shell expands nothing."""

import io
import os
import sys
import types
from pathlib import Path

import click
import pytest

from textsim.cli import options


@pytest.fixture(autouse=True)
def on_windows(write, monkeypatch):
    monkeypatch.setattr(options, "_SHELL_EXPANDS", False)
    monkeypatch.setattr(click.core, "os", types.SimpleNamespace(**vars(os) | {"name": "nt"}))
    home = types.SimpleNamespace(**vars(os.path) | {"expanduser": lambda path: os.path.abspath("home") + path[1:]})
    monkeypatch.setattr(options, "os", types.SimpleNamespace(**vars(os) | {"path": home}))
    for name in ("초안1.txt", "home/초안2.txt", "home/[공지] 1.txt", "home/공 2.txt"):
        write(name, "정말 좋아요")


def test_patterns_and_queries_are_not_expanded(run):
    (report,) = run("index", "home", "--exclude", "초안*", "--json").records
    assert report["excluded"] == ["home/초안2.txt"]
    assert run("tokenize", "~/초안*", "--tokenizer", "whitespace").out.split() == ["~/초안*"]


def test_paths_are_expanded(run):
    (report,) = run("index", "~/[공지]*.txt", "초안?.txt", "-i", "~/a.db", "--json").records
    assert [Path(name).name for name in report["added"]] == ["[공지] 1.txt", "초안1.txt"]
    assert Path("home/a.db").exists()
    assert "없는*.txt" in run("index", "없는*.txt").err


def test_messages_reach_a_pipe_in_utf_8_whatever_the_code_page(run, monkeypatch):
    pipe = io.BytesIO()
    monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(pipe, "cp1252", write_through=True))
    run("index", "없는.txt")
    assert "없는.txt" in pipe.getvalue().decode()
