"""`textsim duplicates`."""

import statistics
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textsim.cli import options
from textsim.cli.cleaning import plan_outputs
from textsim.cli.distributing import cluster_duplicates
from textsim.cli.hits import line_width, snippet
from textsim.cli.output import complain, counted, print_json, print_table, printable, width, working
from textsim.cluster import defaults
from textsim.errors import InputError

if TYPE_CHECKING:
    from textsim import Index
    from textsim.cluster.results import Dropped, Duplicates, Group, Tally

_GROUPS_SHOWN, _MEMBERS_SHOWN = 10, 4
_LEAST_ROOM = 24  # cells for a text beside its id; with fewer it goes beneath
_CHAIN_SIZE = 10


@click.command()
@options.paths_argument
@options.index_option
@click.option(
    "--threshold",
    type=click.FloatRange(0.01, 1),
    default=defaults.THRESHOLD,
    help="The lowest score that links two documents.",
)
@click.option("--metric", type=click.Choice(options.SIMILARITIES, False), default=defaults.METRIC)
@click.option(
    "--min-samples",
    type=click.IntRange(1),
    default=defaults.MIN_SAMPLES,
    help="The documents, itself included, that one needs near it to start a group.",
)
@click.option("--within", metavar="FIELD", help="Compare only documents that agree in this field.")
@click.option(
    "--drop",
    type=click.Choice(["copies", "similar", "identical"]),
    default=defaults.DROP,
    help="Drop real copies, everything within the threshold, or only identical texts.",
)
@click.option("--keep", default=defaults.KEEP, help="Which to keep: first, last, longest, max:FIELD or min:FIELD.")
@options.where_option
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="Write the cleaned corpus, and beside it what was dropped."
)
@click.option("--stored", is_flag=True, help="Write each document's id, text and metadata, not a copy of its table.")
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
    stored: bool,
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
    outputs = plan_outputs(output, paths, index_path, reading, stored) if output else None
    if report:
        _check_report(report)
    index = options.index_or_files(index_path, paths, reading, analysis, for_searching=False)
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


def _check_report(report: Path) -> None:
    from textsim.reading.drafts import check_place

    if report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so name it {report.stem or 'report'}.html.")
    check_place(report)


def _group_rows(group: "Group", dropped: dict[str, "Dropped"]) -> list[tuple[str, float, str]]:
    """The representative, what is dropped for it, then its nearest. A dropped one's score is thus with its keeper."""
    lost = [dropped[id] for id in group.ids if id in dropped and dropped[id].kept_by == group.representative]
    others = [
        ("keep", score, id)
        for id, score in zip(group.ids, group.scores, strict=True)
        if id not in dropped and id != group.representative
    ]
    others.sort(key=lambda row: -row[1])
    drops = [("drop", each.score, each.id) for each in lost[: _MEMBERS_SHOWN - 1 - bool(others)]]
    return [("keep", 1.0, group.representative), *drops, *others][:_MEMBERS_SHOWN]


def _summarise(index: "Index", found: "Duplicates", policy: dict[str, Any]) -> None:
    dropped = {each.id: each for each in found.dropped}
    for number, group in enumerate(found.groups[:_GROUPS_SHOWN], 1):
        to_drop = sum(id in dropped for id in group.ids)
        click.secho(f"Group {number}: {counted(len(group.ids), 'document')}, {to_drop:,} to drop", bold=True)
        members = _group_rows(group, dropped)
        room = line_width() - 17 - max(width(printable(id)) for _, _, id in members)
        rows = [([fate, f"{score:.3f}", printable(id)], index[id].text) for fate, score, id in members]
        if room >= _LEAST_ROOM:
            print_table([[*cells, snippet(text, [], room)] for cells, text in rows], indent="  ")
        else:
            for cells, text in rows:
                click.echo(f"  {'  '.join(cells)}\n    {snippet(text, [], line_width() - 4)}")
        if len(group.ids) > len(rows):
            click.echo(f"  and {len(group.ids) - len(rows):,} more")
        if len(group.ids) >= _CHAIN_SIZE and statistics.median(group.scores) < policy["threshold"] / 2:
            click.echo("  Most are linked only through others. A higher --threshold parts them.")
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
