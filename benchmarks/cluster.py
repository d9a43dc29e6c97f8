"""Duplicates on a Dask cluster of two one-thread workers, beside the same command in one process."""

import json
import logging
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import xxhash
from distributed import Client, LocalCluster, get_task_stream

from benchmarks.harness import LARGE, Row, duration, in_new_process, memory, timed
from textsim.distributed import duplicates

_WORKER_LIMIT = 1_000_000_000
_LARGE_CORPUS = 500_000


@contextmanager
def _cluster(**settings):
    settings |= {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    settings["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        yield client


def _command(*arguments):
    command = [sys.executable, "-m", "textsim", "duplicates", *map(str, arguments)]
    return timed(subprocess.run, command, check=True, capture_output=True, timeout=600)[0]


def _digest(*paths):
    digest = xxhash.xxh3_128()
    for path in paths:
        digest.update(path.read_bytes())
    return digest.digest()


def _check_same(cleaned, folder):
    assert _digest(cleaned) == _digest(*sorted((folder / "cleaned").iterdir())), "the cleaned corpora differ"
    shutil.rmtree(folder)


def whole_commands(data, folder):
    for corpus in LARGE:
        path, cleaned, output = data.unpack(corpus, folder / f"{corpus}.jsonl"), folder / "clean.jsonl", folder / "out"
        alone = _command(path, "-o", cleaned)
        with _cluster() as client:  # its workers have not yet loaded textsim
            standing = _command(path, "-o", output, "--scheduler", client.scheduler.address)
        _check_same(cleaned, output)
        local = _command(path, "-o", output, "--scheduler", "local")
        _check_same(cleaned, output)
        for job, seconds in (("a running cluster", standing), ("--scheduler local", local)):
            peer, result = f"in one process {duration(alone)}", f"{seconds / alone:.2f}x the time"
            job = f"duplicates -o, {job}; same output"
            yield Row(job, corpus, duration(seconds), peer, result, "at most 2x", seconds <= 2 * alone)


def _compute_seconds(task):
    return sum(each["stop"] - each["start"] for each in task["startstops"] if each["action"] == "compute")


def partitions(data, folder):
    """Shuffled bytes count every hop, also between tasks on one worker."""
    with _cluster() as client:
        for corpus in LARGE:
            path = data.unpack(corpus, folder / f"{corpus}.jsonl")
            (sample := folder / "sample.jsonl").write_bytes(b"".join(path.read_bytes().splitlines(True)[:5000]))
            duplicates(sample, client=client)  # loads the kernels
            for count in (4, 16, 64):
                with get_task_stream(client) as stream:
                    seconds, _ = timed(duplicates, path, client=client, partition_bytes=path.stat().st_size // count)
                received = [task["nbytes"] for task in stream.data if task["key"][0].startswith("receive")]
                slowest = max(stream.data, key=_compute_seconds)
                result = (
                    f"{sum(received) / 1e6:.0f} MB shuffled, at most {max(received) / 1e6:.1f} MB to a task; "
                    f"longest of {len(stream.data):,} tasks {duration(_compute_seconds(slowest))} "
                    f"({slowest['key'][0].partition('-')[0]})"
                )
                yield Row(f"duplicates in {count} partitions", corpus, duration(seconds), result=result)


def _clean_in_process(path, cleaned):
    from textsim.cli import cli

    with open(cleaned.with_suffix(".log"), "w") as sys.stdout:
        seconds, _ = timed(cli, ["duplicates", str(path), "-o", str(cleaned)], standalone_mode=False)
    sys.stdout = sys.__stdout__
    return seconds, memory()


def beyond_memory(data, folder):
    """All statutes, and then texts that join the start of one to the end of another."""
    texts, chance = data.texts("statutes"), random.Random(0)
    path, cleaned, output = folder / "large.jsonl", folder / "clean.jsonl", folder / "out"
    with path.open("w", encoding="utf-8") as file:
        for row in range(_LARGE_CORPUS):
            start, end = [texts[row]] * 2 if row < len(texts) else chance.choices(texts, k=2)
            text = start[: len(start) // 2] + end[len(end) // 2 :]
            print(json.dumps({"id": row, "text": text}, ensure_ascii=False), file=file)
    alone, peak = in_new_process(_clean_in_process, path, cleaned)
    with _cluster(memory_limit=_WORKER_LIMIT) as client:
        workers = set(client.nthreads())
        seconds = _command(path, "-o", output, "--scheduler", client.scheduler.address)
        restarts, peaks = len(workers - set(client.nthreads())), client.run(memory).values()
    _check_same(cleaned, output)
    yield Row(
        f"duplicates -o on 2 workers of {_WORKER_LIMIT / 1e6:.0f} MB; same output",
        f"{_LARGE_CORPUS:,} spliced statutes, {path.stat().st_size / 1e6:.0f} MB",
        f"{duration(seconds)}, a worker's peak {max(peaks) / 1e6:.0f} MB, {restarts} restarts",
        f"in one process {duration(alone)}, {peak / 1e6:.0f} MB",
        f"{peak / (2 * _WORKER_LIMIT):.1f}x the combined limit",
        "completes at 2x",
        peak >= 4 * _WORKER_LIMIT,
    )


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        for part in (whole_commands, partitions, beyond_memory):
            yield from part(data, Path(folder))
