"""The command that compares two texts."""

import dataclasses
import os

import click

import textsim
from textsim.choices import MeasureName
from textsim.cli import options
from textsim.cli.output import complain, counted, line_width, print_json, print_table, printable, width
from textsim.errors import InputError

_SHOWN_TERMS = 30


@click.command()
@click.argument("first", metavar="TEXT_OR_FILE")
@click.argument("second", metavar="TEXT_OR_FILE")
@click.option("--metric", "metrics", multiple=True, help="Show only this measure. Repeat it for several.")
@click.option("--text", "literal", is_flag=True, help="Take both as text, even if they name files.")
@click.option("--encoding", help="Needed only beyond UTF-8, CP949 and UTF-16.")
@options.analysis_options
@options.json_option
def compare(
    first: str,
    second: str,
    metrics: tuple[MeasureName, ...],
    literal: bool,
    encoding: str | None,
    analysis: options.Given,
    as_json: bool,
) -> None:
    """Score two texts or files, and show the terms that they share and those that differ."""
    if first == second == "-" and not literal:
        raise click.UsageError("Standard input (-) can be only one of the two.")
    one, other = (given if literal else _text_of(given, encoding) for given in (first, second))
    result = textsim.compare(one, other, metrics or None, options.make_analyzer(analysis))
    if not metrics and "levenshtein" not in result.distances:
        complain("Left out levenshtein, which is slow on texts this long. --metric levenshtein asks for it.")
    if as_json:
        print_json([dataclasses.asdict(result)])
        return
    scores = [[name, f"{result.similarities[name]:.4f}", _short(apart)] for name, apart in result.distances.items()]
    print_table([["measure", "similarity", "distance"], *scores], right=(1, 2))
    click.echo()
    groups = {"shared": list(result.shared), "only first": result.only_first, "only second": result.only_second}
    labels = [f"{label} ({len(terms):,})" for label, terms in groups.items()]
    room = line_width() - max(map(len, labels)) - 2
    print_table(
        [
            [label if number == 0 else "", line]
            for label, terms in zip(labels, groups.values(), strict=True)
            for number, line in enumerate(_wrapped(_listed(list(terms)), room))
        ]
    )


def _text_of(given: str, encoding: str | None) -> str:
    from textsim.io.formats import find_format

    if os.path.isdir(given):
        raise InputError(f"{given} is a folder. Name a file, or add --text to compare the name itself.")
    if given == "-" or os.path.exists(given):
        documents = textsim.read(given, encoding=encoding, format=None if find_format(given) else "txt")
        return "\n".join(document.text for document in documents)
    # A mistyped name must not be scored as if it were the text.
    if find_format(given) and (len(given.split()) == 1 or os.path.isdir(os.path.dirname(given))):
        raise InputError(f"There is no file {given}. Check the path, or add --text to compare the name itself.")
    return given


def _short(distance: float) -> str:
    return f"{distance:,.0f}" if distance.is_integer() else f"{distance:.4f}"


def _listed(terms: list[str]) -> str:
    rest = f" … and {counted(len(terms) - _SHOWN_TERMS, 'other')}" if len(terms) > _SHOWN_TERMS else ""
    return printable(", ".join(terms[:_SHOWN_TERMS])) + rest


def _wrapped(text: str, cells: int) -> list[str]:
    """textwrap counts characters, and a Hangul syllable takes two cells."""
    lines = [""]
    for word in text.split():
        if lines[-1] and width(f"{lines[-1]} {word}") > cells:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines


COMMANDS = (compare,)
