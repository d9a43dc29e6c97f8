"""JSON: an array of documents, alone or inside an object, or one document."""

import json
import re
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import TypeVar

from textsim.errors import InputError
from textsim.io.options import ReadOptions
from textsim.io.streams import one_line, open_text_output, read_lines
from textsim.io.tables.columns import column_key, text_keys
from textsim.io.tables.table import DECODER, SURROGATE_ESCAPE, Edits, Table, as_row, plain, table_of

Item = TypeVar("Item")

_VALUE_START = re.compile(r"[^\s,:]")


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


def copy_rows(path: Path, output: Path, dropped: Set[str], edits: Edits, options: ReadOptions) -> None:
    """Cut the items out of the text, so that numbers, escapes and layout stay as they were written."""
    text = "".join(read_lines(path, options.encoding, newline=""))
    spans = _item_spans(text, options) if dropped or edits else []
    if dropped and spans == [(_next_value(text, 0), len(text.rstrip()))]:  # the file is its one document
        text, spans = "[]\n", []
    with open_text_output(output) as file:
        file.write(text[: spans[0][0]] if spans else text)
        gap = ""
        for number, (location, (start, end)) in enumerate(_located(spans), 1):
            if location not in dropped:
                file.write(gap + edited_item(text[start:end], edits.get(location, {})))
                gap = text[end : spans[number][0]] if number < len(spans) else ""
        file.write(text[spans[-1][1] :] if spans else "")


def edited_item(item: str, cells: Mapping[str, str]) -> str:
    """The text of an object or a string, with new values for some keys. All else stays as it was written."""
    if not cells:
        return item
    opening = _next_value(item, 0)
    if item[opening] == "{":
        spans = _value_spans(item, opening)
        places = {plain(DECODER.raw_decode(item, key[0])[0]): value for key, value in zip(spans, spans, strict=True)}
    else:
        places = {"text": (opening, len(item.rstrip()))}
    for column in sorted(cells, key=places.__getitem__, reverse=True):
        start, end = places[column]
        item = item[:start] + json.dumps(cells[column], ensure_ascii=False) + item[end:]
    return item


def whole_rows(path: Path, wanted: Set[str], options: ReadOptions) -> Iterator[tuple[str, str]]:
    text = "".join(read_lines(path, options.encoding, newline=""))
    for location, (start, end) in _located(_item_spans(text, options)):
        if location in wanted:
            yield location, one_line(text[start:end])


def _item_spans(text: str, options: ReadOptions) -> list[tuple[int, int]]:
    """Where each item of the array of documents starts and ends."""
    start = _next_value(text, 0)
    if text[start] != "[":
        value = DECODER.decode(text)
        key, items = _find_items(value, options)
        if items[0] is value:
            return [(start, len(text.rstrip()))]
        start = dict(_array_starts(text, start, ""))[key]
    return list(_value_spans(text, start))


def _array_starts(text: str, opening: int, prefix: str) -> Iterator[tuple[str, int]]:
    """The key and the place of each array in the object that opens here, named as by `_arrays_in`."""
    spans = _value_spans(text, opening)
    for (name_start, _), (start, _) in zip(spans, spans, strict=True):
        key = prefix + DECODER.raw_decode(text, name_start)[0]
        if text[start] == "{":
            yield from _array_starts(text, start, f"{key}.")
        elif text[start] == "[":
            yield key, start


def _value_spans(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """The spans of the items of the array that opens here. For an object, those of its keys and values in turn."""
    start = _next_value(text, opening + 1)
    while text[start] not in "]}":
        end = DECODER.raw_decode(text, start)[1]
        yield start, end
        start = _next_value(text, end)


def _next_value(text: str, position: int) -> int:
    match = _VALUE_START.search(text, position)
    return match.start() if match else len(text)


def _located(items: list[Item]) -> Iterator[tuple[str, Item]]:
    return ((f"item {number}", item) for number, item in enumerate(items, 1))


def _find_items(value: object, options: ReadOptions) -> tuple[str, list[object]]:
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


def _has_key(item: object, keys: Set[str]) -> bool:
    return isinstance(item, dict) and any(column_key(key) in keys for key in item)


def _arrays_in(value: dict[str, object], prefix: str) -> Iterator[tuple[str, list[object]]]:
    for key, item in value.items():
        if isinstance(item, dict):
            yield from _arrays_in(item, f"{prefix}{key}.")
        elif isinstance(item, list) and item and isinstance(item[0], dict | str):
            yield prefix + key, item
