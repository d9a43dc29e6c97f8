"""The unit that textsim reads, stores and finds."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from textsim.errors import DamagedIndexError

# A stored document as a hit needs it: its id, text, metadata as JSON, file and location.
Entry = tuple[str, str, str | None, str | None, str | None]

TITLE_NAMES = frozenset({"제목", *map("".join, product(*zip("title", "TITLE", strict=True)))})  # in any letter case
TITLE_WEIGHT = 2.0

_scan = json.JSONDecoder().scan_once  # type: ignore[attr-defined]  # on a short text, json.loads takes thrice as long


class Source(NamedTuple):
    """The file that a document was read from.

    Attributes:
        path: The absolute path, with links resolved.
        fingerprint: A digest that changes whenever the file's bytes do.
    """

    path: str
    fingerprint: str


@dataclass(slots=True)
class Document:
    """A text with its id and metadata.

    Args:
        id: The document's name, which is unique within an index.
        text: What is analysed and searched.
        metadata: JSON values by field, for filters, facets and weighted fields.
        source: The file that it was read from, if any.
        location: Its place within that file, such as "row 12".
        whole_row: Whether the text joins all the text cells of a table's row. Only an identical row is then a copy.

    Example:
        >>> Document("faq-1", "배송은 이틀 걸립니다", {"분류": "배송"}).metadata
        {'분류': '배송'}
    """

    id: str
    text: str
    metadata: dict[str, Any] = field(default_factory=dict)
    source: Source | None = None
    location: str | None = None
    whole_row: bool = False


Documents = Iterable[str | Document | Mapping[str, object]]  # or a data frame


def altered_error(id: object, repairable: bool) -> DamagedIndexError:
    """The error for a stored document that is not as textsim wrote it."""
    return DamagedIndexError(f"the document {id!r:.80} was altered outside textsim", repairable=repairable)


def stored_metadata(id: str, stored: str | None) -> dict[str, Any]:
    """Parse a stored document's metadata. Raises DamagedIndexError unless it is a JSON object."""
    if not stored:
        return {}
    try:
        text = stored.strip(" \t\r\n")
        values, end = _scan(text, 0)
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


def titles_in(metadata: Mapping[str, object]) -> dict[str, str]:
    """A document's titles, by the name of their field. Most documents have one or none."""
    titles = {}
    for name, value in metadata.items():
        if name in TITLE_NAMES and not isinstance(value, dict | bool):
            title = field_text(value)
            if title.strip():
                titles[name] = title
    return titles


def first_title(metadata: Mapping[str, object]) -> str | None:
    """The title to show for a document."""
    return next(iter(titles_in(metadata).values()), None)


def title_text(text: str, metadata: Mapping[str, object]) -> str:
    """What is searched as a document's title. One that is a line of the text, as a joined column is, counts there."""
    searched: list[str] = []
    for title in titles_in(metadata).values():
        if title not in searched and not (title in text and f"\n{title}\n" in f"\n{text}\n"):
            searched.append(title)
    return "\n".join(searched)


def weighted_text(text: str, metadata: Mapping[str, object], name: str, finds_titles: bool) -> str:
    """What is searched as one weighted field of a document. An index that `finds_titles` has no field but the title."""
    return title_text(text, metadata) if finds_titles else field_text(metadata.get(name))
