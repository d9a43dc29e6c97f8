import io
import json
import logging
import sys
from typing import NamedTuple

import pytest

from textsim.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def run(write, monkeypatch, capsys):
    """The real entry point, in this process and in an empty folder. An exception that escapes it fails the test."""
    monkeypatch.setenv("OPENBLAS_THREAD_TIMEOUT", "4")

    def run_command(*arguments, input=""):
        monkeypatch.setattr(logging.getLogger("textsim"), "handlers", [])
        monkeypatch.setattr(sys, "argv", ["textsim", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(input.encode())))
        with pytest.raises(SystemExit) as end:
            main()
        return Outcome(end.value.code, *capsys.readouterr())

    return run_command
