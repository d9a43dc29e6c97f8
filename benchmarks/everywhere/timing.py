"""How a job is timed."""

import gc
import time
from typing import NamedTuple

_REPEATS, _WORTH_REPEATING = 3, 0.6  # seconds


class Timing(NamedTuple):
    ours: float
    peer: str = ""
    theirs: float | None = None


class Inputs(NamedTuple):
    """What is timed is asked once, and is not among what warms up."""

    warm_up: list
    timed: list

    def map(self, function):
        return Inputs(list(map(function, self.warm_up)), list(map(function, self.timed)))


def once(function):
    """The seconds that a call takes, and its result. Neither side pays for collecting the other's objects."""
    gc.collect()
    gc.freeze()
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def best(function):
    """The same for the quickest of a few calls, as long as they are short."""
    times = []
    while len(times) < _REPEATS and sum(times) < _WORTH_REPEATING:
        seconds, result = once(function)
        times.append(seconds)
    return min(times), result


def seconds_each(function, inputs):
    def call_all(arguments):
        for argument in arguments:
            function(argument)

    gc.collect()  # now, so that the next one finds little and leaves the processor's caches warm
    gc.freeze()
    call_all(inputs.warm_up)
    return once(lambda: call_all(inputs.timed))[0] / len(inputs.timed)


def race_each(inputs, ours, peer="", theirs=None):
    """The mean time of one call."""
    return Timing(seconds_each(ours, inputs), *((peer, seconds_each(theirs, inputs)) if theirs else ()))


def race_whole(ours, peer="", theirs=None):
    """`theirs` is false where the peer would take too long."""
    return Timing(best(ours)[0], *((peer, best(theirs)[0]) if theirs else ()))
