"""A file's bytes as lines of text."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

from textsim.errors import InputError
from textsim.reading.compression import open_bytes

_BLOCK = 1 << 16
# A space or control byte that ends a pair of bytes also ends a character, in each of the three encodings.
_TO_CHARACTER_END = re.compile(rb"(?:..)*?.[\x00-\x20]", re.DOTALL)
_FIX = "Name its encoding with --encoding (such as cp1252, shift_jis or utf-16-le), or save it as UTF-8."


def read_lines(path: Path, encoding: str | None, newline: str | None = None) -> Iterator[str]:
    """Stream the lines of a text file, with their ends. `newline` is as for `open`."""
    is_detected = not encoding
    encoding = codecs.lookup(encoding).name if encoding else detect_encoding(_sample(path))
    if encoding == "euc_kr":
        encoding = "cp949"  # what Windows writes under that name, with 8,822 more syllables
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding, newline=newline) as text:
        try:
            first = text.readline().removeprefix("\ufeff")
            second = text.readline()  # in UTF-16, a line end has its own NUL
            if is_detected and "\0" in first + second[:1]:
                raise InputError(f"it has NUL bytes, so it is binary, or UTF-16 without a byte-order mark. {_FIX}")
            yield from (first, second) if second else (first,)
            yield from text
        except UnicodeDecodeError as error:
            before = error.object[max(0, error.start - 60) : error.start].decode(encoding, "ignore")
            raise InputError(f"the bytes after {before!r} are not {encoding}. {_FIX}") from error


def detect_encoding(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # Scoring how messy a text looks takes 좋아~~~ in UTF-8 for CP949. With no chunk to score, validity alone decides.
    match = from_bytes(
        sample, steps=1, chunk_size=0, cp_isolation=["utf_8", "cp949", "utf_16"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"it is not text in UTF-8, CP949, or UTF-16 with a byte-order mark. {_FIX}")
    return match.encoding


def _sample(path: Path) -> bytes:
    """Whole characters from the first part of the file that is not ASCII, which would fit any encoding."""
    with open_bytes(path) as stream:
        while (sample := stream.read(_BLOCK)) and sample.isascii():
            pass
        while block := stream.read(max(_BLOCK, len(sample))):
            if end := _TO_CHARACTER_END.match(block):
                return sample + end.group()
            sample += block
        return sample
