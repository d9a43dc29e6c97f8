"""Commands that rank documents."""

import re
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import click

import textsim
from textsim.choices import METRICS, MatchMode, Metric
from textsim.cli import options
from textsim.cli.output import complain, counted, print_hits, print_json, print_table, printable, snippet
from textsim.errors import InputError

_VALUES_SHOWN = 30


def _ranking_options(usual_metric: str) -> options.Decorator:
    metric_help = f"How to rank.  [default: hybrid if the index is semantic, otherwise {usual_metric}]"

    def decorate(command: options.Command) -> options.Command:
        for option in reversed(
            (
                click.option("-k", type=click.IntRange(0), default=10, help="The number of hits."),
                click.option("--offset", type=click.IntRange(0), default=0, help="Skip this many hits first."),
                click.option("--metric", type=click.Choice(METRICS, False), help=metric_help),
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
@click.option("--passages", is_flag=True, help="Rank passages instead of documents. A document may give several.")
@click.option(
    "--all/--any", "needs_all", default=None, help="The words that a hit needs.  [default: any; all with --sort]"
)
@click.option("--sort", multiple=True, metavar="[-]FIELD", help="Order by a field; with -, the greatest first.")
@click.option("--facet", "facets", multiple=True, metavar="FIELD", help="Count a field's values over all matches.")
@click.option("--total", is_flag=True, help="Count all matches. With --json, a last line has the total and the facets.")
@click.option("--collapse", is_flag=True, help="Show one hit for near-duplicates, and name the others.")
@click.option(
    "--syntax", is_flag=True, help='Read +word, -word, "a phrase", AND, OR, NOT, brackets, field:word and prefix*.'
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
    metric: Metric | None,
    passages: bool,
    needs_all: bool | None,
    sort: tuple[str, ...],
    facets: tuple[str, ...],
    total: bool,
    collapse: bool,
    **ranking: Any,
) -> None:
    """Search an index or, with no index step, files and folders. Each hit shows its best passage."""
    if passages and (needs_all or sort or facets or total or collapse):
        raise click.UsageError("--all, --sort, --facet, --total and --collapse are for documents, not for --passages.")
    index = options.index_or_files(index_path, paths, reading, analysis, fields)
    ranking |= {"metric": metric or index.default_metric(), "synonyms": _read_groups(synonyms) if synonyms else None}
    if passages:
        found = index.passages(query, **ranking)
        _report_expansions(found.expansions)
        print_hits(found, ranking["offset"] + 1, explain, as_json)
        return
    match: MatchMode | None = None if needs_all is None else "all" if needs_all else "any"
    counted_fields = facets if facets or total else None
    hits = index.search(query, match=match, sort=sort, facets=counted_fields, collapse=collapse, **ranking)
    _report_expansions(hits.expansions)
    if hits or counted_fields is None:  # the counts say more than "No results"
        print_hits(hits, ranking["offset"] + 1, explain, as_json, [field.removeprefix("-") for field in sort])
    if counted_fields is not None:
        _print_counts(hits, as_json)
    if hits.did_you_mean:
        complain(f"Did you mean: {hits.did_you_mean}")


def _print_counts(hits: "textsim.Hits", as_json: bool) -> None:
    if as_json:
        print_json([{"total": hits.total, "facets": hits.facets}])
        return
    click.echo("\n" * bool(hits) + f"{hits.total:,} {'match' if hits.total == 1 else 'matches'}")
    for field, counts in hits.facets.items():
        rows = [[f"{count:,}", snippet(str(value), [], 60)] for value, count in islice(counts.items(), _VALUES_SHOWN)]
        if len(counts) > len(rows):
            rows.append(["", f"and {len(counts) - len(rows):,} more, which --json lists"])
        click.echo(click.style(printable(field), bold=True))
        print_table(rows, right=[0], indent="  ")


def _report_expansions(expansions: "list[textsim.Expansion]") -> None:
    unasked = (each for each in expansions if each.reason != "prefix")
    for (typed, reason), added in groupby(unasked, lambda each: (each.typed, each.reason)):
        cause = (
            f"{typed} occurs nowhere" if reason == "spelling" else f"{'Near' if reason == 'fuzzy' else 'For'} {typed}"
        )
        complain(f"{cause}: also searched for {', '.join(each.searched for each in added)}.")


@click.command()
@click.argument("id", type=options.text)
@options.index_option
@_ranking_options("cosine")
def similar(
    id: str, index_path: Path | None, explain: bool, as_json: bool, metric: Metric | None, **ranking: Any
) -> None:
    """Find the documents most like a stored one."""
    index = options.open_index(index_path)
    metric = metric or ("hybrid" if index.default_metric() == "hybrid" else "cosine")
    print_hits(index.similar(id, metric=metric, **ranking), ranking["offset"] + 1, explain, as_json)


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
