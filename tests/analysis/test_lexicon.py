"""The lexicon's way from konlpy into the cache folder."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from textsim import Analyzer, TextsimError
from textsim.analysis.okt import packing
from textsim.runtime.cache import announce_preparation

REPORT = """
import sys
from textsim.analysis.okt.lexicon import load_notes
print(load_notes().fingerprint, "jpype" in sys.modules)
"""
FORBID_CHILDREN = "import subprocess; subprocess.run = None"


def test_two_first_runs_without_java_and_no_jvm_after(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "JAVA_HOME"}
    environment |= {"PATH": str(tmp_path), "TEXTSIM_CACHE": str(tmp_path / "cache"), "LC_ALL": "C"}
    packages = tmp_path / "한글"  # a name that the locale cannot spell
    packages.mkdir()
    (packages / "konlpy").symlink_to(os.path.dirname(find_spec("konlpy").origin))
    environment["PYTHONPATH"] = os.pathsep.join([str(packages), *sys.path])

    def start(code):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", code], env=environment, text=True, **pipes)

    expected = f"{Analyzer().version().split('-')[1]} False\n"
    outputs, notices = zip(*[child.communicate() for child in [start(REPORT), start(REPORT)]], strict=True)
    assert outputs == (expected, expected), notices
    assert max(notice.count("preparing") for notice in notices) == 1
    assert len(list(tmp_path.glob("cache/*.npz"))) == 1
    assert start(FORBID_CHILDREN + REPORT).communicate() == (expected, "")


def test_a_failed_export_names_the_repair(monkeypatch):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    with pytest.raises(TextsimError, match=r"exit status 1.*pip install"):
        packing.export_dictionaries()


def test_the_notice_says_when_the_cache_cannot_be_written(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TEXTSIM_CACHE", str(tmp_path / "file" / "cache"))
    announce_preparation.__wrapped__()
    assert "Set TEXTSIM_CACHE" in caplog.text
