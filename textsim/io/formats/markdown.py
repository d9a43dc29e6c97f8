"""Markdown, whose YAML front matter is metadata."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import yaml

from textsim.io.options import ReadOptions
from textsim.io.passages import Passage, split_lines
from textsim.io.streams import read_lines
from textsim.io.tables.table import Row, plain

_MOST_LINES = 1000


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    lines = read_lines(path, options.encoding)
    head = list(islice(lines, _MOST_LINES))
    rules = [number for number, line in enumerate(head) if line.rstrip() in ("---", "...")]
    metadata = _mapping("".join(head[1 : rules[1]])) if len(rules) > 1 and head[0].rstrip() == "---" else None
    if metadata:
        head[: rules[1] + 1] = ["\n"] * (rules[1] + 1)  # the lines below keep their numbers
    return (passage._replace(metadata=metadata) for passage in split_lines(chain(head, lines), options.split))


def _mapping(text: str) -> Row | None:
    """The fields of front matter, or None if it is only text between two rules."""
    try:
        # A few aliases can stand for gigabytes.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
            return None
        fields = yaml.load(text, yaml.BaseLoader)  # it makes only strings, so 007 and 12:30 stay as typed
        return plain(fields) if isinstance(fields, dict) else None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # the last two for a \U beyond Unicode
        return None
