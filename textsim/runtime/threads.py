"""Run kernels side by side. Pools live for one call, so nothing is left to break after a fork."""

import _thread
import contextlib
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from textsim.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
_limiting = threading.Lock()


def thread_count() -> int:
    """TEXTSIM_THREADS if it is set, or else the number of cores that this process may use."""
    setting = os.environ.get("TEXTSIM_THREADS")
    if setting:
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"TEXTSIM_THREADS is {setting!r}; set it to a whole number from 1 up, or unset it.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stream_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Apply `function` to each item in a pool, and yield the results in order, reading only a few items ahead."""
    if threads < 2:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            while pending and (len(pending) > threads + 1 or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None) -> list[Result]:
    """Apply `function` to each item, by default on all cores, and return the results in order.

    The caller's thread works too, so that a short job has begun before the others have started.
    """
    work = list(items)
    threads = 1 if len(work) < 2 else threads or thread_count()
    if threads < 2:
        return [function(item) for item in work]
    waiting = deque(range(len(work)))
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}

    def work_through_queue() -> None:
        with contextlib.suppress(IndexError):  # nothing is waiting any more
            while not errors:
                place = waiting.popleft()
                try:
                    results[place] = function(work[place])
                except BaseException as error:
                    errors[place] = error

    def run_thread(busy: _thread.LockType) -> None:
        with busy:
            work_through_queue()

    others = [threading.Lock() for _ in work[1:threads]]
    try:
        for busy in others:
            _thread.start_new_thread(run_thread, (busy,))  # a Thread would wait until another core has woken
        work_through_queue()
    finally:
        waiting.clear()
        for busy in others:
            with busy:  # wait for a thread that is at work; one that starts later finds nothing to do
                pass
    if errors:
        raise errors[min(errors)]
    return [results[place] for place in range(len(work))]


def share_out(bounds: np.ndarray[Any, Any], least: int, per_thread: int = 1) -> list[tuple[int, int]]:
    """Cut rows into ranges of about equal work, at least `least` each. `bounds` is the running sum of the work."""
    rows, total = len(bounds) - 1, int(bounds[-1])
    if total < 2 * least:
        return [(0, rows)]
    count = min(thread_count() * per_thread, total // least)
    return list(pairwise(sorted({0, *np.searchsorted(bounds, np.arange(1, count) * total // count).tolist(), rows})))


@functools.cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def single_threaded_blas(wanted: bool = True) -> Iterator[None]:
    """Limit BLAS to one thread within the block.

    The limit is the whole process's, so only one thread at a time sets and restores it.
    """
    with contextlib.ExitStack() as cleanup:
        if wanted and _limiting.acquire(blocking=False):
            cleanup.callback(_limiting.release)
            cleanup.enter_context(_controller().limit(limits=1, user_api="blas"))
        yield
