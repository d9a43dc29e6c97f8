"""BLAS has threads of its own, which only get in the way of ours."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import Any

_limiting = threading.Lock()


@functools.cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401 (SciPy's own BLAS must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def single_threaded_blas(wanted: bool = True) -> Iterator[None]:
    """The limit is the whole process's, so only one thread at a time sets and restores it."""
    with contextlib.ExitStack() as cleanup:
        if wanted and _limiting.acquire(blocking=False):
            cleanup.callback(_limiting.release)
            cleanup.enter_context(_controller().limit(limits=1, user_api="blas"))
        yield
