"""What a new machine waits for, with an empty cache."""

import os
import tempfile
from pathlib import Path
from unittest import mock

from benchmarks.harness import COMMAND, Row, duration, run_program, stopwatch

_SEARCH = (COMMAND, "search", "물가 상승", Path(__file__).parents[1] / "corpora")
_LONGEST_FIRST_SEARCH = 10  # seconds


def _in_new_cache(*commands):
    """The seconds of each command in turn, and the bytes that they leave in the cache."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, TEXTSIM_CACHE=folder):
        seconds = [stopwatch(run_program, *command) for command in commands]
        return *seconds, sum(path.stat().st_size for path in Path(folder).rglob("*"))


def run(_):
    first, second, _ = _in_new_cache(_SEARCH, _SEARCH)
    target = f"under {_LONGEST_FIRST_SEARCH} s"
    yield Row("The first `textsim search`", "corpora", duration(first), "", "", target, first < _LONGEST_FIRST_SEARCH)
    yield Row("The second", "corpora", duration(second))
    preparing, after, size = _in_new_cache((COMMAND, "prepare"), _SEARCH)
    yield Row("`textsim prepare`", "", duration(preparing), result=f"{size / 1e6:.0f} MB")
    yield Row("The first search after that", "corpora", duration(after))
