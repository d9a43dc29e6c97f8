"""PDF, with a document for each page.

Lines that were wrapped for print are joined again. Korean may wrap inside a word, so each join decides on a space.
"""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import pypdfium2

from textsim.errors import InputError
from textsim.io.options import ReadOptions
from textsim.io.passages import Passage

_JOINED = re.compile(r"(?=([가-힣]{2}))")
_SPACED = re.compile(r"(?=([가-힣]) ([가-힣]))")
_ITEM_START = re.compile(r"\s*(?:[①-⑳□■○●◦•※▶-]|\(?\d+[.)] |[가나다라마바사][.)] |제\d+조\()")
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]?\s*$")
_FULL_LINE = 0.8  # of the widest line on the page; a shorter one was ended on purpose
# About 55% of breaks look like the inside of a word where lines wrap anywhere, and 20% where they wrap at spaces.
_WORD_WRAP_SHARE = 0.36

# Priors for a short document: syllables that usually end a word, and those that seldom start one.
_WORD_ENDINGS = frozenset("은는을를의에와과고며면서로가이한할된될및도")
_NEVER_FIRST = frozenset("은는을를에며니습었았였됩합게께던록른럼터까")
_PDFIUM = threading.Lock()  # PDFium crashes when two threads are inside it
_SPLIT_HYPHEN = str.maketrans("", "", "\x02\ufffe")  # its marks for a hyphen at the end of a line


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    pages = unwrap_pages(_read_pages(path))
    if not any(pages):
        raise InputError("no page has any text, so it is probably a scan. Run it through OCR first.")
    for number, lines in enumerate(pages, 1):
        location = f"page {number}"
        if options.split == "file" or not lines:
            yield Passage("\n".join(lines), location, f"#page={number}" if len(pages) > 1 else "", is_page=True)
        else:
            yield from (Passage(line, location) for line in lines)


def _read_pages(path: Path) -> list[str]:
    with _PDFIUM, path.open("rb") as file:
        try:
            with pypdfium2.PdfDocument(file) as document:
                return [_page_text(page) for page in document]
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise InputError("the PDF has a password. Save a copy without one.") from error
            raise


def _page_text(page: pypdfium2.PdfPage) -> str:
    text: str = page.get_textpage().get_text_range()
    page.close()
    return text.translate(_SPLIT_HYPHEN)


def unwrap_pages(pages: Sequence[str]) -> list[list[str]]:
    """Join the wrapped lines of each page. Returns each page's paragraphs."""
    grouped = [_group_lines(page.splitlines()) for page in pages]
    wraps = [wrap for page in grouped for lines in page for wrap in pairwise(lines)]
    spacing = _Spacing("\n".join(pages), wraps)
    return [[_join(lines, spacing) for lines in page] for page in grouped]


def _group_lines(lines: list[str]) -> list[list[str]]:
    widths = [len(line) + sum(unicodedata.east_asian_width(letter) == "W" for letter in line) for line in lines]
    full_width = _FULL_LINE * max(widths, default=0)
    paragraphs: list[list[str]] = []
    runs_on = False
    for line, width in zip(lines, widths, strict=True):
        if not line.strip():
            runs_on = False
            continue
        if not runs_on or _ITEM_START.match(line):
            paragraphs.append([])
        paragraphs[-1].append(line)
        runs_on = width >= full_width and not _SENTENCE_END.search(line)
    return paragraphs


def _join(lines: list[str], spacing: "_Spacing") -> str:
    rest = (after if spacing.is_inside_word(before, after) else f" {after}" for before, after in pairwise(lines))
    return " ".join((lines[0] + "".join(rest)).split())


class _Spacing:
    """How often the rest of a document puts a space between two syllables."""

    def __init__(self, text: str, wraps: list[tuple[str, str]]) -> None:
        self._joined = self._count(_JOINED.findall(text))
        self._spaced = self._count([left + right for left, right in _SPACED.findall(text)])
        ends = ((before.rstrip()[-1], after) for before, after in wraps)
        guesses = [self._looks_joined(left, after) for left, after in ends if _JOINED.match(left + after[0])]
        self._wraps_anywhere = sum(guesses) > _WORD_WRAP_SHARE * len(guesses)

    @staticmethod
    def _count(pairs: list[str]) -> Counter[str]:
        return Counter(key for pair in pairs for key in (pair, f"{pair[0]}*", f"*{pair[1]}"))

    def is_inside_word(self, before: str, after: str) -> bool:
        left = before[-1]
        return self._wraps_anywhere and bool(_JOINED.match(left + after[0])) and self._looks_joined(left, after)

    def _looks_joined(self, left: str, after: str) -> bool:
        right = after[0]
        if self._joined[left + right] != self._spaced[left + right]:
            return self._joined[left + right] > self._spaced[left + right]
        if right in _NEVER_FIRST or after.startswith("다."):
            return True
        return self._odds(f"{left}*", 0.2 if left in _WORD_ENDINGS else 2) * self._odds(f"*{right}", 1) > 1

    def _odds(self, key: str, prior: float) -> float:
        return (self._joined[key] + 3 * prior) / (self._spaced[key] + 3)
