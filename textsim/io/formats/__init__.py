"""The file types. Each has a module here, which is imported on first use.

A module for tables has these functions, where `dropped` and `wanted` are sets of locations such as "row 5":

    read_tables(path, options)                         the tables in a file
    copy_rows(path, output, dropped, edits, options)   copy a file without some rows, and with new texts in some cells
    whole_rows(path, wanted, options)                  every cell of some rows
    write_new(output, columns, rows)                   write a new file, in the formats that can be exported

A module for prose has `read_passages(path, options)`. Errors do not name the file: the caller adds that.
"""

import importlib
import os
from types import ModuleType
from typing import NamedTuple

from textsim.errors import InputError
from textsim.validation import PathName

COMPRESSION_SUFFIXES = (".gz", ".xz")


class Format(NamedTuple):
    name: str
    module: str
    is_table: bool = False
    is_text: bool = True  # only text may be compressed: the libraries for the rest need to seek
    extra: str | None = None

    @property
    def is_archive(self) -> bool:
        """Whether it holds files of the other formats, and so has no module."""
        return not self.module

    def load(self) -> ModuleType:
        """Import the format's module. Raises InputError if its extra is not installed."""
        try:
            return importlib.import_module(f"{__name__}.{self.module}")
        except ImportError as error:
            raise InputError(
                f"{self.name} files need the {self.extra} extra ({error}). "
                f'In your clone of textsim, run: pip install ".[{self.extra}]"'
            ) from error


FORMATS = {
    format.name: format
    for format in (
        Format("txt", "text"),
        Format("md", "markdown"),
        Format("csv", "csv", is_table=True),
        Format("tsv", "csv", is_table=True),
        Format("jsonl", "jsonl", is_table=True),
        Format("json", "json", is_table=True),
        Format("xlsx", "excel", is_table=True, is_text=False, extra="excel"),
        Format("xlsm", "excel", is_table=True, is_text=False, extra="excel"),
        Format("xls", "excel", is_table=True, is_text=False, extra="excel"),
        Format("parquet", "parquet", is_table=True, is_text=False, extra="parquet"),
        Format("pdf", "pdf", is_text=False, extra="pdf"),
        Format("docx", "docx", is_text=False, extra="docx"),
        Format("pptx", "pptx", is_text=False, extra="pptx"),
        Format("html", "html", extra="html"),
        Format("hwp", "hwp", is_text=False, extra="hwp"),
        Format("hwpx", "hwp", is_text=False, extra="hwp"),
        Format("srt", "subtitles"),
        Format("smi", "subtitles"),
        Format("zip", "", is_text=False),
    )
}
_ALIASES = {"text": "txt", "markdown": "md", "ndjson": "jsonl", "htm": "html", "sami": "smi"}


def _format_by_suffix(name: str) -> Format | None:
    name = name.lower()
    compressed = name.endswith(COMPRESSION_SUFFIXES)
    _, dot, suffix = (name.rpartition(".")[0] if compressed else name).rpartition(".")
    format = FORMATS.get(_ALIASES.get(suffix, suffix)) if dot else None
    return format if format and (format.is_text or not compressed) else None


def format_named(name: str) -> Format:
    """The format with a name such as "csv". Raises InputError if there is none."""
    if format := _format_by_suffix(f".{name}"):
        return format
    raise InputError(f"Unknown format {name!r}. Use one of: {', '.join(FORMATS)}.")


def find_format(path: PathName, override: str | None = None) -> Format | None:
    """The format named by `override`, or else by the file's suffix. None if the suffix is unknown."""
    return format_named(override) if override else _format_by_suffix(os.path.basename(path))


def format_of(path: PathName, override: str | None = None) -> Format:
    """Like `find_format`, but raises InputError if the suffix is unknown."""
    if format := find_format(path, override):
        return format
    raise InputError(f"its name shows no type that textsim reads. Pass --format with one of: {', '.join(FORMATS)}.")


def is_table(path: PathName, format: str | None = None) -> bool:
    """Whether the file's documents are rows."""
    found = find_format(path, format)
    return found is not None and found.is_table
