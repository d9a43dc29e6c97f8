"""Tell objects that hold locks or files when the process forks."""

import functools
import os
import weakref
from typing import Protocol


class ForkAware(Protocol):
    def before_fork(self) -> None: ...

    def after_fork(self, in_child: bool) -> None: ...


_watched: "weakref.WeakSet[ForkAware]" = weakref.WeakSet()
_forking: list[ForkAware] = []


def watch_forks(watcher: ForkAware) -> None:
    _watched.add(watcher)


def _before() -> None:
    for watcher in list(_watched):
        watcher.before_fork()
        _forking.append(watcher)


def _after(in_child: bool) -> None:
    while _forking:
        _forking.pop().after_fork(in_child)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before, after_in_parent=functools.partial(_after, False), after_in_child=functools.partial(_after, True)
    )
