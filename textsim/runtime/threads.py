"""Run kernels side by side. Pools live for one call, so nothing is left to break after a fork."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from textsim.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """TEXTSIM_THREADS if it is set, or else the number of cores that this process may use."""
    if setting := os.environ.get("TEXTSIM_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"TEXTSIM_THREADS is {setting!r}; set it to a whole number from 1 up, or unset it.")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `function` to each item on all cores, and return the results in order."""
    work = list(items)
    if len(work) < 2 or thread_count() == 1:
        return [function(item) for item in work]
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, work))
