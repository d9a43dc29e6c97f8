"""Hits, for people to read."""

import os
import shutil
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from textsim.cli.output import complain, print_json, print_table, printable, width
from textsim.report.snippets import snippet_start

if TYPE_CHECKING:
    from textsim import Hit


def snippet(text: str, highlights: Sequence[tuple[int, int]], cells: int) -> str:
    """One line of at most so many cells, around the place with the most highlights."""
    start = snippet_start(text, highlights, cells) if width(text[: cells + 1]) > cells else 0
    marked = {place for first, last in highlights for place in range(max(first, start), min(last, start + 8 * cells))}
    pieces, room, previous = ["…"] if start else [], cells - 2, " "
    for place, character in enumerate(printable(text[start : start + 8 * cells]), start):
        if not (character.isspace() and previous.isspace()):
            if (room := room - width(character)) < 0:
                break
            pieces.append(click.style(character, fg="yellow", bold=True) if place in marked else character)
        previous = character
    else:
        room -= cells * (len(text) > start + 8 * cells)
    joined = "".join(pieces).replace(
        click.style("", reset=True) + click.style("", fg="yellow", bold=True, reset=False), ""
    )
    return unicodedata.normalize("NFC", joined) + "…" * (room < 0)


def line_width() -> int:
    return max(shutil.get_terminal_size((120, 24)).columns, 40)


def _origin(hit: "Hit") -> str:
    name = os.path.basename(hit.source or "")
    return ", ".join(part for part in (name if not hit.id.endswith(name) else "", hit.location) if part)


def print_hits(hits: Sequence["Hit"], first_rank: int, explain: bool, as_json: bool) -> None:
    if as_json:
        explanations = ({"explanation": [each._asdict() for each in hit.explain()]} if explain else {} for hit in hits)
        print_json(hit.to_dict() | explanation for hit, explanation in zip(hits, explanations, strict=True))
        return
    if not hits:
        complain("No results.")
    margin = len(str(first_rank + len(hits) - 1))
    indent = " " * (margin + 2)
    for rank, hit in enumerate(hits, first_rank):
        heading = [click.style(printable(hit.id), bold=True), f"{hit.score:.3f}"]
        if origin := _origin(hit):
            heading.append(click.style(printable(origin), dim=True))
        click.echo(f"{rank:>{margin}}. {'  '.join(heading)}")
        click.echo(indent + snippet(hit.text, hit.highlights, line_width() - len(indent)))
        if explain:
            rows = [
                [f"{each.score:.3f}", printable(each.term), each.kind, printable(each.field)] for each in hit.explain()
            ]
            print_table(rows, right=[0], indent=indent + "  ")
