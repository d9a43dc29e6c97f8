"""Every use of numba's private parts. Each is an improvement that is left out if this numba lacks the part."""

import functools
import importlib
from collections.abc import Callable
from typing import Any


def _find(module: str, name: str) -> Any:
    """A name in one of numba's modules, or None if either is gone."""
    try:
        return getattr(importlib.import_module(module), name, None)
    except ImportError:
        return None


def known_options(**options: bool) -> dict[str, bool]:
    """Those of some undocumented compiler options that this numba accepts."""
    accepted = _find("numba.core.cpu", "CPUTargetOptions")
    return {name: value for name, value in options.items() if hasattr(accepted, name)}


def load_without_compiler(dispatcher: Callable[..., object]) -> None:
    """Make a cached kernel load sooner.

    Before it reads its cache, numba imports all that it can compile, and SciPy with it. Machine code needs only
    numba's runtime.
    """
    cache: Any = getattr(dispatcher, "_cache", None)
    load = getattr(cache, "_load_overload", None)
    guard = getattr(cache, "_guard_against_spurious_io_errors", None)
    start_runtime = getattr(_find("numba.core.runtime", "rtsys"), "initialize", None)
    if load is None or guard is None or start_runtime is None:
        return

    def load_overload(signature: object, context: object) -> object:
        start_runtime(context)
        with guard():
            return load(signature, context)

    cache.load_overload = load_overload


def make_interrupts_safe() -> None:
    """Keep Ctrl+C during a kernel from crashing Python.

    A kernel finds the types of its results through a Python function of numba's, and crashes if the interrupt is
    raised there. Behind `functools.cache`, that function runs only once for each type.
    """
    unpickle = _find("numba.core.serialize", "_numba_unpickle")
    if unpickle is not None:
        vars(importlib.import_module("numba.core.serialize"))["_numba_unpickle"] = functools.cache(unpickle)
