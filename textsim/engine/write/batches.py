"""Whatever callers pass to `add`, as checked batches of columns."""

import datetime
import enum
import json
import uuid
from collections.abc import Iterable, Iterator, Mapping
from operator import length_hint
from typing import Any, cast

import numpy as np
import orjson

from textsim.document import TITLE_WEIGHT, Document, stored_metadata, title_text, titles_in, weighted_text
from textsim.errors import InputError
from textsim.store.documents import DocumentBatch
from textsim.store.schema import State
from textsim.validation import LONGEST_ID, LONGEST_TEXT, check_collection, check_id, check_text, describe

BATCH_CHARACTERS = 4_000_000
_ROW_WEIGHT = 4  # so that a stream of empty documents still ends a batch
_ONLY_PLAIN_TYPES = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_SUBCLASS


def _plain(value: Any) -> Any:
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, np.datetime64):  # its `tolist` may give nanoseconds
        return None if np.isnat(value) else str(value)
    if isinstance(value, uuid.UUID | enum.Enum):  # as orjson writes them
        return value.value if isinstance(value, enum.Enum) else str(value)
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    raise TypeError(f"a value of type {type(value).__name__} has no JSON form")


def _metadata_json(document: Document) -> str:
    """JSON has no NaN, which tables use for an empty cell, so it becomes null."""
    try:
        if not isinstance(document.metadata, dict):
            raise TypeError("it is not a dict")
        try:
            text = orjson.dumps(document.metadata, _plain, _ONLY_PLAIN_TYPES).decode()
        except TypeError:  # it refuses half an emoji, a huge integer, and a key that is no string
            plain = json.loads(json.dumps(document.metadata, default=_plain), parse_constant=lambda _: None)
            text = json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"The metadata of {document.id or 'a document'!r} cannot be stored: {error}.") from None
    return text if len(text) <= LONGEST_TEXT else check_text(text, "A document's metadata")


def as_document(item: Any, row: int) -> Document:
    """An empty id asks for the next number."""
    if isinstance(item, Document):
        if (
            type(item.id) is str
            and type(item.text) is str
            and len(item.text) <= LONGEST_TEXT
            and "\0" not in item.id
            and len(item.id) <= LONGEST_ID
        ):
            return item
        id, text = check_id(item.id, f"The id in row {row}"), check_text(item.text, f"The text in row {row}")
        return Document(id, text, item.metadata, item.source, item.location, item.whole_row)
    if isinstance(item, str):
        return Document("", check_text(item, f"Row {row}"))
    if not isinstance(item, Mapping):
        raise InputError(f"Row {row} is {describe(item)}, where a string, a Document or a mapping belongs.")
    metadata = dict(item)
    if "text" not in metadata:
        raise InputError(f"Row {row} has no 'text'. Its keys are {', '.join(map(repr, metadata)) or 'none'}.")
    id, text = metadata.pop("id", ""), metadata.pop("text")
    if isinstance(metadata.get("metadata"), Mapping):
        metadata |= metadata.pop("metadata")
    return as_document(Document(id, text, metadata), row)


def check_documents(items: Any) -> Iterable[Any]:
    """The items of a collection, or the rows of a data frame."""
    from textsim.io.frames import frame_documents, is_frame

    if isinstance(items, Document | Mapping):
        raise InputError("That is one document, where a list belongs. Put it in brackets: [document].")
    if is_frame(items):
        return frame_documents(items)
    check_collection(items, "The input")
    return cast(Iterable[Any], items)


def rows_of(items: list[Any]) -> DocumentBatch:
    """Checked strings and Documents, by column."""
    count = len(items)
    if set(map(type, items)) == {str}:
        return DocumentBatch([""] * count, items, [None] * count, [None] * count, [None] * count, [False] * count)
    documents = [Document("", item) if type(item) is str else item for item in items]
    return DocumentBatch(
        [document.id for document in documents],
        [document.text for document in documents],
        [_metadata_json(document) if document.metadata else None for document in documents],
        [document.source for document in documents],
        [document.location for document in documents],
        [document.whole_row for document in documents],
    )


def notice_titles(rows: DocumentBatch, state: State) -> None:
    """Put the title among the fields of an index that waits for one, if any of these documents has one to search."""
    if not state.finds_titles or state.fields:
        return
    # Most metadata without titles need not be parsed.
    written = "".join(filter(None, set(rows.metadata))).encode("utf-8", "surrogatepass").lower()
    if b'"title"' in written or '"제목"'.encode() in written:
        for id, text, stored in zip(rows.ids, rows.texts, rows.metadata, strict=True):
            metadata = stored_metadata(id, stored)
            if title_text(text, metadata):
                state.fields = {next(iter(titles_in(metadata))): TITLE_WEIGHT}
                return


def field_texts(rows: DocumentBatch, state: State) -> list[list[str]]:
    """The texts, and then those of each field. These come from the stored form, so that a rebuild sees the same."""
    columns: dict[str, list[str]] = {name: [] for name in state.fields}
    if columns:
        for text, metadata in zip(rows.texts, map(stored_metadata, rows.ids, rows.metadata), strict=True):
            for name, column in columns.items():
                column.append(weighted_text(text, metadata, name, state.finds_titles))
    return [rows.texts, *columns.values()]


def batched(items: Iterable[Any], share: float = 1) -> Iterator[list[Any]]:
    """Checked strings and Documents, in lists that hold a share of a batch."""
    batch: list[Any] = []
    size, most = 0, BATCH_CHARACTERS * share
    for row, item in enumerate(items):
        if type(item) is str and len(item) <= LONGEST_TEXT:
            size += len(item) + _ROW_WEIGHT
        else:
            item = as_document(item, row)
            extras = sum(map(length_hint, item.metadata.values())) if type(item.metadata) is dict else 0
            size += len(item.text) + (len(item.id) + extras) // 8 + _ROW_WEIGHT
        batch.append(item)
        if size >= most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def row_parts(items: Iterable[Any]) -> Iterator[DocumentBatch]:
    """Small, so that each document is taken apart and freed while it is still in the processor's cache."""
    return map(rows_of, batched(items, share=0.01))


def whole_batches(parts: Iterable[DocumentBatch], share: float = 1) -> Iterator[DocumentBatch]:
    """Join parts until they make a batch, or a share of one, which becomes one segment."""
    batch, size = DocumentBatch(), 0
    for part in parts:
        for name, column in vars(part).items():
            getattr(batch, name).extend(column)
        extras = sum(map(len, part.ids)) + sum(map(len, filter(None, part.metadata)))
        size += sum(map(len, part.texts)) + extras // 8 + _ROW_WEIGHT * len(part.ids)
        if size >= BATCH_CHARACTERS * share:
            yield batch
            batch, size = DocumentBatch(), 0
    if size:
        yield batch
