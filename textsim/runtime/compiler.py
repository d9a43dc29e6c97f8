"""Decorators that compile functions with numba and cache them in the user's cache folder."""

import functools
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted, register_jitable

from textsim.runtime import numba_compat
from textsim.runtime.cache import announce_preparation, cache_folder, turn
from textsim.runtime.digest import source_digest

Array = np.ndarray[Any, np.dtype[Any]]
Function = TypeVar("Function", bound=Callable[..., object])

# No C callback is made for each function, which shortens compiling.
_OPTIONS = {"error_model": "numpy", **numba_compat.known_options(no_cfunc_wrapper=True)}
# Without numba's runtime, passing an array costs no atomic reference count.
_HELPER_OPTIONS = {**_OPTIONS, **numba_compat.known_options(_nrt=False)}
_NOTICEABLE_SECONDS, _SECONDS_A_REPORT = 2, 3
_PACKAGE = str(Path(__file__).parents[1])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and checks no array bounds."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    if is_jitted(dispatcher):  # it is not under NUMBA_DISABLE_JIT
        folder = kernel_folder(function.__code__.co_filename)
        numba_compat.cache_in(dispatcher, str(folder), lambda: turn(f"{folder.name}-{function.__name__}"))
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Let kernels call a function that allocates nothing. Called from Python, it stays plain Python."""
    return cast(Function, register_jitable(**_HELPER_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper for inner loops, where a call would cost more than its body."""
    return cast(Function, register_jitable(forceinline=True, **_HELPER_OPTIONS)(function))


def kernel_folder(source_file: str) -> Path:
    """Where the machine code of a module's kernels is cached."""
    return cache_folder() / "kernels" / _folder_name(source_file)


@functools.cache
def _folder_name(source_file: str) -> str:
    # Another numba would reuse the names of files, and a kill between two of them could leave stale code in force.
    checked = "-checked" if numba.config.BOUNDSCHECK else ""
    return f"{source_digest(source_file, _PACKAGE)}-{numba.__version__}{checked}"


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains a pause once compiling has taken long enough to be noticed, and then reports how it goes."""

    def __init__(self) -> None:
        self._start = self._spent = self._reported = 0.0
        self._depth = self._count = 0  # a kernel compiles the kernels that it calls

    def on_start(self, compilation: event.Event) -> None:
        if not _is_kernel(compilation):
            return
        self._depth += 1
        if self._depth == 1:
            self._start = time.monotonic()
            if self._spent > _NOTICEABLE_SECONDS:
                announce_preparation()
            if self._spent > self._reported + _SECONDS_A_REPORT:
                self._reported = self._spent
                logging.getLogger("textsim").warning("  Kernels compiled in %.0f s: %d", self._spent, self._count)

    def on_end(self, compilation: event.Event) -> None:
        if _is_kernel(compilation):
            self._depth, self._count = self._depth - 1, self._count + 1
            self._spent += 0 if self._depth else time.monotonic() - self._start


def _is_kernel(compilation: event.Event) -> bool:
    dispatcher = compilation.data["dispatcher"]
    return str(dispatcher.py_func.__module__).startswith("textsim.") and "nogil" in dispatcher.targetoptions


numba_compat.make_interrupts_safe()
event.register("numba:compile", _CompileNotice())
