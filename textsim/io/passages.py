"""Running text as Documents: whole, by line or by paragraph."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from textsim.choices import Split
from textsim.document import Document, Source
from textsim.io.ids import ContentIds
from textsim.io.tables.columns import Notify
from textsim.io.tables.table import Row


class Passage(NamedTuple):
    text: str
    location: str | None = None
    id_suffix: str | None = None  # follows the file's name in the id; None takes it from the text
    is_page: bool = False  # a page without text is worth a notice, unlike a blank line
    metadata: Row | None = None


def split_lines(lines: Iterable[str], split: Split) -> Iterator[Passage]:
    """Split plain text, in which blank lines separate the paragraphs."""
    if split == "file":
        yield Passage("".join(lines), id_suffix="")
    elif split == "line":
        yield from (Passage(line, f"line {number}") for number, line in enumerate(lines, 1))
    else:
        for _, run in groupby(enumerate(lines, 1), key=lambda numbered: numbered[1].isspace()):
            numbers, texts = zip(*run, strict=True)
            yield Passage("".join(texts), f"line {numbers[0]}")


def split_paragraphs(paragraphs: Iterable[str], split: Split) -> Iterator[Passage]:
    """Split a format that marks its paragraphs, in which a line ends only at a forced break."""
    written = filter(None, map(str.strip, paragraphs))
    if split == "file":
        yield Passage("\n".join(written), id_suffix="")
        return
    for number, paragraph in enumerate(written, 1):
        for text in paragraph.split("\n") if split == "line" else [paragraph]:
            yield Passage(text, f"paragraph {number}")


def passage_documents(
    passages: Iterable[Passage], name: str, source: Source | None, notify: Notify
) -> Iterator[Document]:
    """Make a document of each passage that has text. `name` is the file's name, with which each id starts."""
    content_ids = ContentIds(name)
    missing = []
    for text, location, id_suffix, is_page, metadata in passages:
        text = text.strip()
        if text:
            id = content_ids.next_for(text) if id_suffix is None else name + id_suffix
            yield Document(id, text, dict(metadata or ()), source, location)
        elif is_page:
            missing.append(location)
    if missing:
        notify(f"{len(missing)} page(s) without text skipped (first: {missing[0]}). Text in a picture needs OCR.")
