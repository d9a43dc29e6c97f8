"""Compressed files, and the limit on how far they may expand."""

import gzip
import io
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from textsim.errors import InputError

# Korean text shrinks 3 to 15 times, and a run of one byte 1,000 times or more.
MAX_RATIO = 500
FREE_BYTES = 256 << 20


def check_expansion(expanded: int, packed: int) -> None:
    if expanded > max(FREE_BYTES, MAX_RATIO * packed):
        raise InputError(
            f"it expands to over {FREE_BYTES >> 20} MiB and {MAX_RATIO} times its size, as a decompression bomb does. "
            "If you trust it, unpack it or save it as plain text first."
        )


def check_zip(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    check_expansion(sum(member.file_size for member in members), path.stat().st_size)
    for member in members:
        check_expansion(member.file_size, member.compress_size)


class _Expanding(io.RawIOBase):
    """The bytes of a gz or xz file, up to the limit."""

    def __init__(self, packed: BinaryIO, is_gzip: bool) -> None:
        packed.seek(0)
        self._packed = packed
        self._stream = gzip.GzipFile(fileobj=packed) if is_gzip else lzma.LZMAFile(packed)  # noqa: SIM115

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        check_expansion(self._stream.tell(), self._packed.tell())
        return count


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, unpacking it if it is gz or xz. Its first bytes tell, as standard input has no suffix."""
    with path.open("rb") as file:
        magic = file.peek(6)
        is_gzip = magic.startswith(b"\x1f\x8b")
        if not is_gzip and not magic.startswith(b"\xfd7zXZ\0"):
            yield file
            return
        # A look ahead refuses a bomb before millions of its lines have been indexed.
        ahead = _Expanding(file, is_gzip)
        while ahead.read(1 << 20) and file.tell() <= FREE_BYTES // MAX_RATIO:
            pass
        yield io.BufferedReader(_Expanding(file, is_gzip), 1 << 18)
