"""What the writers of the table formats share."""

import gzip
import json
import lzma
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from textsim.reading.cells import plain

_OPENERS: dict[str, Callable[..., TextIO]] = {".gz": gzip.open, ".xz": lzma.open}
_STRING_OR_BREAK = re.compile(r'("(?:[^"\\]++|\\.)*+")|[\t\r\n]\s*', re.DOTALL)
_CONTROL_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)}


def open_text_output(path: Path, encoding: str = "utf-8") -> TextIO:
    """Open a file for writing, compressed if its suffix says so. Half an emoji is written as its JSON escape."""
    opener: Callable[..., TextIO] = _OPENERS.get(path.suffix.lower(), open)
    return opener(path, "wt", encoding=encoding, errors="backslashreplace", newline="")


def flat(value: Any) -> Any:
    """A value that fits in one cell of a spreadsheet."""
    value = plain(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def one_line(json_text: str) -> str:
    """JSON without its line breaks, and otherwise as it was written: parsing it would round its numbers."""
    if json_text.isprintable():
        return json_text
    return _STRING_OR_BREAK.sub(lambda match: (match[1] or "").translate(_CONTROL_ESCAPES), json_text)
