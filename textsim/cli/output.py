"""Printing. Users' text is shown as text: it can neither steer the terminal nor break a line of JSON."""

import contextlib
import json
import logging
import os
import re
import shutil
import sys
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import click

from textsim.report.snippets import snippet_start

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from textsim import Hit

_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_QUIET_SECONDS = 0.5


def printable(text: str) -> str:
    """Replace control characters and line breaks one for one, so that offsets into the text still hold."""
    return _UNSAFE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def width(text: str) -> int:
    """A text's width in terminal cells, of which a Hangul syllable takes two."""
    from rich.cells import cell_len

    return cell_len(click.unstyle(text))


def print_json(values: Iterable[object]) -> None:
    """Print each value as a line of JSON."""
    for value in values:
        print(_UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False)))


def print_table(rows: Sequence[Sequence[str]], right: Iterable[int] = (), indent: str = "") -> None:
    """Print aligned columns, those in `right` to the right. The caller makes the cells `printable`."""
    widths, right = [max(map(width, column)) for column in zip(*rows, strict=True)], set(right)
    for row in rows:
        gaps = [" " * (size - width(cell)) for cell, size in zip(row, widths, strict=True)]
        cells = [gaps[column] + cell if column in right else cell + gaps[column] for column, cell in enumerate(row)]
        click.echo(indent + "  ".join(cells).rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def complain(message: str) -> None:
    """Print a message on standard error."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


class WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """Gives a function that takes a label and the share done, if known. The bar shows once work has taken a while."""
    start, shown = time.monotonic(), list[tuple["Progress", "TaskID"]]()
    with contextlib.ExitStack() as cleanup:

        def show(label: str, share: float | None) -> None:
            if not shown and sys.stderr.isatty() and time.monotonic() - start > _QUIET_SECONDS:
                from rich import progress
                from rich.console import Console

                columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TimeElapsedColumn()
                bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
                shown.append((cleanup.enter_context(bar), bar.add_task(label, total=None)))
            for bar, task in shown:
                bar.update(task, description=label, completed=share or 0, total=None if share is None else 1)

        yield show


@contextlib.contextmanager
def working(label: str) -> Iterator[None]:
    """A moving bar for work that reports no steps."""
    with progress_bar() as show:
        timer = threading.Timer(_QUIET_SECONDS * 1.1, show, (label, None))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def snippet(text: str, highlights: Sequence[tuple[int, int]], cells: int) -> str:
    """One line of at most so many cells, around the place with the most highlights."""
    start = snippet_start(text, highlights, cells) if width(text[: cells + 1]) > cells else 0
    marked = {place for first, last in highlights for place in range(max(first, start), min(last, start + 8 * cells))}
    pieces, room, previous = ["…"] if start else [], cells - 2, " "
    for place, character in enumerate(printable(text[start : start + 8 * cells]), start):
        if not (character.isspace() and previous.isspace()):
            room -= width(character)
            if room < 0:
                break
            pieces.append(click.style(character, fg="yellow", bold=True) if place in marked else character)
        previous = character
    else:
        if len(text) > start + 8 * cells:  # the text goes on beyond the part that was looked at
            room = -1
    # Neighbouring highlighted characters share one escape sequence.
    joined = "".join(pieces).replace(
        click.style("", reset=True) + click.style("", fg="yellow", bold=True, reset=False), ""
    )
    return unicodedata.normalize("NFC", joined) + "…" * (room < 0)


def line_width() -> int:
    return max(shutil.get_terminal_size((120, 24)).columns, 40)


def wrapped(text: str, highlights: Sequence[tuple[int, int]], cells: int) -> list[str]:
    """A short text in lines of at most so many cells, which break between words where they can."""
    plain, edges, used = printable(text), [0], 0
    for place, character in enumerate(plain):
        used += 0 if plain[place - 1 : place + 1].isspace() else width(character)
        if used > cells:
            edges.append(plain.rfind(" ", edges[-1], place + 1) + 1 or place)
            used = width(plain[edges[-1] : place + 1])
    lines = [
        snippet(plain[start:end], [(first - start, last - start) for first, last in highlights], 2 * len(plain) + 2)
        for start, end in pairwise([*edges, len(plain)])
    ]
    return [line.rstrip() for line in lines if line.strip()]


def _origin(hit: "Hit") -> str:
    name, passage = os.path.basename(hit.source or ""), hit.passage
    is_named = hit.id.endswith(name) or f"{name}#" in hit.id
    places = dict.fromkeys(["" if is_named else name, hit.location, passage.section])
    if passage.start or passage.end < len(hit.text.rstrip()):
        places[f"characters {passage.start:,}-{passage.end:,}"] = None
    return ", ".join(filter(None, places))


def print_hits(
    hits: Sequence["Hit"], first_rank: int, explain: bool, as_json: bool, fields: Sequence[str] = ()
) -> None:
    """Print each hit with its best passage, and its values in some `fields`."""
    if as_json:
        explanations = ({"explanation": [each._asdict() for each in hit.explain()]} if explain else {} for hit in hits)
        print_json(hit.to_dict() | explanation for hit, explanation in zip(hits, explanations, strict=True))
        return
    if not hits:
        complain("No results.")
    margin = len(str(first_rank + len(hits) - 1))
    indent = " " * (margin + 2)
    cells = line_width() - len(indent)
    for rank, hit in enumerate(hits, first_rank):
        values = [f"{name} {hit.metadata[name]}" for name in fields if hit.metadata.get(name) is not None]
        notes = [click.style(printable(note), dim=True) for note in (*values, _origin(hit)) if note]
        heading = [click.style(printable(hit.id), bold=True), f"{hit.score:.3f}", *notes]
        click.echo(f"{rank:>{margin}}. {'  '.join(heading)}")
        if hit.title:
            click.echo(indent + snippet(hit.title, hit.title_highlights, cells))
        for line in wrapped(hit.passage.text, hit.passage.highlights, cells) or [""]:
            click.echo(indent + line)
        if hit.collapsed:
            others = f"+ {counted(len(hit.collapsed), 'near-duplicate')}: {', '.join(hit.collapsed)}"
            click.echo(indent + click.style(snippet(others, [], cells), dim=True))
        if explain:
            rows = [
                [f"{each.score:.3f}", printable(each.term), each.kind, printable(each.field)] for each in hit.explain()
            ]
            print_table(rows, right=[0], indent=indent + "  ")
