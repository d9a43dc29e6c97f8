"""Build and run a graph of Dask tasks, and shuffle tables between them. Workers must have the client's version."""

import functools
import importlib.metadata
import math
import operator
import os
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from itertools import pairwise, repeat
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
from dask.task_spec import Task, TaskRef
from distributed import Client, Future, KilledWorker, default_client

from textsim.analysis.analyzer import Analyzer
from textsim.distributed.arrow import column, pack_lists, unpack_lists, with_columns
from textsim.errors import InputError, TextsimError
from textsim.runtime.compiler import Array

Item = TypeVar("Item")
Ref: TypeAlias = TaskRef | Future  # a task's result, which stays on the cluster
Refs = list[Ref]  # one for each partition

_THIS_PROCESS = uuid.uuid4().hex
_MERGED_AT_ONCE = 8
_SMALLEST_WORKER = 500_000_000  # bytes; the libraries alone nearly fill a smaller worker, and Dask then pauses it
_FAN_OUT = 8


@functools.cache
def _version() -> str:
    return f"textsim {importlib.metadata.version('textsim')} with the analyzer and lexicon {Analyzer().version()}"


def _check_version(theirs: str, ours: str, worker: str) -> None:
    if theirs != ours:
        raise TextsimError(
            f"{worker} has {theirs}, but the client has {ours}. "
            "Install the same textsim everywhere, and restart the workers."
        )


def _worker_version() -> str:
    return _version()


def _run(version: str, client_process: tuple[str, int], function: Callable[..., Item], *arguments: object) -> Item:
    """Run a task on a worker, after checking its version and limiting it to one thread."""
    _check_version(_version(), version, "A worker")  # it may have joined after the job began
    if client_process != (_THIS_PROCESS, os.getpid()):  # a forked worker has the same token
        os.environ["TEXTSIM_THREADS"] = "1"  # Dask gives each of a worker's threads a task of its own
        pa.set_cpu_count(1)
        pa.set_memory_pool(pa.system_memory_pool())  # Arrow's own keeps what is freed, against the worker's limit
    return function(*arguments)


class Job:
    """Collects tasks, and submits them on `start`. No data is scattered, so Dask can redo what a lost worker held."""

    def __init__(self, client: Client | None) -> None:
        try:
            self._client = client or default_client()
        except ValueError:
            raise InputError("There is no Dask client. Start one with distributed.Client(ADDRESS).") from None
        if not isinstance(self._client, Client) or self._client.asynchronous or self._client.status != "running":
            raise InputError("client must be an open, synchronous distributed.Client. Start one with Client(ADDRESS).")
        self._graph: dict[tuple[str, int], Task] = {}
        self._token, self._count = uuid.uuid4().hex, 0
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        if any(0 < (worker["memory_limit"] or 0) < _SMALLEST_WORKER for worker in workers):
            raise InputError("A worker's memory limit is under 500 MB. Start fewer workers, with 1 GB or more each.")
        try:
            versions = self._client.run(_worker_version)
        except ImportError as error:
            raise TextsimError(
                f'A worker cannot load textsim ({error}). Install it on each with: pip install ".[dask]"'
            ) from error
        for address, version in versions.items():
            _check_version(version, _version(), f"The worker {address}")
        self.threads = max(sum(worker["nthreads"] for worker in workers), 1)
        self.memory_a_thread = min(
            ((each["memory_limit"] or math.inf) / each["nthreads"] for each in workers), default=math.inf
        )

    def add(self, function: Callable[..., object], *arguments: object) -> Ref:
        """Add one task. An argument that is a `Ref` reaches the function as that task's result."""
        self._count += 1
        key = f"{function.__name__.lstrip('_')}-{self._token}", self._count
        self._graph[key] = Task(key, _run, _version(), (_THIS_PROCESS, os.getpid()), function, *arguments)
        return TaskRef(key)

    def map(self, function: Callable[..., object], *arguments: object) -> Refs:
        """Add a task for each partition. Each gets its own item of every list argument, and other arguments whole."""
        columns = (each if isinstance(each, list) else repeat(each) for each in arguments)
        return [self.add(function, *row) for row in zip(*columns, strict=False)]

    def unzip(self, tuples: Refs, size: int) -> list[Refs]:
        """Turn results that are tuples of this size into a list of results for each place."""
        return [self.map(operator.getitem, tuples, place) for place in range(size)]

    def merge(self, function: Callable[..., object], parts: Refs) -> Ref:
        """Reduce the parts a few at a time."""
        parts = [self.add(function, *chunk) for chunk in _chunks(parts, _MERGED_AT_ONCE)]
        return parts[0] if len(parts) == 1 else self.merge(function, parts)

    def start(self, *wanted: Ref | Refs) -> Any:
        """Run the tasks so far. Only the wanted results remain, as futures that later tasks can take."""
        keys = [[ref.key for ref in each] if isinstance(each, list) else each.key for each in wanted]
        graph, self._graph = self._graph, {}
        return self._client.get(graph, keys, sync=False)

    def compute(self, delayed: list[object]) -> Refs:
        """Start computing Dask's delayed objects, and return their futures."""
        return list(self._client.compute(delayed))

    def fetch(self, futures: Ref | Refs, await_all: bool = False) -> Any:
        """Bring results to the client. With `await_all`, an error is raised only once every task has ended."""
        try:
            if await_all:
                self._client.gather(futures, errors="skip")
            return self._client.gather(futures)
        except KilledWorker as error:
            raise TextsimError(
                f"Several workers died in the task {error.task}. If they lacked memory, use smaller partitions or "
                "larger workers; if they were taken away, raise Dask's distributed.scheduler.allowed-failures."
            ) from error
        except CancelledError as error:
            raise TextsimError(
                f"The cluster gave up the job ({error}). Check its scheduler, keep the client open, and run again."
            ) from error


def _chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def shuffle(job: Job, tables: Refs, count: int, first: int = 0) -> Refs:
    """`count` tables, each with the rows whose column "to" names it, in their original order.

    Rows move in several hops where a task for every source and destination would be too many.
    """
    if count == 1:
        return [job.add(_receive, *tables)]
    if min(len(tables), count) <= _FAN_OUT:
        return [job.add(_receive, *job.map(_rows_for, tables, to, to + 1)) for to in range(first, first + count)]
    received = []
    for start, end in pairwise([*range(first, first + count, math.ceil(count / _FAN_OUT)), first + count]):
        shares = _chunks(job.map(_rows_for, tables, start, end), _FAN_OUT)
        received += shuffle(job, [job.add(_receive, *chunk) for chunk in shares], end - start, start)
    return received


def addressed(table: pa.Table, rows: Array, destinations: Array) -> pa.Table:
    """Address `rows[i]` to `destinations[i]`, for `shuffle`. `rows` is sorted, and a repeated row is stored once."""
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    lists = pack_lists(np.append(starts, len(rows)), destinations.astype(np.int32))
    return with_columns(table.take(rows[starts]), to=lists)


def _rows_for(table: pa.Table, start: int, end: int) -> pa.Table:
    if pa.types.is_integer(table["to"].type):
        to = column(table, "to")
        return table.filter((to >= start) & (to < end))
    bounds, to = unpack_lists(table, "to", np.dtype(np.int32))
    wanted = np.flatnonzero((to >= start) & (to < end))
    return addressed(table, np.searchsorted(bounds, wanted, "right") - 1, to[wanted])


def _receive(*tables: pa.Table) -> pa.Table:
    return pa.concat_tables(tables).combine_chunks()
