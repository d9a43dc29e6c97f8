"""Measure textsim beside its peers, in one run and on the same cores, and print Markdown tables."""

import argparse
import importlib
import os
import platform
from pathlib import Path

from benchmarks.harness import Data, cores

SUITES = (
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
    parser.add_argument("suites", nargs="*", metavar="suite", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument("--cores", type=int, help="use only this many cores, for textsim and its peers alike")
    parser.add_argument(
        "--only",
        nargs="+",
        default=(),
        metavar="part",
        help="for everywhere: collections such as reviews-100 or kolaw, and any of library, command and http",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}")
    if arguments.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    print(f"{cores()} cores, {platform.machine()}, Python {platform.python_version()}")
    for suite in arguments.suites or SUITES:
        print(f"\n### {suite}\n\n| Job | Data | textsim | Peer | Result | Target |\n|---|---|---|---|---|---|")
        for row in importlib.import_module(f"benchmarks.{suite}").run(Data(arguments.data, tuple(arguments.only))):
            print(row if isinstance(row, str) else row.markdown(), flush=True)


if __name__ == "__main__":
    main()
