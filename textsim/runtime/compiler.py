"""Decorators that compile functions with numba and cache them in the user's cache folder."""

import contextlib
import functools
import hashlib
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event, serialize
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from textsim.runtime.cache import announce_preparation, cache_folder

Array = np.ndarray[Any, np.dtype[Any]]
Function = TypeVar("Function", bound=Callable[..., Any])

_HELPER_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_NOTICEABLE_SECONDS = 2
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from textsim\.([\w.]+) import", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and checks no array bounds."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # numba reads this setting only here, so other libraries' caches stay where they are.
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_folder() / "kernels" / _source_digest(Path(function.__code__.co_filename)))
    try:
        with contextlib.suppress(RuntimeError):  # nowhere is writable: compile in each process
            dispatcher._cache = _KernelCache(function)
    finally:
        numba.config.CACHE_DIR = previous
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """Let kernels call a function that allocates nothing. Called from Python, it stays plain Python.

    Without numba's runtime (`_nrt`), passing an array costs no atomic reference count.
    """
    return cast(Function, register_jitable(**_HELPER_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper for inner loops, where a call would cost more than its body."""
    return cast(Function, register_jitable(forceinline=True, **_HELPER_OPTIONS)(function))


@functools.cache
def _source_digest(path: Path) -> str:
    """Digest a module and all of ours that it imports: numba alone misses edits to a callee in another file."""
    source = path.read_bytes()
    digest = hashlib.sha256(source + str(numba.config.BOUNDSCHECK).encode())
    for module in _IMPORT.findall(source):
        imported = _PACKAGE.joinpath(*module.decode().split(".")).with_suffix(".py")
        if imported.exists():
            digest.update(_source_digest(imported).encode())
    return digest.hexdigest()[:16]


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it can compile, and SciPy with it. Machine code needs only the runtime."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains a pause once compiling has taken long enough to be noticed."""

    def __init__(self) -> None:
        self._first_start: float | None = None

    def on_start(self, compilation: Any) -> None:
        if str(compilation.data["dispatcher"].py_func.__module__).startswith("textsim."):
            self._first_start = self._first_start or time.monotonic()
            if time.monotonic() - self._first_start > _NOTICEABLE_SECONDS:
                announce_preparation()

    def on_end(self, compilation: Any) -> None:
        """numba requires both callbacks."""


# A kernel finds the types of its results through this function. Ctrl+C would strike in its Python code, and numba then
# crashes. A cache runs none.
serialize._numba_unpickle = functools.cache(serialize._numba_unpickle)
event.register("numba:compile", _CompileNotice())
