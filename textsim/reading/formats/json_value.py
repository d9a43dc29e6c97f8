"""JSON: an array of documents, alone or inside an object, or one document."""

import json
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

from textsim.errors import InputError
from textsim.reading.cells import plain
from textsim.reading.columns import column_key, text_keys
from textsim.reading.decoding import read_lines
from textsim.reading.exports import open_text_output
from textsim.reading.options import ReadOptions
from textsim.reading.records import DECODER, SURROGATE_ESCAPE, as_row
from textsim.reading.tables import Table, table_of


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    text = "".join(read_lines(path, options.encoding))
    if not text.strip():
        return []
    try:
        value = DECODER.decode(text)
    except json.JSONDecodeError as error:
        fix = "If it has an object on each line, pass --format jsonl." if error.msg == "Extra data" else "Correct it."
        raise InputError(f"it is not JSON ({error}). {fix}") from error
    key, items = _find_items(plain(value) if SURROGATE_ESCAPE.search(text) else value, options)
    rows = ((location, as_row(item, location)) for location, item in _located(items))
    return [table_of(rows, notices=[f"the documents are taken from {key}."] if key else [])]


def copy_rows(path: Path, output: Path, dropped: Set[str], options: ReadOptions) -> None:
    text = "".join(read_lines(path, options.encoding))
    value = json.loads(text.strip() or "[]", strict=False)
    key, items = _find_items(value, options)
    kept = [item for location, item in _located(items) if location not in dropped]
    if key:
        items[:] = kept
    elif len(kept) < len(items):
        value = kept
    with open_text_output(output) as file:
        json.dump(value, file, ensure_ascii=False, indent=2)
        file.write("\n")


def _located(items: list[Any]) -> Iterator[tuple[str, Any]]:
    return ((f"item {number}", item) for number, item in enumerate(items, 1))


def _find_items(value: Any, options: ReadOptions) -> tuple[str, list[Any]]:
    """The array of documents, with its key if it is inside an object."""
    if not isinstance(value, dict):
        return "", value if isinstance(value, list) else [value]
    keys = text_keys(options)
    arrays = dict(_arrays_in(value, ""))
    named = [item for key, item in value.items() if column_key(key) in keys and not isinstance(item, dict | list)]
    # A web service sends its documents beside a "message" such as "OK".
    holding_text = {key: items for key, items in arrays.items() if _has_key(items[0], keys)}
    if named and not (holding_text and all(len(str(item)) < 20 for item in named)):
        return "", [value]
    arrays = holding_text or {key: items for key, items in arrays.items() if isinstance(items[0], dict)} or arrays
    if len(arrays) == 1:
        return arrays.popitem()
    if arrays or (value and all(isinstance(item, dict) for item in value.values())):
        raise InputError(
            f"it is unclear which of {', '.join(list(arrays or value)[:10])} holds the documents. "
            'Save them as one array of objects (in pandas, orient="records").'
        )
    return "", [value]


def _has_key(item: Any, keys: Set[str]) -> bool:
    return isinstance(item, dict) and any(column_key(key) in keys for key in item)


def _arrays_in(value: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key, item in value.items():
        if isinstance(item, dict):
            yield from _arrays_in(item, f"{prefix}{key}.")
        elif isinstance(item, list) and item and isinstance(item[0], dict | str):
            yield prefix + key, item
