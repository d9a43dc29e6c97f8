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
_MOST_WEIGHT = 1_000_000
_PATIENCE = 0.005  # seconds: as long as Python lets any busy thread hold up the others


class Outcome(NamedTuple, Generic[Result]):
    """`revision` was the latest when the work began."""

    result: Result
    revision: str | None


class SlowJobQueue:
    """There is no queue but the waiting requests, so work that its client has given up is never started."""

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
        """With a key, the result is kept. `weigh` says how many documents it lists."""
        if found := self._recall(key, await run_in_threadpool(self._index.revision)):
            return found
        async with self._turn:
            if await request.is_disconnected():
                raise HTTPException(499, "The client has left.")
            revision = await run_in_threadpool(self._index.revision)
            if found := self._recall(key, revision):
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
    """One thread: searches mostly hold the GIL, and each further one keeps another commit's lists in memory."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1)
        self._latest: Future[Any] | None = None

    async def run(self, work: Callable[[], Result]) -> Result:
        """The event loop stands still for a quick result, which is cheaper than being woken for it."""
        is_idle = self._latest is None or self._latest.done()
        future = self._pool.submit(work)
        self._latest = future
        try:
            return future.result(_PATIENCE if is_idle else 0)
        except TimeoutError:
            return await asyncio.wrap_future(future)
