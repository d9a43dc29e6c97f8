"""`textsim serve` over loopback: what a request adds to the library call, and many clients during writes."""

import asyncio
import itertools
import json
import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

import textsim
from benchmarks.harness import Row, duration
from benchmarks.loopback import EMPTY_SERVER, caller, server

CLIENTS, SECONDS = 32, 30
WRITE_PAUSES = (1, 0.25)
MARK, MARKED = "zzyzx", 5  # every commit replaces all the documents that hold this word
AS_THE_PAGE = {"highlight": True, "explain": True, "suggest": True}


def _search_path(query, **options):
    return f"/api/search?{urlencode({'q': query, **options})}"


def _seconds(function, argument):
    start = time.perf_counter()
    function(argument)
    return time.perf_counter() - start


def _spread(seconds):
    return "median {}, 99th percentile {}".format(*map(duration, np.percentile(seconds, [50, 99])))


def _overheads(index, port, queries):
    def with_evidence(query):
        hits = index.search(query)
        return [(hit.highlights, hit.explain()) for hit in hits], hits.did_you_mean

    with server(*EMPTY_SERVER) as (empty_port, _):
        ours, empty = caller(port), caller(empty_port)
        for job, library, options in (
            ("A search request", index.search, {}),
            ("With highlights, explanations and a suggestion", with_evidence, AS_THE_PAGE),
        ):
            times = [[], [], []]
            # They take turns in short stretches, so that all meet the same noise. The first pass warms up.
            for part in [queries[:200], *(queries[start : start + 100] for start in range(0, len(queries), 100))]:
                paths = [_search_path(query, **options) for query in part]
                for kept, (call, arguments) in zip(
                    times, ((ours, paths), (library, part), (empty, ["/"] * len(part))), strict=True
                ):
                    kept += [_seconds(call, argument) for argument in arguments]
            served, called, routed = np.array(times)[:, 200:]
            extra = np.median(served - called - routed)
            yield Row(
                job,
                "reviews",
                f"{1 / served.mean():,.0f} a second, {_spread(served)}",
                f"library {duration(np.median(called))} + empty route {duration(np.median(routed))}",
                f"{extra * 1000:+.2f} ms",
                "at most +1 ms",
                extra <= 0.001,
            )


def _marked(generation):
    return [{"id": f"mark-{n}", "text": f"{MARK} {generation}", "generation": generation} for n in range(MARKED)]


def _write(path, texts, pause):
    """The time at which each generation had been committed."""
    committed = []
    with textsim.Index(path) as index:
        end = time.time() + SECONDS
        while time.time() < end:
            index.add([*_marked(len(committed) + 1), texts[len(committed) % len(texts)]])
            committed.append(time.time())
            time.sleep(pause)
    return committed


async def _crowd(port, pid, queries, is_over):
    """Each answer's start, seconds, status and, for the marked word, generations; and the memory each second."""
    answers, memory, paths = [], [], itertools.cycle([*map(_search_path, queries)])

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for turn in itertools.takewhile(lambda _: not is_over(), itertools.count()):
            is_probe, start = turn % 5 == 0, time.time()
            writer.write(
                f"GET {_search_path(MARK) if is_probe else next(paths)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
            )
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            status = int(head.split()[1])
            hits = json.loads(body)["hits"] if is_probe and status == 200 else None
            seen = None if hits is None else [hit["metadata"].get("generation") for hit in hits]
            answers.append((start, time.time() - start, status, seen))
        writer.close()

    async def watch():
        while not is_over():
            memory.append(int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024)
            await asyncio.sleep(0.25)

    await asyncio.gather(watch(), *(client() for _ in range(CLIENTS)))
    return answers, memory


def _under_load(path, port, pid, queries, pause):
    with textsim.Index(path) as index:
        index.add(_marked(0))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        writing = pool.submit(_write, path, queries, pause)
        answers, memory = asyncio.run(_crowd(port, pid, queries, writing.done))
    committed = writing.result()
    starts, seconds, statuses, _ = zip(*answers, strict=True)
    errors = sum(status != 200 for status in statuses)
    # An answer has all the marked documents of one commit, which is no older than the last before the request.
    probes = [(start, seen) for start, _, _, seen in answers if seen is not None]
    wrong = sum(
        not seen or seen != seen[:1] * MARKED or seen[0] < np.searchsorted(committed, start) for start, seen in probes
    )
    yield Row(
        f"{CLIENTS} clients for {SECONDS} s, while another process makes {len(committed)} commits",
        "reviews",
        f"{len(answers) / np.ptp(starts):,.0f} a second, {_spread(seconds)}",
        "",
        f"{errors} errors in {len(answers):,}; {wrong} inconsistent in {len(probes):,} checked",
        "none",
        errors == wrong == 0,
    )
    thirds = [np.median(third) for third in np.array_split(memory, 3)]
    yield Row(
        "The server's memory in each third of that time",
        "reviews",
        f"{', '.join(f'{each:,.0f}' for each in thirds)} MiB; peak {max(memory):,.0f} MiB",
        "",
        f"{thirds[2] / thirds[1] - 1:+.1%} from the second to the last",
        "flat, within 5%",
        thirds[2] <= 1.05 * thirds[1],
    )


def _reviewing(port, queries):
    review, search = caller(port), caller(port)

    def counts(threshold):
        review("/api/duplicates", json.dumps({"threshold": threshold}))

    counts(0.95)
    first, again = _seconds(counts, 0.8), _seconds(counts, 0.8)
    yield Row("Duplicate counts and ten groups", "reviews", f"{duration(first)}; asked again, {duration(again)}")
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(lambda: [counts(threshold) for threshold in (0.85, 0.9)])
        during = itertools.takewhile(lambda _: not work.done(), itertools.cycle(queries))
        seconds = [_seconds(search, _search_path(query)) for query in during]
    work.result()
    yield Row(
        "A search while duplicates are being found", "reviews", f"{_spread(seconds)}, worst {duration(max(seconds))}"
    )


def run(data):
    queries = data.query_texts("reviews")
    with tempfile.TemporaryDirectory() as folder, textsim.Index(path := Path(folder, "index.db")) as index:
        index.add(data.records("reviews"))
        with server("-m", "textsim", "serve", "-i", path, "--port", 0) as (port, pid):
            yield from _overheads(index, port, queries)
            for pause in WRITE_PAUSES:
                yield from _under_load(path, port, pid, queries, pause)
            yield from _reviewing(port, queries)
