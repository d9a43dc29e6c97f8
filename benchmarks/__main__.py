"""Measure textsim, and print the figures as a Markdown table."""

import argparse
import importlib
import os
import platform
import time
from pathlib import Path

from benchmarks import publish
from benchmarks.harness import Data, Row, cores, duration

SUITES = (
    "races",
    "timings",
    "startup",
    "agreement",
    "quality",
    "typos",
    "names",
    "classifiers",
    "fusion",
    "passages",
    "meaning",
    "duplicates",
    "reuse",
    "updates",
    "scale",
    "serving",
    "cluster",
)


def _lines(rows):
    """A suite that yields lines of Markdown in place of Rows brings its own head."""
    for number, row in enumerate(rows):
        if isinstance(row, Row) and not number:
            yield from Row.head()
        yield row.markdown() if isinstance(row, Row) else row


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder that docs/benchmarks.md describes")
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("parts", nargs="*", metavar="part", help="for races and timings: only these jobs or corpora")
    parser.add_argument("--cores", type=int, help="use only this many cores, for textsim and its peers alike")
    parser.add_argument("--documents", type=int, help="take only this many of each corpus, for a quick try")
    parser.add_argument("--cache", type=Path, help="a folder that keeps tantivy's indexes between runs")
    parser.add_argument("--write", action="store_true", help="put the table in docs/benchmarks.md")
    arguments = parser.parse_args()
    if arguments.parts and arguments.suite not in ("races", "timings"):
        parser.error(f"{arguments.suite} has no parts")
    if arguments.write and (arguments.documents or (arguments.parts and arguments.suite != "races")):
        parser.error("--write needs whole corpora and, except for races, the whole suite")
    if arguments.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    if arguments.cache:
        arguments.cache.mkdir(parents=True, exist_ok=True)
    data = Data(arguments.data, tuple(arguments.parts), arguments.documents, arguments.cache)
    print(f"{cores()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    start, table = time.perf_counter(), []
    for line in _lines(importlib.import_module(f"benchmarks.{arguments.suite}").run(data)):
        print(line, flush=True)
        table.append(line)
    print(f"\nThat took {duration(time.perf_counter() - start)}.")
    if arguments.write:
        publish.write(arguments.suite, table, is_whole=not arguments.parts)


if __name__ == "__main__":
    main()
