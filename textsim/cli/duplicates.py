"""`textsim duplicates`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textsim.cli import options
from textsim.cli.cleaning import plan_outputs
from textsim.cli.distributing import cluster_duplicates
from textsim.cli.hits import line_width, snippet
from textsim.cli.output import complain, counted, print_json, print_table, printable, width, working
from textsim.errors import InputError

if TYPE_CHECKING:
    from textsim import Index
    from textsim.cluster.results import Dropped, Duplicates, Group, Tally

_GROUPS_SHOWN, _MEMBERS_SHOWN = 10, 4


@click.command()
@options.paths_argument
@options.index_option
@click.option("--threshold", type=float, default=0.8, help="The lowest score that links two documents.")
@click.option("--metric", type=click.Choice(options.SIMILARITIES, False), default="cosine")
@click.option(
    "--min-samples",
    type=int,
    default=2,
    help="The documents, itself included, that one needs near it to start a group.",
)
@click.option("--within", metavar="FIELD", help="Compare only documents that agree in this field.")
@click.option(
    "--drop",
    type=click.Choice(["copies", "similar", "identical"]),
    default="copies",
    help="Drop real copies, everything within the threshold, or only identical texts.",
)
@click.option("--keep", default="first", help="Which to keep: first, last, longest, max:FIELD or min:FIELD.")
@options.where_option
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="Write the cleaned corpus, and beside it what was dropped."
)
@click.option(
    "--report", type=click.Path(path_type=Path), metavar="FILE.html", help="Write a page for choosing a threshold."
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on this Dask cluster, or on a new one with 'local'. --output then names a new folder.",
)
@options.reading_options
@options.analysis_options
@options.json_option
def duplicates(
    paths: tuple[str, ...],
    index_path: Path | None,
    output: Path | None,
    report: Path | None,
    scheduler: str | None,
    reading: Any,
    analysis: Any,
    as_json: bool,
    **policy: Any,
) -> None:
    """Find near-duplicates in files or an index. Neither is changed."""
    if scheduler is not None:
        if index_path or report or not paths:
            raise click.UsageError("--scheduler needs files, and works with neither -i nor --report.")
        with cluster_duplicates(scheduler, paths, output, reading, analysis, policy) as spread:
            if as_json:
                _print_groups(*spread.groups())
            else:
                _print_totals(spread.group_count, spread.compared, spread.dropped_count, spread.tally, policy)
        return
    outputs = plan_outputs(output, paths, reading) if output else None
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so name it {report.with_suffix('.html').name}.")
    index = options.index_or_files(index_path, paths, reading, analysis)
    for path in (*(outputs.paths if outputs else ()), *filter(None, [report])):
        options.refuse_overwriting_input(path, index)
    with working("Finding duplicates"):
        found = index.duplicates(**policy)
    if as_json:
        _print_groups(found.groups, found.dropped)
    else:
        _summarise(index, found, policy)
    if outputs and click.get_current_context().meta.get("failed"):
        raise InputError(f"{output} was not written, since it would lack the files that could not be read.")
    if outputs:
        with working("Writing"):
            outputs.write(index, found)
        complain(f"Wrote {' and '.join(map(str, outputs.paths))}.")
    if report:
        from textsim.reading import replacing
        from textsim.report.page import report_html

        with working("Trying nearby thresholds"), replacing(report) as draft:
            draft.write_text(report_html(index, found, policy), "utf-8")
        complain(f"Wrote {report}.")


def _print_groups(groups: list["Group"], dropped: list["Dropped"]) -> None:
    by_id = {each.id: each._asdict() for each in dropped}
    print_json(group._asdict() | {"dropped": [by_id[id] for id in group.ids if id in by_id]} for group in groups)


def _summarise(index: "Index", found: "Duplicates", policy: dict[str, Any]) -> None:
    dropped = {each.id for each in found.dropped}
    for number, group in enumerate(found.groups[:_GROUPS_SHOWN], 1):
        click.secho(f"Group {number}: {counted(len(group.ids), 'document')}", bold=True)
        members = sorted(
            zip(group.ids, group.scores, strict=True), key=lambda member: member[0] != group.representative
        )
        rows = [
            ["drop" if id in dropped else "keep", f"{score:.3f}", printable(id)]
            for id, score in members[:_MEMBERS_SHOWN]
        ]
        room = max(line_width() - 17 - max(width(row[2]) for row in rows), 24)
        print_table(
            [[*row, snippet(index[id].text, [], room)] for row, (id, _) in zip(rows, members, strict=False)],
            indent="  ",
        )
        if len(members) > len(rows):
            click.echo(f"  and {len(members) - len(rows):,} more")
    if len(found.groups) > _GROUPS_SHOWN:
        click.echo(f"and {counted(len(found.groups) - _GROUPS_SHOWN, 'smaller group')}; --json lists them all.")
    click.echo(nl=bool(found.groups))
    _print_totals(len(found.groups), len(found.keep) + len(found.dropped), len(found.dropped), found.tally, policy)


def _print_totals(groups: int, total: int, dropped: int, tally: "Tally", policy: dict[str, Any]) -> None:
    identical, copies, similar = tally
    setting = f"{policy['metric']} {policy['threshold']:g}"
    click.echo(f"{counted(groups, 'group')} in {counted(total, 'document')}, at {setting}.")
    click.echo(
        f"Beside the best of each group: {identical:,} identical, {copies:,} copied, {similar:,} merely similar."
    )
    click.echo(f"With --drop {policy['drop']}, {dropped:,} to drop and {total - dropped:,} to keep.")


COMMANDS = (duplicates,)
