"""`textsim serve` over loopback: what a request adds to the library call, and many clients during writes."""

import asyncio
import contextlib
import itertools
import json
import multiprocessing
import re
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

import textsim
from benchmarks.corpus import Corpus
from benchmarks.harness import Row, duration, memory, stopwatch
from benchmarks.loopback import EMPTY_SERVER, caller, server

CLIENTS, SECONDS = 32, 30
MARK, MARKED = "zzyzx", 5  # every commit replaces all the documents that hold this word
PROBE_EVERY = 20  # requests, of which one asks for that word
WITH_EVIDENCE = {"highlight": True, "explain": True, "suggest": True}


class Server(NamedTuple):
    path: Path
    port: int
    pid: int
    queries: Iterator[str]  # none comes twice


class Load(NamedTuple):
    """What the clients saw."""

    rate: float  # answers a second
    seconds: list[float]  # of each answer
    errors: int
    probes: int
    inconsistent: int  # of the probes
    commits: int
    memory: list[float]  # the server's, in MiB, four times a second


def _search_path(query, **options):
    return f"/api/search?{urlencode({'q': query, **options})}"


def _spliced(queries):
    """Many more queries of the same kind: each joins the start of one to the end of another."""
    words, seen = [query.split() for query in queries], set()
    for shift in range(1, len(words)):
        for start, end in zip(words, words[shift:] + words[:shift], strict=True):
            query = " ".join(start[: (len(start) + 1) // 2] + end[(len(end) + 1) // 2 :])
            if query not in seen:
                seen.add(query)
                yield query


@contextlib.contextmanager
def served(corpus):
    """A warm server of a copy of the corpus's index."""
    with textsim.Index(path := corpus.copy(corpus.path)) as index:
        index.add(_marked(0))
    with server("-m", "textsim", "serve", "-i", path, "--port", 0) as (port, pid):
        call = caller(port)
        corpus.settle(lambda query, k=10: call(_search_path(query[:500], k=min(k, 100))))
        running = Server(path, port, pid, _spliced(corpus.queries))
        under_load(running, 0, 2)
        yield running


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
            ("With highlights, explanations and a suggestion", with_evidence, WITH_EVIDENCE),
        ):
            times = [[], [], []]
            # They take turns in short stretches, so that all meet the same noise. The first pass warms up.
            for part in [queries[:200], *(queries[start : start + 100] for start in range(0, len(queries), 100))]:
                paths = [_search_path(query, **options) for query in part]
                for kept, (call, arguments) in zip(
                    times, ((ours, paths), (library, part), (empty, ["/"] * len(part))), strict=True
                ):
                    kept += [stopwatch(call, argument) for argument in arguments]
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


def _write(path, texts, seconds):
    """Commit each text at even steps. Returns when that began, and when each generation had been committed."""
    with textsim.Index(path) as index:
        index.add(_marked(0))  # loads the code
        start, committed = time.time(), []
        for generation, text in enumerate(texts, 1):
            index.add([*_marked(generation), text])
            committed.append(time.time())
            time.sleep(max(0, start + seconds * generation / len(texts) - time.time()))
    return start, committed


async def _crowd(running, is_over):
    """Each answer's start, seconds, status and, for the marked word, generations; and the server's memory."""
    answers, sizes = [], []

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", running.port)
        for turn in itertools.takewhile(lambda _: not is_over(), itertools.count(1)):
            is_probe, start = turn % PROBE_EVERY == 0, time.time()
            path = _search_path(MARK if is_probe else next(running.queries))
            writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            status = int(head.split()[1])
            hits = json.loads(body)["hits"] if is_probe and status == 200 else None
            seen = None if hits is None else [hit["metadata"].get("generation") for hit in hits]
            answers.append((start, time.time() - start, status, seen))
        writer.close()

    async def watch():
        while not is_over():
            sizes.append(memory("VmRSS", running.pid) / 2**20)
            await asyncio.sleep(0.25)

    await asyncio.gather(watch(), *(client() for _ in range(CLIENTS)))
    return answers, sizes


def under_load(running, commits_a_second, seconds):
    """Many clients search as fast as they can, while another process commits."""
    if commits_a_second:
        texts = list(itertools.islice(running.queries, commits_a_second * seconds))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            writing = pool.submit(_write, running.path, texts, seconds)
            answers, sizes = asyncio.run(_crowd(running, writing.done))
        began, committed = writing.result()
    else:
        began, committed = time.time(), []
        answers, sizes = asyncio.run(_crowd(running, lambda: time.time() > began + seconds))
    answers = [answer for answer in answers if answer[0] >= began]
    starts, times, statuses, _ = zip(*answers, strict=True)
    # An answer has all the marked documents of one commit, which is no older than the last before the request.
    probes = [(start, seen) for start, _, _, seen in answers if seen is not None]
    inconsistent = sum(
        not seen or seen != seen[:1] * MARKED or seen[0] < np.searchsorted(committed, start) for start, seen in probes
    )
    errors, in_time = sum(status != 200 for status in statuses), sum(each <= began + seconds for each in committed)
    return Load(len(answers) / np.ptp(starts), times, errors, len(probes), inconsistent, in_time, sizes)


def _during_writes(running):
    load = under_load(running, 4, SECONDS)
    yield Row(
        f"{CLIENTS} clients for {SECONDS} s, while another process makes {load.commits} commits",
        "reviews",
        f"{load.rate:,.0f} a second, {_spread(load.seconds)}",
        "",
        f"{load.errors} errors in {len(load.seconds):,}; {load.inconsistent} inconsistent in {load.probes:,} checked",
        "none",
        load.errors == load.inconsistent == 0,
    )
    thirds = [np.median(third) for third in np.array_split(load.memory, 3)]
    yield Row(
        "The server's memory in each third of that time",
        "reviews",
        f"{', '.join(f'{each:,.0f}' for each in thirds)} MiB; peak {max(load.memory):,.0f} MiB",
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
    first, again = stopwatch(counts, 0.8), stopwatch(counts, 0.8)
    yield Row("Duplicate counts and ten groups", "reviews", f"{duration(first)}; asked again, {duration(again)}")
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(lambda: [counts(threshold) for threshold in (0.85, 0.9)])
        during = itertools.takewhile(lambda _: not work.done(), itertools.cycle(queries))
        seconds = [stopwatch(search, _search_path(query)) for query in during]
    work.result()
    yield Row(
        "A search while duplicates are being found", "reviews", f"{_spread(seconds)}, worst {duration(max(seconds))}"
    )


def run(data):
    with Corpus(data, "reviews") as corpus, served(corpus) as running:
        with textsim.Index(corpus.path) as index:
            corpus.settle(index.search)
            yield from _overheads(index, running.port, corpus.queries)
        yield from _during_writes(running)
        yield from _reviewing(running.port, corpus.queries)
