"""The benchmark `everywhere` has a job for each public name, command and route, and for nothing that is gone."""

import importlib
import inspect
import sys
from operator import attrgetter
from unittest import mock

import pytest

import textsim
from textsim.cli import cli
from textsim.web import create_app

PEERS = ("mecab_ko", "sparse_dot_topn", "symspellpy", "symspellpy.editdistance", "tantivy")
RECORDS = {"Document", "Hit", "Match", "TextsimError"}


@pytest.fixture
def timed(monkeypatch):
    for peer in PEERS:  # the test extra installs none of them
        monkeypatch.setitem(sys.modules, peer, mock.Mock())
    interfaces = importlib.import_module("benchmarks.everywhere").INTERFACES
    return {interface: {job.partition(",")[0] for job in jobs} for interface, jobs in interfaces.items()}


def test_every_public_name_and_every_method_of_an_index_is_timed(timed):
    assert all(callable(attrgetter(name)(textsim)) for name in timed["library"])
    assert {name.partition(".")[0] for name in timed["library"]} == set(textsim.__all__) - RECORDS
    methods = {f"Index.{name}" for name, _ in inspect.getmembers(textsim.Index, inspect.isfunction) if name[0] != "_"}
    assert methods - timed["library"] == set()


def test_every_command_is_timed(timed):
    assert timed["command"] == set(cli.commands)


def test_every_route_is_timed(timed):
    paths = create_app(textsim.Index()).openapi()["paths"]
    assert timed["http"] == {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
