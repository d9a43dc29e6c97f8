"""The user's cache folder: what is slow to make and safe to lose."""

import contextlib
import functools
import logging
import os
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

Arrays = dict[str, np.ndarray[Any, np.dtype[Any]]]


def cache_folder() -> Path:
    return Path(os.environ.get("TEXTSIM_CACHE") or platformdirs.user_cache_dir("textsim"))


@functools.cache
def announce_preparation() -> None:
    """Explain the pause, once. Python shows a warning on standard error even where logging is not set up."""
    logging.getLogger("textsim").warning(
        "textsim is preparing for the first use of this feature. Later runs skip this."
    )


def cached_arrays(name: str, build: Callable[[], Arrays]) -> Arrays:
    """Load arrays from the cache, or build and save them if they are missing or damaged."""
    path = cache_folder() / f"{name}.npz"
    # The archive checks each member's CRC as it is read, and damage can raise nearly anything.
    with contextlib.suppress(Exception), path.open("rb") as file, np.load(file) as archive:
        return {str(key): archive[key] for key in archive["names"]}
    announce_preparation()
    arrays = build()
    # Processes that start together each write their own draft of the same arrays; the last rename wins.
    draft = path.with_suffix(f".{uuid.uuid4().hex}.npz")
    with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(draft, allow_pickle=False, names=list(arrays), **arrays)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return arrays
