"""The files inside a zip archive, unpacked one at a time."""

import shutil
import tempfile
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from textsim.errors import InputError
from textsim.io.discover import is_excluded, is_hidden
from textsim.io.formats import COMPRESSION_SUFFIXES, Format, find_format
from textsim.io.streams import check_expansion, check_zip, detect_encoding
from textsim.io.tables.columns import Notify

_ENCRYPTED, _UTF8_NAME = 1, 1 << 11  # flags of a member


def unpacked_members(
    path: Path, name: str, exclude: Sequence[str], notify: Notify
) -> Iterator[tuple[str, Path, Format]]:
    """Give each readable file's name in the archive, a copy that lasts until the next is asked for, and its format.

    `name` is the archive's own, with which a pattern of `exclude` may start.

    Raises:
        InputError: If the archive has a password, or expands as a decompression bomb does.
    """
    expanded, skipped = check_zip(path), []
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for number, (inner, member) in enumerate(sorted(_by_name(archive.infolist()).items())):
            parts = inner.split("/")
            ancestry = ("/".join([name, *parts[:depth]]) for depth in range(1, len(parts) + 1))
            if any(map(is_hidden, parts)) or any(is_excluded(each, exclude) for each in ancestry):
                continue
            format = find_format(inner)
            if format is None or format.is_archive or inner.lower().endswith(COMPRESSION_SUFFIXES):
                skipped.append(inner)
                continue
            if member.flag_bits & _ENCRYPTED:
                raise InputError("the archive has a password. Unpack it first.")
            copy = Path(folder, f"{number}.{format.name}")  # never the member's name, which may lead anywhere
            with archive.open(member) as packed, copy.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
            if not format.is_text and zipfile.is_zipfile(copy):  # office files are archives too, and share the limit
                expanded += check_zip(copy)
                check_expansion(expanded, path.stat().st_size)
            yield inner, copy, format
            with suppress(PermissionError):  # on Windows, a reader that failed may still have it open
                copy.unlink()
    if skipped:
        notify(f"{len(skipped)} file(s) of unsupported type skipped (first: {skipped[0]}).")


def _by_name(members: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    """Korean Windows writes names in CP949 and macOS in UTF-8, and neither says so."""
    unmarked = {each: each.orig_filename.encode("cp437") for each in members if not each.flag_bits & _UTF8_NAME}
    try:
        encoding = detect_encoding(b"\n".join(unmarked.values()))
    except InputError:
        encoding = "cp437"  # the format's own default
    named = {}
    for member in members:
        name = unmarked[member].decode(encoding) if member in unmarked else member.orig_filename
        parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
        if parts[-1]:  # not a folder
            named["/".join(part for part in parts if part not in ("", ".", ".."))] = member
    return named
