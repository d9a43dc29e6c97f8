"""The unit that textsim reads, stores and finds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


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
