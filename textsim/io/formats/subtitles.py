"""Subtitles in SubRip (.srt) and SAMI (.smi). The two are often misnamed, so the content tells which it is."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from textsim.errors import InputError
from textsim.io.options import ReadOptions
from textsim.io.passages import Passage
from textsim.io.streams import read_lines

_TIMING = re.compile(r"^(?:[ \t]*\d+[ \t]*\n)?[ \t]*(\d{1,3}):(\d\d?):(\d\d?)[,.]?\d*[ \t]*-+>.*", re.MULTILINE)
_SYNC = re.compile(r"""<sync\s+start\s*=\s*["']?(-?\d{1,12})[^<>]*>""", re.IGNORECASE)
_BREAK = re.compile(r"<(?:br|p)\b[^<>]*>", re.IGNORECASE)
# Only these: subtitles also put titles in angle brackets, without escaping them.
_MARKUP = re.compile(
    r"</?(?:[bipsu]|body|font|rp|rt|ruby|sami|span|sync)(?:\s[^<>]*)?>|\{\\[^{}]*\}|<!--(?:(?!<!--).)*?-->",
    re.IGNORECASE | re.DOTALL,
)


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    content = "".join(read_lines(path, options.encoding))
    found = list(_sami_cues(content) if _SYNC.search(content) else _subrip_cues(content))
    if content.strip() and not found:
        raise InputError("it has no timed subtitles. To read it as plain text, pass --format txt.")
    cues = [(seconds, lines) for seconds, text in found if (lines := _lines(text))]
    if options.split == "file":
        yield Passage("\n".join(line for _, lines in cues for line in lines), id_suffix="")
        return
    for seconds, lines in cues:
        time = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        yield from (Passage(text, time) for text in (lines if options.split == "line" else ["\n".join(lines)]))


def _subrip_cues(content: str) -> Iterator[tuple[int, str]]:
    parts = _TIMING.split(content)
    for start in range(1, len(parts), 4):
        hours, minutes, seconds, text = parts[start : start + 4]
        yield int(hours) * 3600 + int(minutes) * 60 + int(seconds), text


def _sami_cues(content: str) -> Iterator[tuple[int, str]]:
    parts = _SYNC.split(content)
    for milliseconds, text in zip(parts[1::2], parts[2::2], strict=True):
        yield max(0, int(milliseconds) // 1000), text.replace("\n", " ")


def _lines(text: str) -> list[str]:
    lines = html.unescape(_MARKUP.sub("", _BREAK.sub("\n", text))).split("\n")
    return [" ".join(line.split()) for line in lines if line.strip()]
