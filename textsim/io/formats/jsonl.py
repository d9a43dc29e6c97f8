"""JSON Lines: an object or a string on each line."""

import json
from collections.abc import Iterable, Iterator, Sequence, Set
from pathlib import Path

from textsim.errors import InputError
from textsim.io.formats.json import edited_item
from textsim.io.options import ReadOptions
from textsim.io.streams import one_line, open_text_output, read_lines
from textsim.io.tables.table import DECODER, SURROGATE_ESCAPE, Edits, Row, Table, as_row, plain, table_of


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    return [table_of(_read_rows(path, options))]


def copy_rows(path: Path, output: Path, dropped: Set[str], edits: Edits, options: ReadOptions) -> None:
    with open_text_output(output) as file:
        for number, line in enumerate(read_lines(path, options.encoding, newline=""), 1):
            location = f"line {number}"
            if location not in dropped:
                file.write(edited_item(line, edits[location]) if location in edits else line)


def whole_rows(path: Path, wanted: Set[str], options: ReadOptions) -> Iterator[tuple[str, str]]:
    lines = enumerate(read_lines(path, options.encoding), 1)
    return ((f"line {number}", one_line(line.strip())) for number, line in lines if f"line {number}" in wanted)


def write_new(output: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_objects(output, (dict(zip(columns, row, strict=True)) for row in rows))


def write_objects(output: Path, objects: Iterable[Row]) -> None:
    with open_text_output(output) as file:
        for each in objects:
            file.write(json.dumps(plain(each), ensure_ascii=False) + "\n")


def _read_rows(path: Path, options: ReadOptions) -> Iterator[tuple[str, Row]]:
    decode = DECODER.raw_decode  # twice as fast as json.loads on short lines
    for number, line in enumerate(read_lines(path, options.encoding), 1):
        line = line.strip()
        if not line:
            continue
        location = f"line {number}"
        try:
            value, end = decode(line)
            if end < len(line):
                raise json.JSONDecodeError("Extra data", line, end)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{location} is not JSON ({error.msg}: column {error.colno}). Put one complete object on each line, "
                "or pass --format json if the file is one JSON value."
            ) from error
        if "\\" in line and SURROGATE_ESCAPE.search(line):
            value = plain(value)
        yield location, value if type(value) is dict else as_row(value, location)
