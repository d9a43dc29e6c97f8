"""Measure textsim beside its peers, in one run and on the same cores, and print Markdown tables."""

import argparse
import importlib
import os
import platform
from pathlib import Path

from benchmarks.harness import Data, cores

SUITES = (
    "races",
    "agreement",
    "analysis",
    "indexing",
    "search",
    "quality",
    "duplicates",
    "cluster",
    "growth",
    "typos",
    "fusion",
    "updates",
    "scale",
    "fuzzy",
    "toolkit",
    "serving",
    "everywhere",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder that docs/benchmarks.md describes")
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("parts", nargs="*", metavar="part", help="only these jobs or corpora of the suite")
    parser.add_argument("--cores", type=int, help="use only this many cores, for textsim and its peers alike")
    parser.add_argument("--documents", type=int, help="take only this many of each corpus, for a quick try")
    parser.add_argument("--cache", type=Path, help="a folder that keeps tantivy's indexes between runs")
    arguments = parser.parse_args()
    if arguments.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    if arguments.cache:
        arguments.cache.mkdir(parents=True, exist_ok=True)
    data = Data(arguments.data, tuple(arguments.parts), arguments.documents, arguments.cache)
    print(f"{cores()} cores, {platform.machine()}, Python {platform.python_version()}")
    print("\n| Job | Data | textsim | Peer | Result | Target |\n|---|---|---|---|---|---|")
    for row in importlib.import_module(f"benchmarks.{arguments.suite}").run(data):
        print(row if isinstance(row, str) else row.markdown(), flush=True)


if __name__ == "__main__":
    main()
