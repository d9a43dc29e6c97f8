"""Where work runs off the event loop: a queue for slow jobs, and a thread for searches."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, NamedTuple, TypeVar

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from textsim.index import Index

Result = TypeVar("Result")

_MOST_KEPT = 32
_MOST_WEIGHT = 1_000_000  # documents listed by all the kept results
_BLOCKING_SECONDS = 0.005  # Python's switch interval: any busy thread may hold up the event loop for as long


class Outcome(NamedTuple, Generic[Result]):
    """A job's result, with the index's revision when the job began."""

    result: Result
    revision: str | None


class SlowJobQueue:
    """Runs slow jobs one at a time, and caches their results until the next commit.

    A job whose client has left by its turn is never started.
    """

    def __init__(self, index: Index) -> None:
        self._index, self._turn = index, asyncio.Lock()
        self._kept: dict[Hashable, tuple[Outcome[Any], int]] = {}  # the most recently used last

    async def run(
        self,
        request: Request,
        work: Callable[[], Result],
        key: Hashable = None,
        weigh: Callable[[Result], int] = lambda _: 0,
    ) -> Outcome[Result]:
        """Run `work` in a thread. With a `key`, cache its result; `weigh` gives the number of documents in that."""
        found = self._recall(key, await run_in_threadpool(self._index.revision))
        if found:
            return found
        async with self._turn:
            if await request.is_disconnected():
                raise HTTPException(499, "The client has left.")
            revision = await run_in_threadpool(self._index.revision)
            found = self._recall(key, revision)
            if found:
                return found
            outcome = Outcome(await run_in_threadpool(work), revision)
            if key is not None:
                self._keep(key, outcome, weigh(outcome.result))
            return outcome

    def _recall(self, key: Hashable, revision: str | None) -> Outcome[Any] | None:
        if key not in self._kept or self._kept[key][0].revision != revision:
            return None
        self._kept[key] = self._kept.pop(key)
        return self._kept[key][0]

    def _keep(self, key: Hashable, outcome: Outcome[Any], weight: int) -> None:
        kept = {each: entry for each, entry in self._kept.items() if entry[0].revision == outcome.revision}
        while kept and (len(kept) >= _MOST_KEPT or weight + sum(entry[1] for entry in kept.values()) > _MOST_WEIGHT):
            del kept[next(iter(kept))]
        self._kept = kept | {key: (outcome, weight)}


class SearchThread:
    """Runs searches on one thread. More would gain little, since a search mostly holds the GIL."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1)
        self._latest: Future[Any] | None = None

    async def run(self, work: Callable[[], Result]) -> Result:
        """Run `work`. The event loop blocks briefly for it, since that is cheaper than being woken for a quick one."""
        is_idle = self._latest is None or self._latest.done()
        future = self._pool.submit(work)
        self._latest = future
        try:
            return future.result(_BLOCKING_SECONDS if is_idle else 0)
        except TimeoutError:
            return await asyncio.wrap_future(future)
