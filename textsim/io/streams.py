"""Open files as bytes or text, with decompression and encodings, and prepare values for writing."""

import codecs
import gzip
import io
import json
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO

from textsim.errors import InputError
from textsim.io.tables.table import plain

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


# Korean text shrinks 3 to 15 times, and a run of one byte 1,000 times or more.
MAX_RATIO = 500
FREE_BYTES = 256 << 20
_BLOCK = 1 << 16
# A space or control byte that ends a pair of bytes also ends a character, in each of the three encodings.
_TO_CHARACTER_END = re.compile(rb"(?:..)*?.[\x00-\x20]", re.DOTALL)
_FIX = "Name its encoding with --encoding (such as cp1252, shift_jis or utf-16-le), or save it as UTF-8."
_OPENERS: dict[str, Callable[..., TextIO]] = {".gz": gzip.open, ".xz": lzma.open}
_STRING_OR_BREAK = re.compile(r'("(?:[^"\\]++|\\.)*+")|[\t\r\n]\s*', re.DOTALL)
_CONTROL_ESCAPES = {code: f"\\u{code:04x}" for code in range(32)}


def check_expansion(expanded: int, packed: int) -> None:
    """Raise InputError if data expands as much as a decompression bomb does."""
    if expanded > max(FREE_BYTES, MAX_RATIO * packed):
        raise InputError(
            f"it expands to over {FREE_BYTES >> 20} MiB and {MAX_RATIO} times its size, as a decompression bomb does. "
            "If you trust it, unpack it or save it as plain text first."
        )


def check_zip(path: Path) -> int:
    """Apply `check_expansion` to a zip archive, and to each of its members. Returns their size when unpacked."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    expanded = sum(member.file_size for member in members)
    check_expansion(expanded, path.stat().st_size)
    for member in members:
        check_expansion(member.file_size, member.compress_size)
    return expanded


class _Decompressor(io.RawIOBase):
    """The bytes of a gz or xz file. Reading fails once they exceed the limit of `check_expansion`."""

    def __init__(self, packed: BinaryIO, is_gzip: bool) -> None:
        packed.seek(0)
        self._packed = packed
        self._stream = gzip.GzipFile(fileobj=packed) if is_gzip else lzma.LZMAFile(packed)  # noqa: SIM115

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        count = self._stream.readinto(buffer)
        check_expansion(self._stream.tell(), self._packed.tell())
        return count


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, and decompress it if it is gz or xz. That is told by its first bytes, as a stream has no suffix."""
    with path.open("rb") as file:
        magic = file.peek(6)
        is_gzip = magic.startswith(b"\x1f\x8b")
        if not is_gzip and not magic.startswith(b"\xfd7zXZ\0"):
            yield file
            return
        # Decompress the start once ahead, to refuse a bomb before millions of its lines have been indexed.
        ahead = _Decompressor(file, is_gzip)
        while ahead.read(1 << 20) and file.tell() <= FREE_BYTES // MAX_RATIO:
            pass
        yield io.BufferedReader(_Decompressor(file, is_gzip), 1 << 18)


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
    """Choose among UTF-8, CP949 and UTF-16. Raises InputError if the sample is valid in none."""
    from charset_normalizer import from_bytes

    # Scoring how messy a text looks takes 좋아~~~ in UTF-8 for CP949. With no chunk to score, validity alone decides.
    match = from_bytes(
        sample, steps=1, chunk_size=0, cp_isolation=["utf_8", "cp949", "utf_16"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"it is not text in UTF-8, CP949, or UTF-16 with a byte-order mark. {_FIX}")
    return match.encoding


def _sample(path: Path) -> bytes:
    """A sample for `detect_encoding`: whole characters from the first block that is not all ASCII."""
    with open_bytes(path) as stream:
        sample = stream.read(_BLOCK)
        while sample and sample.isascii():
            sample = stream.read(_BLOCK)
        while block := stream.read(max(_BLOCK, len(sample))):
            if end := _TO_CHARACTER_END.match(block):
                return sample + end.group()
            sample += block
        return sample


def open_text_output(path: Path, encoding: str = "utf-8") -> TextIO:
    """Open a file for writing, compressed if its suffix says so. A lone surrogate is written as an escape."""
    opener: Callable[..., TextIO] = _OPENERS.get(path.suffix.lower(), open)
    return opener(path, "wt", encoding=encoding, errors="backslashreplace", newline="")


def flat(value: object) -> object:
    """Convert a value for one cell of a spreadsheet. A list or a mapping becomes JSON."""
    value = plain(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def one_line(json_text: str) -> str:
    """Remove the line breaks from JSON text. It is not parsed, which would round its numbers."""
    if json_text.isprintable():
        return json_text
    return _STRING_OR_BREAK.sub(lambda match: (match[1] or "").translate(_CONTROL_ESCAPES), json_text)
