"""Tell objects that hold locks or files when the process forks."""

import contextlib
import functools
import os
import threading
import weakref
from typing import Protocol


class ForkAware(Protocol):
    """An object with locks or files that a child process must not inherit as they are."""

    def before_fork(self) -> None: ...

    def after_fork(self, in_child: bool) -> None: ...


_watched: "weakref.WeakSet[ForkAware]" = weakref.WeakSet()
_forking = threading.local()  # two threads may fork at once


def watch_forks(watcher: ForkAware) -> None:
    """Call the watcher's methods around every fork, for as long as it lives."""
    _watched.add(watcher)


class ForkSafeLock:
    """A re-entrant lock that a child process gets unlocked. It must guard nothing that can be left half changed."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        watch_forks(self)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        with contextlib.suppress(RuntimeError):  # in a child that was forked by the thread which held it
            self._lock.release()

    def before_fork(self) -> None:
        """A fork does not wait for it."""

    def after_fork(self, in_child: bool) -> None:
        if in_child:
            self._lock = threading.RLock()


def _before() -> None:
    _forking.told = []
    for watcher in list(_watched):
        watcher.before_fork()
        _forking.told.append(watcher)


def _after(in_child: bool) -> None:
    while _forking.told:
        _forking.told.pop().after_fork(in_child)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before, after_in_parent=functools.partial(_after, False), after_in_child=functools.partial(_after, True)
    )
