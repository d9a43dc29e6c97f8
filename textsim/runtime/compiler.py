"""Decorators that compile functions with numba and cache them in the user's cache folder."""

import contextlib
import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted, register_jitable

from textsim.runtime import numba_compat
from textsim.runtime.cache import announce_preparation, cache_folder
from textsim.runtime.digest import source_digest

Array = np.ndarray[Any, np.dtype[Any]]
Function = TypeVar("Function", bound=Callable[..., object])

# No C callback is made for each function, which shortens compiling.
_OPTIONS = {"error_model": "numpy", **numba_compat.known_options(no_cfunc_wrapper=True)}
# Without numba's runtime, passing an array costs no atomic reference count.
_HELPER_OPTIONS = {**_OPTIONS, **numba_compat.known_options(_nrt=False)}
_NOTICEABLE_SECONDS = 2
_PACKAGE = str(Path(__file__).parents[1])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and checks no array bounds."""
    folder = str(cache_folder() / "kernels" / _folder_name(function.__code__.co_filename))
    # numba reads this setting only as it decorates, so other libraries' caches stay where they are.
    previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        with contextlib.suppress(RuntimeError):  # nowhere is writable
            dispatcher = numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
            # If the folder is not writable, numba picks another, where machine code would outlive its sources.
            if is_jitted(dispatcher) and dispatcher.stats.cache_path.startswith(folder):
                numba_compat.load_without_compiler(dispatcher)
                return cast(Function, dispatcher)
    finally:
        numba.config.CACHE_DIR = previous
    return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Let kernels call a function that allocates nothing. Called from Python, it stays plain Python."""
    return cast(Function, register_jitable(**_HELPER_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper for inner loops, where a call would cost more than its body."""
    return cast(Function, register_jitable(forceinline=True, **_HELPER_OPTIONS)(function))


@functools.cache
def _folder_name(source_file: str) -> str:
    return source_digest(source_file, _PACKAGE) + ("-checked" if numba.config.BOUNDSCHECK else "")


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains a pause once compiling has taken long enough to be noticed."""

    def __init__(self) -> None:
        self._first_start: float | None = None

    def on_start(self, compilation: event.Event) -> None:
        if str(compilation.data["dispatcher"].py_func.__module__).startswith("textsim."):
            self._first_start = self._first_start or time.monotonic()
            if time.monotonic() - self._first_start > _NOTICEABLE_SECONDS:
                announce_preparation()

    def on_end(self, compilation: event.Event) -> None:
        """numba requires both callbacks."""


numba_compat.make_interrupts_safe()
event.register("numba:compile", _CompileNotice())
