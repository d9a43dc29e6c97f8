"""The user's cache folder: what is slow to make and safe to lose."""

import contextlib
import functools
import logging
import os
import threading
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from textsim.runtime.atomic import write_atomically

Arrays = dict[str, np.ndarray[Any, np.dtype[Any]]]

_LONGEST_WAIT = 120  # seconds


def cache_folder() -> Path:
    """TEXTSIM_CACHE if it is set, or else the system's cache folder for this user."""
    return Path(os.environ.get("TEXTSIM_CACHE") or platformdirs.user_cache_dir("textsim"))


def is_cache_writable() -> bool:
    with contextlib.suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    return os.access(cache_folder(), os.W_OK)


@contextlib.contextmanager
def turn(name: str) -> Iterator[None]:
    """Wait until no other process is making this part of the cache, but not for one that hangs."""
    from filelock import FileLock

    with contextlib.ExitStack() as held:
        with contextlib.suppress(OSError):  # a timeout, or a folder that cannot be written
            held.enter_context(FileLock(cache_folder() / "locks" / name, timeout=_LONGEST_WAIT))
        yield


@functools.cache
def announce_preparation() -> None:
    """Explain the pause, once. Python shows a warning on standard error even where logging is not set up."""
    later = (
        "Later runs skip this."
        if is_cache_writable()
        else f"Every run will, since {cache_folder()} cannot be written. Set TEXTSIM_CACHE to a folder that can."
    )
    logging.getLogger("textsim").warning("textsim is preparing for the first use of this feature. %s", later)


def loaded_once(load: Callable[[], Arrays]) -> Callable[[], Arrays]:
    """Like `functools.cache`, but threads that arrive together wait for one load, which may need a JVM."""
    locks: dict[int, threading.Lock] = {}  # by process: a forked child must not wait for its parent's thread
    remembered = functools.cache(load)

    @functools.cache
    def load_in_turn() -> Arrays:
        with locks.setdefault(os.getpid(), threading.Lock()):
            return remembered()

    return load_in_turn


def _read_member(archive: zipfile.ZipFile, name: str) -> np.ndarray[Any, np.dtype[Any]]:
    with archive.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member)
        member.read()  # the CRC is checked at the member's end, which a damaged shape would stop short of
    return array


def _read_arrays(path: Path) -> Arrays | None:
    with contextlib.suppress(Exception), zipfile.ZipFile(path) as archive:  # damage can raise nearly anything
        return {str(key): _read_member(archive, key) for key in _read_member(archive, "names")}
    return None


def cached_arrays(name: str, build: Callable[[], Arrays]) -> Arrays:
    """Load arrays from the cache, or build and save them if they are missing or damaged."""
    path = cache_folder() / f"{name}.npz"
    if (arrays := _read_arrays(path)) is not None:
        return arrays
    announce_preparation()
    with turn(name):
        if (arrays := _read_arrays(path)) is None:
            arrays = build()
            with contextlib.suppress(OSError), write_atomically(path) as (draft,):  # a failure costs only time
                np.savez(draft, allow_pickle=False, names=list(arrays), **arrays)
    return arrays
