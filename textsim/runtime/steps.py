"""Run the steps of `textsim.preparation` in other processes, since numba compiles on one core in each."""

import atexit
import contextlib
import os
import subprocess
import sys
from pathlib import Path

from textsim.errors import TextsimError
from textsim.runtime.threads import thread_count


def _start(name: str) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "textsim.preparation", name],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )


def run_step(name: str) -> None:
    """Take a step, and wait for it."""
    step = _start(name)
    complaints = step.communicate()[1].strip().splitlines()
    if step.returncode:
        raise TextsimError(f"Preparing {name} failed: {(complaints or [f'exit status {step.returncode}'])[-1]}")


def start_ahead(name: str, folder: Path) -> None:
    """Take a step on another core, if nothing has made the `folder` of its kernels yet. It ends with this process."""
    if not os.path.exists(folder) and thread_count() > 1 and not getattr(sys, "frozen", False):
        with contextlib.suppress(OSError):  # another process was first, or the cache cannot be written
            folder.mkdir(parents=True)
            atexit.register(_stop, _start(name))


def _stop(step: "subprocess.Popen[str]") -> None:
    step.kill()
    step.communicate()
