"""`textsim duplicates --scheduler`."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textsim.cli import options
from textsim.cli.output import complain, working
from textsim.errors import InputError

if TYPE_CHECKING:
    from textsim.distributed import DistributedDuplicates


@contextmanager
def cluster_duplicates(
    scheduler: str,
    paths: Sequence[str],
    output: Path | None,
    reading: dict[str, Any],
    analysis: dict[str, Any],
    policy: dict[str, Any],
) -> Iterator["DistributedDuplicates"]:
    """Find the duplicates and write the output. The result can be used until the block ends."""
    from textsim.distributed import duplicates
    from textsim.distributed.cleaning import check_output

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
def _connect(scheduler: str) -> Iterator[Any]:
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
