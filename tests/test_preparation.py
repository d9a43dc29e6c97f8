"""After `textsim prepare`, nothing compiles."""

import importlib
import json
import os
import pkgutil
import subprocess
import sys

import pytest
from numba.extending import is_jitted

import textsim
from textsim.runtime import steps
from textsim.runtime.compiler import kernel_folder

USE = """
import textsim
from numba.core import event

with event.install_recorder("numba:compile") as compiled, textsim.Index() as index:
    index.sync("corpora")
    for query in ["물가 상승", "떡복이", "wifi 5만 원"] * 4:
        [hit.to_dict() for hit in index.search(query, collapse=True, facets=["label"])]
        index.passages(query)
    index.duplicates(drop="contained")
    index.keywords(index.ids()[:1]), index.keywords()
    textsim.find_reuse(textsim.read("corpora"))
    textsim.fuzzy_join(["(주)한빛전자"], ["한빛 전자 주식회사", "한빛 식품"])
print([each.data["dispatcher"].py_func.__name__ for _, each in compiled.buffer])
"""


@pytest.fixture(scope="module")
def prepared():
    child = subprocess.run([sys.executable, "-m", "textsim", "prepare", "--json"], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    return child


def test_every_kernel_is_reached(prepared):
    names = [each.name for each in pkgutil.walk_packages(textsim.__path__, "textsim.") if "__main__" not in each.name]
    kernels = {
        each.py_func for name in names for each in vars(importlib.import_module(name)).values() if is_jitted(each)
    }
    missing = [
        f"{each.__module__}.{each.__name__}"
        for each in kernels
        if not any(kernel_folder(each.__code__.co_filename).glob(f"*.{each.__name__}-*.nbi"))
    ]
    assert (len(kernels) > 100, sorted(missing)) == (True, [])
    assert os.path.isdir(json.loads(prepared.stdout)["cache"])
    assert "6 of 6" in prepared.stderr


def test_ordinary_work_then_compiles_nothing(prepared):
    assert subprocess.run([sys.executable, "-c", USE], capture_output=True, text=True).stdout == "[]\n"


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
