"""What any program of this kind pays before it does anything."""

import subprocess
import sys

from benchmarks.everywhere.timing import Inputs, best, seconds_each
from benchmarks.harness import Row, duration
from benchmarks.loopback import EMPTY_SERVER, caller, server


def floors():
    for code in ("pass", "import numpy", "import numba"):
        seconds = best(lambda code=code: subprocess.run([sys.executable, "-c", code], check=True))[0]
        yield Row(f'Floor: `python -c "{code}"`', "", "", duration(seconds))
    with server(*EMPTY_SERVER) as (port, _):
        seconds = seconds_each(caller(port), Inputs(["/"] * 100, ["/"] * 500))
    yield Row("Floor: an empty FastAPI route, with this client", "", "", duration(seconds))
