"""How files are named in ids and messages, and how an index recognises a file again."""

import dataclasses
import os
import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import NamedTuple

import xxhash

from textsim.document import Source
from textsim.errors import InputError
from textsim.io.options import ReadOptions
from textsim.validation import PathName

STANDARD_INPUT = "-"


class File(NamedTuple):
    """A file to read. Its paths are plain strings, since making a Path takes as long as reading a small file."""

    name: str  # as `given_name` spells it
    path: str
    source_path: str | None  # None for a stream, such as standard input or a shell's <(...)
    exclude: tuple[str, ...] = ()  # for an archive, the patterns that its members are left out by


def options_for(file: File, options: ReadOptions) -> ReadOptions:
    """The options with the file's own `exclude`, so that an archive is read again when that changes."""
    return options if file.exclude == options.exclude else dataclasses.replace(options, exclude=file.exclude)


def storable(path: str) -> str:
    """A path as valid UTF-8 text. Other bytes become escapes."""
    # Names unpacked from a Windows archive are often CP949 bytes, which Python holds as lone surrogates.
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def given_name(path: PathName) -> str:
    """The path as given, spelled the same on every system."""
    return unicodedata.normalize("NFC", storable(PurePath(path).as_posix()))


def source_path(path: PathName) -> str:
    """The `Source.path` of a file, without reading anything."""
    return storable(os.path.realpath(path))


def source_folders(paths: Iterable[PathName]) -> tuple[str, ...]:
    """For each folder among the paths, how the `Source.path` of a file beneath it starts."""
    return tuple(os.path.join(source_path(path), "") for path in paths if os.path.isdir(path))


def folder_identity(path: PathName) -> str:
    """A folder's device and inode, which stay the same when it is moved. "" if they do not identify it."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    # The top folders of two drives may well have the same numbers.
    return f"{status.st_dev}:{status.st_ino}" if status.st_ino and not os.path.ismount(path) else ""


def spelling_key(path: str) -> str:
    """A path without case and Unicode composition, which the file systems of Windows and macOS may ignore."""
    return unicodedata.normalize("NFD", path).casefold()


def is_same_file(first: str, second: str) -> bool:
    try:
        return os.path.samefile(first, second)
    except OSError:
        return False


def file_at(path: PathName) -> File:
    path = os.fspath(path)
    is_stream = path == STANDARD_INPUT or (os.path.exists(path) and stat.S_ISFIFO(os.stat(path).st_mode))
    return File(given_name(path), path, None if is_stream else source_path(path))


def is_gone(stored_path: str) -> bool:
    """Whether the file at a `Source.path` certainly no longer exists. False if its folder cannot be read."""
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


def digest_of(path: PathName) -> str:
    """A hash of a file's bytes."""
    digest, descriptor = xxhash.xxh3_128(), os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        while block := os.read(descriptor, 1 << 16):
            digest.update(block)
    finally:
        os.close(descriptor)
    return digest.hexdigest()


def source_of(file: File, options: ReadOptions) -> Source | None:
    """A file's `Source`, or None for a stream. The fingerprint is its digest and any read options, after a space."""
    if file.source_path is None:
        return None
    return Source(file.source_path, f"{digest_of(file.path)} {options.record}".rstrip())


@contextmanager
def failures_named(name: str) -> Iterator[None]:
    """Turn any exception into an InputError that starts with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__
    except Exception as error:  # each format's library has its own exceptions for a damaged file
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{name}: {error.strerror}. Check the path, its permissions and the disk.") from error
        raise InputError(
            f"{name}: the file is damaged, or not of the type that its name says ({str(error) or repr(error)}). "
            "Save it again, or give its real type with --format."
        ) from error
