"""What every suite shares. A suite is a module whose `run(data)` yields Rows, or the lines of a table."""

import functools
import gc
import itertools
import json
import lzma
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

LARGE = ("reviews", "statutes")
ENGINE = "mecab-ko + tantivy"
COMMAND = Path(sys.executable).with_name("textsim")


@dataclass(frozen=True)
class Data:
    folder: Path
    only: tuple[str, ...] = ()  # the parts to run, in a suite that has parts
    documents: int | None = None  # the most to take from a corpus
    cache: Path | None = None  # where tantivy's indexes are kept between runs

    def choose(self, *kinds):
        """For each kind of part, those that were asked for, or all if none was."""
        known = [name for names in kinds for name in names]
        if unknown := set(self.only) - set(known):
            sys.exit(f"There is no part {min(unknown)}. Choose from {', '.join(known)}.")
        return [[name for name in names if name in self.only] or list(names) for names in kinds]

    def records(self, corpus):
        with lzma.open(self.folder / corpus / "docs.jsonl.xz") as lines:
            yield from map(json.loads, itertools.islice(lines, self.documents))

    def unpack(self, corpus, path):
        """Write the corpus there as JSON Lines."""
        with lzma.open(self.folder / corpus / "docs.jsonl.xz") as lines:
            path.write_bytes(b"".join(itertools.islice(lines, self.documents)))
        return path

    def texts(self, corpus):
        """New strings each time: Python keeps a string's hash and UTF-8 form, which would flatter a second pass."""
        return json.loads(_texts_as_json(self, corpus))

    def queries(self, corpus):
        with (self.folder / corpus / "queries.jsonl").open(encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]

    def query_texts(self, corpus):
        return [query["text"] for query in self.queries(corpus)]


@functools.cache
def _texts_as_json(data, corpus):
    return json.dumps([record["text"] for record in data.records(corpus)], ensure_ascii=False)


class Row(NamedTuple):
    job: str
    data: str
    ours: str
    peer: str = ""
    result: str = ""
    target: str = ""
    met: bool = True

    @staticmethod
    def head():
        return table_head(["Job", "Data", "textsim", "Peer", "Result", "Target"])

    def markdown(self):
        return table_line([*self[:5], self.target if self.met else f"{self.target} **missed**"])


def table_line(cells):
    return f"| {' | '.join(cells)} |"


def table_head(titles):
    return [table_line(titles), "|---" * len(titles) + "|"]


def race(job, data, ours, peer_name, peer, target=None):
    """A row for two times in seconds, where `target` is the speed-up wanted."""
    ratio = peer / ours
    wanted = f"{target:g}x" if target else ""
    return Row(
        job,
        data,
        duration(ours),
        f"{peer_name} {duration(peer)}",
        f"{speed_up(ratio)}x",
        wanted,
        ratio >= (target or 0),
    )


def speed_up(ratio):
    return f"{ratio:.1f}" if ratio >= 1 else f"{ratio:.2f}"


def duration(seconds):
    size, unit = next((size, unit) for size, unit in ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (0, "")) if seconds >= size)
    return f"{float(f'{seconds / size:.3g}'):g} {unit}" if size else f"{seconds * 1e9:.0f} ns"


def cores():
    return len(os.sched_getaffinity(0))


def timed(function, *arguments, **options):
    """The seconds that one call takes, and its result."""
    gc.collect()
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def stopwatch(function, *arguments):
    """The seconds of a short call. Unlike `timed` it collects no garbage, which would empty the processor's caches."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def take_turns(inputs, *functions):
    """Each function's mean seconds for an input. They take turns, so that all meet the same noise."""
    totals = [0.0] * len(functions)
    for start in range(0, len(inputs), 50):
        for place, function in enumerate(functions):
            totals[place] += sum(stopwatch(function, each) for each in inputs[start : start + 50])
    return [total / len(inputs) for total in totals]


def median_seconds(function, repeats=5):
    return statistics.median(timed(function)[0] for _ in range(repeats))


def warm_seconds(function, repeats=3):
    function()
    return median_seconds(function, repeats)


def run_program(*command):
    """Its output."""
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def in_new_process(function, *arguments):
    """For work whose memory is measured, or that leaves something behind, such as a JVM."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def memory(field="VmHWM", pid="self"):
    """A process's peak memory in bytes or, with "VmRSS", its present memory."""
    return int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024


def reset_peak_memory():
    Path("/proc/self/clear_refs").write_text("5")
