"""The cleaned corpus and the record of what was dropped, as tables in the format that a path's suffix names."""

from collections.abc import Collection, Container, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textsim.reading import write_table

if TYPE_CHECKING:
    from textsim.cluster.results import Dropped
    from textsim.index import Index


def write_kept(path: Path, index: "Index", dropped: Container[str]) -> None:
    """The id, text and metadata of every other document."""
    fields = list(dict.fromkeys(name for each in index for name in each.metadata))
    columns = ["id", "text", *(f"metadata.{name}" if name in ("id", "text") else name for name in fields)]
    kept = (each for each in index if each.id not in dropped)
    write_table(path, columns, ([each.id, each.text, *map(each.metadata.get, fields)] for each in kept))


def write_dropped(path: Path, index: "Index", dropped: "Collection[Dropped]") -> None:
    def records() -> Iterator[list[Any]]:
        documents, keepers = index.fetch(each.id for each in dropped), index.fetch(each.kept_by for each in dropped)
        for each, document, kept in zip(dropped, documents, keepers, strict=True):
            yield [*each, document.source and document.source.path, document.location, document.text, kept.text]

    write_table(path, ["id", "kept_by", "score", "kind", "source", "location", "text", "kept_text"], records())
