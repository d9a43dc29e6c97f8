"""Commands that rank documents."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any

import click

import textsim
from textsim.choices import METRICS
from textsim.cli import options
from textsim.cli.output import complain, counted, print_hits, print_json, print_table, printable
from textsim.errors import InputError


def _ranking_options(default_metric: str) -> options.Decorator:
    def decorate(command: options.Command) -> options.Command:
        for option in reversed(
            (
                click.option("-k", type=click.IntRange(0), default=10, help="The number of hits."),
                click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many hits first."),
                click.option("--metric", type=click.Choice(METRICS, False), default=default_metric),
                options.where_option,
                click.option("--explain", is_flag=True, help="Show each term's share of the score."),
                options.json_option,
            )
        ):
            command = option(command)
        return command

    return decorate


def _read_groups(path: str) -> list[list[str]]:
    lines = textsim.read(path, format="txt", split="line")
    return [re.split(r"\s*[,;\t]\s*", line.text.strip()) for line in lines]


@click.command()
@click.argument("query", type=options.text)
@options.paths_argument
@options.index_option
@_ranking_options("bm25")
@click.option(
    "--syntax", is_flag=True, help='Read +word and a AND b as required, -word as excluded, "some words" as a phrase.'
)
@click.option(
    "--fuzzy/--no-fuzzy", default=None, help="Add near words for every word, or not even for one that occurs nowhere."
)
@click.option(
    "--synonyms",
    type=options.WORD_LIST,
    help="Words or phrases that stand for each other: a group a line, between commas.",
)
@options.reading_options
@options.fields_option
@options.analysis_options
def search(
    query: str,
    paths: tuple[str, ...],
    index_path: Path | None,
    explain: bool,
    as_json: bool,
    reading: options.Given,
    fields: options.Fields,
    analysis: options.Given,
    synonyms: str | None,
    **ranking: Any,
) -> None:
    """Search an index or, with no index step, files and folders."""
    index = options.index_or_files(index_path, paths, reading, analysis, fields)
    hits = index.search(query, synonyms=_read_groups(synonyms) if synonyms else None, **ranking)
    for (typed, reason), added in groupby(hits.expansions, lambda each: (each.typed, each.reason)):
        cause = (
            f"{typed} occurs nowhere" if reason == "spelling" else f"{'Near' if reason == 'fuzzy' else 'For'} {typed}"
        )
        complain(f"{cause}: also searched for {', '.join(each.searched for each in added)}.")
    print_hits(hits, ranking["offset"] + 1, explain, as_json)
    if hits.did_you_mean:
        complain(f"Did you mean: {hits.did_you_mean}")


@click.command()
@click.argument("id", type=options.text)
@options.index_option
@_ranking_options("cosine")
def similar(id: str, index_path: Path | None, explain: bool, as_json: bool, **ranking: Any) -> None:
    """Find the documents most like a stored one."""
    print_hits(options.open_index(index_path).similar(id, **ranking), ranking["offset"] + 1, explain, as_json)


@click.command()
@click.argument("word", type=options.text)
@options.index_option
@click.option("-k", type=click.IntRange(0), default=10, help="The number of words.")
@click.option("--complete", is_flag=True, help="Take WORD as the start of a word.")
@click.option("--max-distance", type=click.IntRange(0), help="In jamo. By default it suits the word's length.")
@options.json_option
def suggest(
    word: str, index_path: Path | None, k: int, complete: bool, max_distance: int | None, as_json: bool
) -> None:
    """Find the index's words from a typo, initial consonants or the wrong keyboard layout."""
    index = options.open_index(index_path)
    matches = index.complete(word, k) if complete else index.suggest(word, k, max_distance)
    if as_json:
        print_json(match._asdict() for match in matches)
    elif matches:
        rows = [[printable(match.term), str(match.distance), f"{match.frequency:,}"] for match in matches]
        print_table([["word", "distance", "frequency"], *rows], right=[1, 2])
    else:
        complain("No results.")


@click.command("synonyms")
@click.argument("file", type=options.WORD_LIST, required=False)
@options.index_option
@click.option("--clear", is_flag=True, help="Remove the stored synonyms.")
@options.json_option
def store_synonyms(file: str | None, index_path: Path | None, clear: bool, as_json: bool) -> None:
    """Show an index's synonyms, or replace them with those in FILE. They apply to every search.

    FILE has a group a line: words or phrases that stand for each other, between commas.
    """
    if file and clear:
        raise click.UsageError("Give FILE or --clear, not both. FILE replaces all stored synonyms.")
    index = options.open_index(index_path)
    if file:
        from textsim.search.synonyms import check_synonyms  # it loads numba

        groups = check_synonyms(_read_groups(file))
        if not groups:
            raise InputError(
                f"{file} has no line with commas between synonyms. To remove the stored ones, use --clear."
            )
        index.set_synonyms(groups)
    elif clear:
        index.set_synonyms(None)
    stored = index.synonyms()
    if as_json:
        print_json([{"synonyms": stored}])
    elif file or clear:
        click.echo(f"The index holds {counted(len(stored), 'group')} of synonyms.")
    elif isinstance(stored, dict):
        for key, added in stored.items():
            click.echo(printable(f"{key} adds: {', '.join(added)}"))
    elif stored:
        for group in stored:
            click.echo(printable(", ".join(group)))
    else:
        complain("No synonyms are stored.")


COMMANDS = (search, similar, suggest, store_synonyms)
