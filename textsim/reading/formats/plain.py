"""Text and Markdown."""

from collections.abc import Iterator
from pathlib import Path

from textsim.reading.decoding import read_lines
from textsim.reading.options import ReadOptions
from textsim.reading.prose import Passage, split_lines


def read_passages(path: Path, options: ReadOptions) -> Iterator[Passage]:
    return split_lines(read_lines(path, options.encoding), options.split)
