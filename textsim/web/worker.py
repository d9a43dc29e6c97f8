"""Short work that is now and then long, such as a search, which loads the index anew after a commit."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_PATIENCE = 0.005  # seconds: as long as Python lets any busy thread hold up the others


class Worker:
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
