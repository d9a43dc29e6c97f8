"""What the writers of the table formats share."""

import gzip
import json
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from textsim.reading.cells import plain

_OPENERS: dict[str, Callable[..., TextIO]] = {".gz": gzip.open, ".xz": lzma.open}


def open_text_output(path: Path, encoding: str = "utf-8") -> TextIO:
    """Open a file for writing, compressed if its suffix says so. Half an emoji is written as its JSON escape."""
    opener: Callable[..., TextIO] = _OPENERS.get(path.suffix.lower(), open)
    return opener(path, "wt", encoding=encoding, errors="backslashreplace", newline="")


def flat(value: Any) -> Any:
    """A value that fits in one cell of a spreadsheet."""
    value = plain(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
