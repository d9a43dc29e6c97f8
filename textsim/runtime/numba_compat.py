"""Every use of numba's private parts. Each is an improvement that is left out if this numba lacks the part."""

import contextlib
import functools
import importlib
import os
from collections.abc import Callable
from typing import Any, NamedTuple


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


class _Locator(NamedTuple):
    """Tells numba where a kernel is cached. numba's own locators pass over a folder that can only be read."""

    folder: str

    def from_function(self, function: object, source_file: str) -> "_Locator":
        return self

    def get_cache_path(self) -> str:
        return self.folder

    def ensure_cache_path(self) -> None:
        os.makedirs(self.folder, exist_ok=True)

    def get_source_stamp(self) -> str:
        return os.path.basename(self.folder)  # a digest of the sources, so their times and places do not matter

    def get_disambiguator(self) -> str:
        return "kernel"


def cache_in(dispatcher: Any, folder: str, turn: Callable[[], contextlib.AbstractContextManager[object]]) -> None:
    """Keep a kernel's machine code in `folder`. Only the process that holds `turn()` compiles and saves it."""
    implementation = _find("numba.core.caching", "CacheImpl")
    locators = getattr(implementation, "_locator_classes", None)
    if locators is None:
        return
    implementation._locator_classes = [_Locator(folder)]  # only for now, so other libraries' caches stay where they are
    try:
        dispatcher.enable_caching()
    finally:
        implementation._locator_classes = locators
    _load_without_compiler(dispatcher._cache)
    _compile_in_turn(dispatcher, turn)


def _load_without_compiler(cache: Any) -> None:
    """Make a cached kernel load sooner.

    Before it reads its cache, numba imports all that it can compile, and SciPy with it. Machine code needs only
    numba's runtime.
    """
    load = getattr(cache, "_load_overload", None)
    start_runtime = getattr(_find("numba.core.runtime", "rtsys"), "initialize", None)
    if load is None or start_runtime is None:
        return

    def load_overload(signature: object, context: object) -> object:
        start_runtime(context)
        return load(signature, context)

    cache.load_overload = load_overload


def _compile_in_turn(dispatcher: Any, turn: Callable[[], contextlib.AbstractContextManager[object]]) -> None:
    """Make other processes wait for the one that compiles, and then load its work.

    That saves work, and more: two that save at once can file one's machine code under the other's signature.
    """
    compiler_lock = _find("numba.core.compiler_lock", "global_compiler_lock") or contextlib.nullcontext()
    cache, compile_and_save, held = dispatcher._cache, dispatcher.compile, contextlib.ExitStack()
    load, save = _or_nothing(cache.load_overload), _or_nothing(cache.save_overload)

    def load_or_wait(signature: object, context: object) -> object:
        found = load(signature, context)
        if found is None:
            held.enter_context(turn())
            found = load(signature, context)
        return found

    def compile_and_release(signature: object) -> object:
        with compiler_lock, held:
            return compile_and_save(signature)

    cache.load_overload, cache.save_overload, dispatcher.compile = load_or_wait, save, compile_and_release


def _or_nothing(use_cache: Callable[[object, object], object]) -> Callable[[object, object], object]:
    """A cache that cannot be read or written costs only time."""

    def attempt(signature: object, argument: object) -> object:
        with contextlib.suppress(OSError):
            return use_cache(signature, argument)
        return None

    return attempt


def make_interrupts_safe() -> None:
    """Keep Ctrl+C during a kernel from crashing Python.

    A kernel finds the types of its results through a Python function of numba's, and crashes if the interrupt is
    raised there. Behind `functools.cache`, that function runs only once for each type.
    """
    unpickle = _find("numba.core.serialize", "_numba_unpickle")
    if unpickle is not None:
        vars(importlib.import_module("numba.core.serialize"))["_numba_unpickle"] = functools.cache(unpickle)
