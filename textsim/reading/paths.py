"""What a file is called in ids and messages, and how an index knows it again."""

import os
import re
import stat
import unicodedata
from pathlib import Path, PurePath

import xxhash

from textsim.document import Source
from textsim.reading.failures import failures_named
from textsim.reading.options import ReadOptions

PathName = str | os.PathLike[str]
STANDARD_INPUT = Path("-")


def _storable(path: str) -> str:
    # Names unpacked from a Windows archive are often CP949 bytes, which Python holds as lone surrogates.
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def given_name(path: PathName) -> str:
    """The path as given, spelled the same on every system."""
    return unicodedata.normalize("NFC", _storable(PurePath(path).as_posix()))


def is_stream(path: Path) -> bool:
    """Whether the path can be read only once, as standard input and a shell's <(...) can."""
    return path == STANDARD_INPUT or (os.path.exists(path) and path.is_fifo())


def source_path(path: PathName) -> str:
    """The `Source.path` of a file, or the start of those beneath a folder, without reading anything."""
    return _storable(os.path.realpath(path))


def is_gone(stored_path: str) -> bool:
    """Whether a `Source.path` is certainly no file now. One in a folder that cannot be read may well be there."""
    spelled = os.fsencode(stored_path)
    for path in {spelled, re.sub(rb"\\x([89a-f][0-9a-f])", lambda match: bytes([int(match[1], 16)]), spelled)}:
        try:
            if not stat.S_ISDIR(os.stat(path).st_mode):
                return False
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            return False
    return True


def source_of(path: PathName, options: ReadOptions | None = None) -> Source:
    """Identify a file by its real path and a fingerprint of its bytes and of the options it is read with."""
    options = options or ReadOptions()
    digest = xxhash.xxh3_128(ascii(vars(options) | {"text_column": options.text_columns}).encode())
    with failures_named(given_name(path)), open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 18):
            digest.update(block)
    return Source(source_path(path), digest.hexdigest())
