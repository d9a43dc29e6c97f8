"""textsim's own time for every public name, command and route, on corpora whose sizes are ten times apart.

A job is a function from a Corpus to seconds. Its name begins with the public name, command or route that it times.
"""

import gc
import sys
from itertools import pairwise

from benchmarks.corpus import Corpus
from benchmarks.harness import LARGE, duration, table_head, table_line
from benchmarks.timings import commands, index, routes, toolkit

INTERFACES = {"library": index.JOBS | toolkit.JOBS, "command": commands.JOBS, "http": routes.JOBS}
_DIVISORS = (100, 10, 1)
_SUPERLINEAR = 20  # times as long for ten times the documents; sorting and cache misses explain less
_NOISE = 0.02  # seconds
_REHEARSAL = 1000


def growth(times):
    """A flag for the steepest step between the times of sizes that are ten times apart, or nothing."""
    steepest = max((later / earlier for earlier, later in pairwise(times) if later > _NOISE), default=0)
    return f"**{steepest:.0f}x**" if steepest > _SUPERLINEAR else ""


def _seconds(jobs, data, name, size):
    print(f"Timing {size:,} {name}", file=sys.stderr)
    with Corpus(data, name, size) as corpus:
        seconds = {label: job(corpus) for label, job in jobs.items()}
    gc.unfreeze()
    return seconds


def _label(interface, job):
    name, comma, variant = job.partition(", ")
    return f"`{'textsim ' * (interface == 'command')}{name}`{comma}{variant}"


def run(data):
    interfaces, names = data.choose(INTERFACES, LARGE)
    jobs = {_label(interface, name): job for interface in interfaces for name, job in INTERFACES[interface].items()}
    sizes = {name: [len(data.texts(name)) // divisor for divisor in _DIVISORS] for name in names}
    _seconds(jobs, data, names[0], _REHEARSAL)  # compiles and loads the code
    columns = {name: [_seconds(jobs, data, name, size) for size in sizes[name]] for name in names}
    yield from table_head(["Job", *(f"{size:,} {name}" for name in names for size in sizes[name]), "Superlinear"])
    for label in jobs:
        times = {name: [column[label] for column in columns[name]] for name in names}
        flags = ", ".join(f"{growth(each)} on {name}" for name, each in times.items() if growth(each))
        yield table_line([label, *(duration(seconds) for each in times.values() for seconds in each), flags])
