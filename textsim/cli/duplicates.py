"""`textsim duplicates`: on one machine or on a cluster."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textsim.choices import DROPS, SIMILARITIES
from textsim.cli import options
from textsim.cli.cleaning import (
    against_option,
    check_report,
    name_written,
    plan_outputs,
    read_sides,
    refuse_partial_output,
    saved_sources,
    write_report,
)
from textsim.cli.output import complain, print_json, working
from textsim.cli.summary import print_summary, print_totals
from textsim.dedup import defaults
from textsim.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

    from textsim.dedup.results import Dropped, Group
    from textsim.distributed import DistributedDuplicates

_DOCUMENTS_A_PARTITION = 10_000


@click.command()
@options.paths_argument
@options.index_option
@against_option
@click.option(
    "--threshold",
    type=click.FloatRange(0.01, 1),
    default=defaults.THRESHOLD,
    help="The lowest score that links two documents.",
)
@click.option("--metric", type=click.Choice(SIMILARITIES, False), default=defaults.METRIC)
@click.option(
    "--min-samples",
    type=click.IntRange(1),
    default=defaults.MIN_SAMPLES,
    help="The documents, itself included, that one needs near it to start a group.",
)
@click.option("--within", metavar="FIELD", help="Compare only documents that agree in this field.")
@click.option(
    "--drop",
    type=click.Choice(DROPS),
    default=defaults.DROP,
    help="Drop the same text; also copies, which differ only in layout; also texts whose every sentence a fuller one "
    "holds; or also all else within the threshold.",
)
@click.option("--keep", default=defaults.KEEP, help="Which to keep: first, last, longest, max:FIELD or min:FIELD.")
@click.option("--retain", multiple=True, metavar="ID", help="Never drop this document.")
@options.where_option
@click.option("-o", "--output", type=options.PATH, help="Write the cleaned corpus, and beside it what was dropped.")
@click.option("--stored", is_flag=True, help="Write each document's id, text and metadata, not a copy of its table.")
@click.option("--report", type=options.PATH, metavar="FILE.html", help="Write a page for choosing a threshold.")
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
    against: tuple[str, ...],
    output: Path | None,
    stored: bool,
    report: Path | None,
    scheduler: str | None,
    reading: options.Given,
    fields: options.Fields,
    analysis: options.Given,
    as_json: bool,
    **policy: Any,
) -> None:
    """Find near-duplicates in files or an index. Neither is changed."""
    from textsim.report.export import DROPPED, write_cleaned

    if against and (policy["keep"], policy["min_samples"]) != (defaults.KEEP, defaults.MIN_SAMPLES):
        raise click.UsageError(
            "--against compares no documents with each other, so leave out --keep and --min-samples."
        )
    if scheduler is not None:
        if index_path or report or not paths:
            raise click.UsageError("--scheduler needs files, and works with neither -i nor --report.")
        with _cluster_duplicates(
            scheduler, paths, against, output, reading, analysis, policy | {"fields": fields, "ladder": not as_json}
        ) as result:
            if as_json:
                _print_groups(*result.groups())
            else:
                print_totals(result.group_count, result.compared, result.kinds, result.ladder, result.conflicts, policy)
        return
    outputs = plan_outputs(output, paths, index_path, reading, stored, DROPPED) if output else None
    if report:
        check_report(report)
    written = [*(outputs.paths if outputs else ()), *filter(None, [report])]
    index, sources = read_sides(index_path, paths, against, reading, analysis, written, fields)
    policy["against"] = sources
    with working("Finding duplicates"):
        found = index.duplicates(**policy, ladder=bool(report) or not as_json)
    # The files come first: printing ends the run if its reader, such as `head`, has left.
    if outputs:
        (path, _), table, names_only = outputs
        refuse_partial_output(path)
        with working("Writing"):
            write_cleaned(
                index, found.dropped, path, stored=table is None, names_only=names_only, table=table, against=sources
            )
    if report:
        from textsim.report.html import report_html

        with working("Trying nearby thresholds"):
            page = report_html(index, found, policy, paths, against)
        write_report(report, page)
    if as_json:
        _print_groups(found.groups, found.dropped)
    else:
        print_summary(index, found, policy)
    name_written(outputs, report)


def _print_groups(groups: list["Group"], dropped: list["Dropped"]) -> None:
    by_id = {each.id: each._asdict() for each in dropped}
    print_json(group._asdict() | {"dropped": [by_id[id] for id in group.ids if id in by_id]} for group in groups)


@contextmanager
def _cluster_duplicates(
    scheduler: str,
    paths: Sequence[str],
    against: Sequence[str],
    output: Path | None,
    reading: options.Given,
    analysis: options.Given,
    policy: dict[str, Any],
) -> Iterator["DistributedDuplicates"]:
    """Find the duplicates and write the output. The result can be used until the block ends."""
    from textsim.distributed import duplicates
    from textsim.distributed.results import check_output

    if output:
        check_output(output)
    if reading.pop("split", "file") != "file":
        raise InputError("--split is for prose, and a cluster reads only JSON Lines and Parquet files. Leave it out.")
    analyzer, saved = options.make_analyzer(analysis), saved_sources(against, paths, reading)
    policy = policy | {"against": against or None}
    if saved is not None:  # the workers may not see the file, so its documents go through the client
        from dask import bag

        warnings.filterwarnings("ignore", "Sending large graph")
        analyzer, policy["against"] = analyzer or saved.analyzer, bag.from_sequence(saved, _DOCUMENTS_A_PARTITION)
    with _connect(scheduler) as client:
        with working("Finding duplicates"):
            found = duplicates(paths, **policy, analyzer=analyzer, client=client, **reading)
        if output:
            with working("Writing"):
                found.write(output)
            complain(f"Wrote {output / 'cleaned'} and {output / 'groups'}.")
        yield found


@contextmanager
def _connect(scheduler: str) -> Iterator["Client"]:
    from distributed import Client, LocalCluster

    from textsim.runtime.threads import thread_count

    with ExitStack() as cleanup:
        address = scheduler
        if scheduler == "local":
            cluster = LocalCluster(
                n_workers=thread_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                # Even without a dashboard the scheduler serves HTTP: keep that private, and off the usual port.
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                local_directory=cleanup.enter_context(tempfile.TemporaryDirectory(prefix="textsim-")),
                silence_logs=logging.CRITICAL,  # a failed task's log would show users' text raw
            )
            address = cleanup.enter_context(cluster)
        try:
            client = cleanup.enter_context(Client(address))
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {scheduler!r} ({error}). Give its tcp://HOST:PORT, or 'local'."
            ) from error
        if not client.nthreads():
            complain("The cluster has no workers yet. Waiting for one.")
        yield client


COMMANDS = (duplicates,)
