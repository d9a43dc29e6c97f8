"""Run the steps of `textsim.preparation` in other processes, since numba compiles on one core in each."""

import atexit
import contextlib
import os
import subprocess
import sys
from pathlib import Path

from textsim.runtime.threads import thread_count


def start_step(name: str) -> "subprocess.Popen[str]":
    """Start a process for one step. Its standard error, which is a pipe, says why if it fails."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "textsim.preparation", name],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )


def start_ahead(name: str, folder: Path) -> None:
    """Take a step on another core, if nothing has made the `folder` of its kernels yet. It ends with this process."""
    if not folder.exists() and thread_count() > 1 and not getattr(sys, "frozen", False):
        with contextlib.suppress(OSError):  # another process was first, or the cache cannot be written
            folder.mkdir(parents=True)
            atexit.register(_stop, start_step(name))


def _stop(step: "subprocess.Popen[str]") -> None:
    step.kill()
    step.communicate()
