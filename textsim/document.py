"""The unit that textsim reads, stores and finds."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from textsim.errors import DamagedIndexError

# A stored document as a hit needs it: its id, text, metadata as JSON, file and location.
Entry = tuple[str, str, str | None, str | None, str | None]

_scan = json.JSONDecoder().scan_once  # type: ignore[attr-defined]  # on a short text, json.loads takes thrice as long


class Source(NamedTuple):
    """The file that a document was read from."""

    path: str  # absolute, so that one file has one name
    fingerprint: str  # changes whenever the file's bytes do


@dataclass(slots=True)
class Document:
    """A text with its id and metadata. `location` is its place within `source`, such as "row 12"."""

    id: str
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)
    source: Source | None = None
    location: str | None = None
    whole_row: bool = False  # the text is all of a row's text cells, so only an identical row is a copy of it


def altered_error(id: Any, repairable: bool) -> DamagedIndexError:
    return DamagedIndexError(f"the document {id!r:.80} was altered outside textsim", repairable=repairable)


def stored_metadata(id: str, stored: str | None) -> dict[str, Any]:
    if not stored:
        return {}
    try:
        values, end = _scan(text := stored.strip(" \t\r\n"), 0)
        if type(values) is dict and end == len(text):
            return values
    except (ValueError, TypeError, AttributeError, StopIteration):
        pass
    raise altered_error(id, repairable=False)


def field_text(value: object) -> str:
    """A value of the metadata as the text of a weighted field."""
    if isinstance(value, list):
        return "\n".join(map(field_text, value))
    return "" if value is None else str(value)
