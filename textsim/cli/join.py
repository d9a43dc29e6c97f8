"""`textsim join`: the fuzzy join of two tables."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import click

import textsim
from textsim.cli import options
from textsim.cli.output import complain, counted, print_json, print_table, printable, snippet, working
from textsim.linkage.defaults import THRESHOLD

_WEIGHT = re.compile(r"(.+):\s*(-?(?:\d+\.?\d*|\.\d+))", re.DOTALL)
_CELL_WIDTH, _ROWS_SHOWN = 50, 20


class On(NamedTuple):
    left: str
    right: str
    weight: float


def _parse_on(context: click.Context, option: click.Parameter, values: Sequence[str]) -> list[On]:
    columns: list[On] = []
    for value in map(options.text, values):
        weighted = _WEIGHT.fullmatch(value)
        names, weight = weighted.groups() if weighted else (value, "1")
        left, _, right = names.partition("=")
        if left in (column.left for column in columns):
            raise click.BadParameter(f"{printable(left)} is given twice. Give each left column once.")
        columns.append(On(left, right or left, float(weight)))
    return columns


@click.command()
@click.argument("left", type=options.PATH)
@click.argument("right", type=options.PATH)
@click.option(
    "--on",
    multiple=True,
    metavar="COLUMN[=COLUMN][:WEIGHT]",
    callback=_parse_on,
    help="A column to compare, its name in RIGHT if that differs, and its weight. Repeat it for several.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=THRESHOLD,
    help="The lowest score that is a match. 0 gives every row its best candidate.",
)
@click.option("-k", type=click.IntRange(1), default=1, help="The most matches for one row.")
@click.option("--one-to-one", is_flag=True, help="Use each row of RIGHT only once.")
@click.option("-o", "--output", type=options.PATH, help="Write the joined table as .csv, .tsv, .jsonl or .xlsx.")
@click.option("--encoding", help="Needed only beyond UTF-8, CP949 and UTF-16.")
@options.json_option
def join(
    left: Path,
    right: Path,
    on: list[On],
    threshold: float,
    k: int,
    one_to_one: bool,
    output: Path | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Match each row of the table LEFT to the row of RIGHT with the same name, however it is spelt."""
    from textsim.io.drafts import check_not_input, check_place
    from textsim.io.write import new_table_format

    if one_to_one and k > 1:
        raise click.UsageError("--one-to-one gives each row one match, so leave out -k.")
    if output:
        new_table_format(output).load()
        check_place(output)
        check_not_input(output, [left, right])
    with working("Joining"):
        links = textsim.fuzzy_join(
            left,
            right,
            k,
            threshold,
            on={column.left: column.weight for column in on},
            right_on=[column.right for column in on],
            one_to_one=one_to_one,
            encoding=encoding,
        )
        if output:
            links.write(output)
    if as_json:
        print_json(links.rows())
    elif not output:
        _print_preview(links)
    matched, ties = {link.left for link in links}, {link.left for link in links if link.tie}
    total = counted(len(matched) + len(links.unmatched), "row")
    complain(f"Matched {len(matched):,} of {total}" + (f", {len(ties):,} with a near tie." if ties else "."))
    if links.unmatched and threshold and not (output or as_json):
        complain("--threshold 0 shows the nearest name for the others.")
    if output:
        complain(f"Wrote {output}.")


def _print_preview(links: "textsim.Links") -> None:
    rows = [["left", "right", "score"]]
    for left, right, link in islice(links.compared(), _ROWS_SHOWN):
        verdict = f"{link.score:.3f}{' tie' * link.tie}" if link else "-"
        rows.append([*(snippet(" / ".join(cells), [], _CELL_WIDTH) for cells in (left, right)), verdict])
    print_table(rows)
    if len(links) + len(links.unmatched) > _ROWS_SHOWN:
        complain(f"These are the first {_ROWS_SHOWN} rows. Pass --output or --json for the whole table.")


COMMANDS = (join,)
