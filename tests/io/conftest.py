"""The tests build their own files, from model-written texts, in a folder that is also the working directory."""

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
