"""The user's cache folder, and the notice that it is being filled."""

import functools
import logging
import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("TEXTSIM_CACHE") or platformdirs.user_cache_dir("textsim"))


@functools.cache
def announce_preparation() -> None:
    """Explain the pause, once. Python shows a warning on standard error even where logging is not set up."""
    logging.getLogger("textsim").warning("textsim is preparing for its first use here. Later runs skip this.")
