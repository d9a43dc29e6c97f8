"""`textsim duplicates`: on one machine or on a cluster, and what its `--output` writes."""

import logging
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from textsim.choices import DROPS, SIMILARITIES
from textsim.cli import options
from textsim.cli.output import complain, print_json, working
from textsim.cli.summary import print_summary, print_totals
from textsim.dedup import defaults
from textsim.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

    from textsim import Index
    from textsim.dedup.results import Dropped, Duplicates, Group
    from textsim.distributed import DistributedDuplicates
    from textsim.io.write import TableFile


@click.command()
@options.paths_argument
@options.index_option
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
    reading: options.Given,
    fields: options.Fields,
    analysis: options.Given,
    as_json: bool,
    **policy: Any,
) -> None:
    """Find near-duplicates in files or an index. Neither is changed."""
    if scheduler is not None:
        if index_path or report or not paths:
            raise click.UsageError("--scheduler needs files, and works with neither -i nor --report.")
        with _cluster_duplicates(
            scheduler, paths, output, reading, analysis, policy | {"fields": fields, "ladder": not as_json}
        ) as result:
            if as_json:
                _print_groups(*result.groups())
            else:
                print_totals(result.group_count, result.compared, result.kinds, result.ladder, result.conflicts, policy)
        return
    outputs = _plan_outputs(output, paths, index_path, reading, stored) if output else None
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
        from textsim.io import replacing
        from textsim.report.html import report_html

        with working("Trying nearby thresholds"), replacing(report) as draft:
            draft.write_text(report_html(index, found, policy, paths), "utf-8")
        complain(f"Wrote {report}.")


def _print_groups(groups: list["Group"], dropped: list["Dropped"]) -> None:
    by_id = {each.id: each._asdict() for each in dropped}
    print_json(group._asdict() | {"dropped": [by_id[id] for id in group.ids if id in by_id]} for group in groups)


def _check_report(report: Path) -> None:
    from textsim.io.drafts import check_place

    if report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so name it {report.stem or 'report'}.html.")
    check_place(report)


class Outputs(NamedTuple):
    """What `--output` is to write."""

    paths: tuple[Path, Path]  # the cleaned corpus, and the record of what was dropped
    table: "TableFile | None"  # the one input, if the cleaned corpus is a copy of it
    names_only: bool = False  # for files that are documents themselves

    def write(self, index: "Index", found: "Duplicates") -> None:
        from textsim.report.export import write_cleaned

        stored = self.table is None
        write_cleaned(index, found.dropped, self.paths[0], stored=stored, names_only=self.names_only, table=self.table)


def _plan_outputs(
    output: Path, paths: Sequence[str], index_path: Path | None, reading: options.Given, stored: bool
) -> Outputs:
    """Decide what the output holds, and refuse one that cannot be written, before any document is read."""
    from textsim.io import ReadOptions, is_table
    from textsim.io.write import TableFile
    from textsim.report.export import check_outputs, table_to_copy

    if not paths:
        index = options.open_index(index_path)
        options.refuse_overwriting_input(output, index)
        table = None if stored else table_to_copy(index, output)
        if table is None and not stored:
            complain(f"{output} will hold the stored documents: the id, text and metadata of each.")
        return Outputs(check_outputs(output, table), table)
    files = [path for path in paths if os.path.isfile(path)]
    table = None
    if len(files) == len(paths) == 1 and not stored:
        table = TableFile.at(files[0], ReadOptions(**{name: reading[name] for name in reading.keys() - {"exclude"}}))
    options.refuse_overwriting_input(output)
    if table and table.path.stat().st_size == 0:
        raise InputError(f"{files[0]} is empty, so there is no table to clean. Nothing was written.")
    has_prose = not all(is_table(path, reading.get("format")) for path in files)
    names_only = any(map(os.path.isdir, paths)) or (has_prose and reading.get("split", "file") == "file")
    return Outputs(check_outputs(output, table), table, names_only and not stored)


@contextmanager
def _cluster_duplicates(
    scheduler: str,
    paths: Sequence[str],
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
    analyzer = options.make_analyzer(analysis)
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
