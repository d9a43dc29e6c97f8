"""After `textsim prepare`, nothing compiles."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import textsim
from textsim import preparation
from textsim.cli import cli
from textsim.runtime import steps
from textsim.runtime.cache import cache_folder

# In a process of its own, where a kernel has only the signatures that this script used, whatever the cache holds.
SCRIPT = """
import importlib, json, pkgutil, textsim
from numba.extending import is_jitted
from textsim.preparation import STEPS

names = [each.name for each in pkgutil.walk_packages(textsim.__path__, "textsim.") if "__main__" not in each.name]
kernels = {each for name in names for each in vars(importlib.import_module(name)).values() if is_jitted(each)}
for step in STEPS.values():
    step()
prepared = {each: len(each.signatures) for each in kernels}
called = {name for each in kernels for name in each.py_func.__code__.co_names}  # these compile with their callers
unreached = [each.__name__ for each in kernels if not prepared[each] and each.__name__ not in called]

with textsim.Index() as index:
    index.sync("corpora")
    for query in ["물가 상승", "떡복이", "wifi 5만 원"] * 4:
        [hit.to_dict() for hit in index.search(query, collapse=True, facets=["label"])]
        index.passages(query)
    index.duplicates(drop="contained")
    index.keywords(index.ids()[:5])
    textsim.find_reuse(textsim.read("corpora"))
    textsim.fuzzy_join(["(주)한빛전자"], ["한빛 전자 주식회사", "한빛 식품"])
later = [each.__name__ for each in kernels if len(each.signatures) > prepared[each]]
print(json.dumps([len(kernels), unreached, later]))
"""


def test_the_steps_reach_every_kernel_with_the_signatures_that_ordinary_work_needs():
    child = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    count, unreached, compiled_later = json.loads(child.stdout)
    assert (count > 100, unreached, compiled_later) == (True, [], [])


def test_the_command_reports_each_step_and_the_folder(monkeypatch):
    monkeypatch.setattr(preparation, "STEPS", ["ranking"])
    result = CliRunner().invoke(cli, ["prepare", "--json"])
    assert json.loads(result.stdout) == {"cache": str(cache_folder())}
    assert "1 of 1: ranking" in result.stderr


def test_a_failed_step_gives_its_cause():
    with pytest.raises(textsim.TextsimError, match="Preparing telepathy failed: KeyError"):
        steps.run_step("telepathy")


def test_a_step_is_started_ahead_only_once(tmp_path, monkeypatch):
    started = []
    monkeypatch.setenv("TEXTSIM_THREADS", "2")
    monkeypatch.setattr(steps, "_start", started.append)
    monkeypatch.setattr(steps.atexit, "register", lambda *_: None)
    for _ in range(2):
        steps.start_ahead("ranking", tmp_path / "kernels" / "digest")
    assert started == ["ranking"]
