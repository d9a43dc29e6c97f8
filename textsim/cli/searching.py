"""Commands that rank documents."""

from pathlib import Path
from typing import Any

import click

from textsim.cli import options
from textsim.cli.hits import print_hits


def _ranking_options(default_metric: str) -> options.Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(
            (
                click.option("-k", type=click.IntRange(0), default=10, help="The number of hits."),
                click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many hits first."),
                click.option(
                    "--metric", type=click.Choice(["bm25", *options.SIMILARITIES], False), default=default_metric
                ),
                options.where_option,
                click.option("--explain", is_flag=True, help="Show each term's share of the score."),
                options.json_option,
            )
        ):
            command = option(command)
        return command

    return decorate


@click.command()
@click.argument("query")
@options.paths_argument
@options.index_option
@_ranking_options("bm25")
@click.option("--syntax", is_flag=True, help='Read +word as required, -word as excluded, "some words" as a phrase.')
@options.reading_options
@options.fields_option
@options.analysis_options
def search(
    query: str,
    paths: tuple[str, ...],
    index_path: Path | None,
    explain: bool,
    as_json: bool,
    reading: Any,
    fields: Any,
    analysis: Any,
    **ranking: Any,
) -> None:
    """Search an index or, with no index step, files and folders."""
    index = options.index_or_files(index_path, paths, reading, analysis, fields)
    print_hits(index.search(query, **ranking), ranking["offset"] + 1, explain, as_json)


@click.command()
@click.argument("id")
@options.index_option
@_ranking_options("cosine")
def similar(id: str, index_path: Path | None, explain: bool, as_json: bool, **ranking: Any) -> None:
    """Find the documents most like a stored one."""
    print_hits(options.open_index(index_path).similar(id, **ranking), ranking["offset"] + 1, explain, as_json)


COMMANDS = (search, similar)
