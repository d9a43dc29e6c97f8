"""How a job is timed, and the inputs of short jobs."""

import gc
import random

from benchmarks.harness import stopwatch, take_turns

_REPEATS, _WORTH_REPEATING = 3, 0.5  # seconds
_WARM_UP, _TIMED = 10, 30


def once(function, *arguments):
    """The seconds of one call, which does not pay for collecting the objects of earlier jobs."""
    gc.collect()
    gc.freeze()
    return stopwatch(function, *arguments)


def best(function, *arguments):
    """The quickest of a few calls, as long as they are short."""
    times = []
    while len(times) < _REPEATS and sum(times) < _WORTH_REPEATING:
        times.append(once(function, *arguments))
    return min(times)


def each(function, inputs):
    """The mean seconds of one call. The first inputs only warm up."""
    take_turns(inputs[:_WARM_UP], function)
    return take_turns(inputs[_WARM_UP:], function)[0]


def _chance(_):
    return random.Random(0)


def rows(corpus):
    return corpus.shared(_chance).sample(range(len(corpus.texts)), _WARM_UP + _TIMED)


def ids(corpus):
    return list(map(str, rows(corpus)))


def texts(corpus):
    return [corpus.texts[row] for row in rows(corpus)]


def pairs(corpus):
    return list(zip(texts(corpus), texts(corpus), strict=True))


def _unasked(corpus):
    return iter(corpus.queries)


def queries(corpus):
    """Those that no other job has asked."""
    return [next(corpus.shared(_unasked)) for _ in range(_WARM_UP + _TIMED)]


def words(corpus):
    """As they are written, particles and all, so that many are near a known word without being one."""
    return [max(text.split(), key=len, default="없음")[:6] for text in texts(corpus)]


def prefixes(corpus):
    return [word[:2] for word in words(corpus)]
