"""Plain text."""

from collections.abc import Iterator
from pathlib import Path

from textsim.io.options import ReadOptions
from textsim.io.passages import Passage, split_lines
from textsim.io.streams import read_lines


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    return split_lines(read_lines(path, options.encoding), options.split)
