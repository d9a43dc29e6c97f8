"""`textsim keywords`: the nouns that set some documents apart."""

from pathlib import Path
from typing import Any

import click

from textsim.cli import options
from textsim.cli.output import complain, print_json, print_table, printable, snippet, working

_VALUE_WIDTH = 40


@click.command()
@options.paths_argument
@options.index_option
@click.option("--by", metavar="FIELD", type=options.text, help="List keywords for each value of this field.")
@click.option("--id", "ids", multiple=True, type=options.text, help="Describe this document. Repeat it for several.")
@options.where_option
@click.option("-k", type=click.IntRange(1), default=10, help="The most keywords in a list.")
@options.reading_options
@options.word_list_options
@options.json_option
def keywords(
    paths: tuple[str, ...],
    index_path: Path | None,
    by: str | None,
    ids: tuple[str, ...],
    where: dict[str, Any] | None,
    k: int,
    reading: options.Given,
    analysis: options.Given,
    as_json: bool,
) -> None:
    """List the nouns that mark some documents against the rest, or all of them, in an index or in files."""
    if by and ids:
        raise click.UsageError("Give either --by or --id, not both.")
    index = options.index_or_files(index_path, paths, reading, analysis, for_searching=False)
    with working("Counting nouns"):
        lists = index.keywords_by(by, k, where=where) if by else {"": index.keywords(ids or None, k, where=where)}
    if as_json:
        print_json(
            ({"value": value} if by else {}) | each._asdict() for value, found in lists.items() for each in found
        )
    elif by:
        terms = (", ".join(printable(each.term) for each in found) for found in lists.values())
        print_table(list(zip((snippet(str(value), [], _VALUE_WIDTH) for value in lists), terms, strict=True)))
    else:
        print_table([[printable(term), f"{score:.3f}"] for term, score in lists[""]], right=[1])
    if not any(lists.values()):
        complain("No keywords.")


COMMANDS = (keywords,)
