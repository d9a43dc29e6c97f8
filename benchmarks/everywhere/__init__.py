"""Every public operation through every interface, on small and large inputs, the worst ratio to the best peer first.

A job is a function from a Trial to a Timing, or to None where it does not apply. Its name begins with the public name,
the command or the route that it times.
"""

import gc
import sys
import time

from benchmarks.everywhere import analysing, commands, grouping, holding, modelling, ranking, requests, spelling
from benchmarks.everywhere.corpora import COLLECTIONS, rehearsal
from benchmarks.everywhere.floors import floors
from benchmarks.everywhere.tables import ratio_table, sorted_rows
from benchmarks.everywhere.trial import Trial

INTERFACES = {
    "library": analysing.JOBS | holding.JOBS | ranking.JOBS | spelling.JOBS | grouping.JOBS | modelling.JOBS,
    "command": commands.JOBS,
    "http": requests.JOBS,
}


def _timings(collection, interfaces):
    start = time.perf_counter()
    with Trial(collection) as trial:
        for interface in interfaces:
            for name, job in INTERFACES[interface].items():
                if timing := job(trial):
                    yield (interface, name, collection.label), timing
    del trial
    gc.unfreeze()
    print(f"{collection.label} took {time.perf_counter() - start:.0f} s", file=sys.stderr)


def run(data):
    if unknown := set(data.only) - {*INTERFACES, *COLLECTIONS}:
        sys.exit(f"There is no part {min(unknown)}. Choose from {', '.join([*INTERFACES, *COLLECTIONS])}.")
    interfaces, collections = (
        [name for name in names if name in data.only] or list(names) for names in (INTERFACES, COLLECTIONS)
    )
    list(_timings(rehearsal(data), interfaces))  # compiles and loads all code, on both sides
    timings = dict(each for name in collections for each in _timings(COLLECTIONS[name](data), interfaces))
    yield from sorted_rows(timings)
    yield from floors()
    yield from (ratio_table(timings, interface, INTERFACES[interface]) for interface in interfaces)
