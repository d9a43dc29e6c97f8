"""`textsim duplicates`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textsim.cli import options
from textsim.cli.cleaning import plan_outputs
from textsim.cli.distributing import cluster_duplicates
from textsim.cli.output import complain, print_json, working
from textsim.cli.summary import print_summary, print_totals
from textsim.dedup import defaults
from textsim.errors import InputError

if TYPE_CHECKING:
    from textsim.dedup.results import Dropped, Group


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
    type=click.Choice(defaults.DROPS),
    default=defaults.DROP,
    help="Drop the same text; also copies, which differ only in layout; also texts whose every sentence a fuller one "
    "holds; or also all else within the threshold.",
)
@click.option("--keep", default=defaults.KEEP, help="Which to keep: first, last, longest, max:FIELD or min:FIELD.")
@click.option("--retain", multiple=True, metavar="ID", help="Never drop this document.")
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
@options.fields_option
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
    fields: dict[str, float] | None,
    analysis: Any,
    as_json: bool,
    **policy: Any,
) -> None:
    """Find near-duplicates in files or an index. Neither is changed."""
    if scheduler is not None:
        if index_path or report or not paths:
            raise click.UsageError("--scheduler needs files, and works with neither -i nor --report.")
        with cluster_duplicates(
            scheduler, paths, output, reading, analysis, policy | {"fields": fields, "ladder": not as_json}
        ) as spread:
            if as_json:
                _print_groups(*spread.groups())
            else:
                print_totals(spread.group_count, spread.compared, spread.kinds, spread.ladder, spread.conflicts, policy)
        return
    outputs = plan_outputs(output, paths, index_path, reading, stored) if output else None
    if report:
        _check_report(report)
    index = options.index_or_files(index_path, paths, reading, analysis, fields, for_searching=False)
    for path in (*(outputs.paths if outputs else ()), *filter(None, [report])):
        options.refuse_overwriting_input(path, index)
    with working("Finding duplicates"):
        found = index.duplicates(**policy, ladder=bool(report) or not as_json)
    if as_json:
        _print_groups(found.groups, found.dropped)
    else:
        print_summary(index, found, policy)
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
            draft.write_text(report_html(index, found, policy, paths), "utf-8")
        complain(f"Wrote {report}.")


def _print_groups(groups: list["Group"], dropped: list["Dropped"]) -> None:
    by_id = {each.id: each._asdict() for each in dropped}
    print_json(group._asdict() | {"dropped": [by_id[id] for id in group.ids if id in by_id]} for group in groups)


def _check_report(report: Path) -> None:
    from textsim.reading.drafts import check_place

    if report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so name it {report.stem or 'report'}.html.")
    check_place(report)


COMMANDS = (duplicates,)
