"""The file types, each with a module that is imported on first use.

A table module has `read_tables(path, options)`, `copy_rows(path, output, dropped, options)` and
`whole_rows(path, wanted, options)`, where `dropped` and `wanted` hold locations. Those for exports add
`write_new(output, columns, rows)`.
A prose module has `read_passages(path, options)`. Their errors leave the file's name to the caller.
"""

import importlib
import os
from types import ModuleType
from typing import NamedTuple

from textsim.errors import InputError
from textsim.validation import PathName

_COMPRESSION_SUFFIXES = (".gz", ".xz")


class Format(NamedTuple):
    name: str
    module: str
    is_table: bool = False
    is_text: bool = True  # only text may be compressed: the libraries for the rest need to seek
    extra: str | None = None

    def load(self) -> ModuleType:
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
        Format("md", "text"),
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
        Format("html", "html", extra="html"),
        Format("hwp", "hwp", is_text=False, extra="hwp"),
        Format("hwpx", "hwp", is_text=False, extra="hwp"),
    )
}
_ALIASES = {"text": "txt", "markdown": "md", "ndjson": "jsonl", "htm": "html"}


def _format_ending(name: str) -> Format | None:
    name = name.lower()
    compressed = name.endswith(_COMPRESSION_SUFFIXES)
    _, dot, suffix = (name.rpartition(".")[0] if compressed else name).rpartition(".")
    format = FORMATS.get(_ALIASES.get(suffix, suffix)) if dot else None
    return format if format and (format.is_text or not compressed) else None


def format_named(name: str) -> Format:
    if format := _format_ending(f".{name}"):
        return format
    raise InputError(f"Unknown format {name!r}. Use one of: {', '.join(FORMATS)}.")


def find_format(path: PathName, override: str | None = None) -> Format | None:
    return format_named(override) if override else _format_ending(os.path.basename(path))


def format_of(path: PathName, override: str | None = None) -> Format:
    if format := find_format(path, override):
        return format
    raise InputError(f"its name shows no type that textsim reads. Pass --format with one of: {', '.join(FORMATS)}.")


def is_table(path: PathName, format: str | None = None) -> bool:
    """Whether the file's documents are rows."""
    found = find_format(path, format)
    return found is not None and found.is_table
