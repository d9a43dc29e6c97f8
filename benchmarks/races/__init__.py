"""Jobs that a user would feel, beside the best peer for each. A part is a function that yields Rows."""

import contextlib
import functools

from benchmarks.corpus import Corpus
from benchmarks.harness import LARGE
from benchmarks.races import building, changing, grouping, searching, toolkit

ON_EACH_CORPUS = building.PARTS | searching.PARTS | changing.PARTS | grouping.PARTS  # these take a Corpus
ON_THEIR_OWN_DATA = toolkit.PARTS  # and these the Data


def run(data):
    parts, names = data.choose(ON_EACH_CORPUS | ON_THEIR_OWN_DATA, LARGE)
    with contextlib.ExitStack() as stack:
        corpus = functools.cache(lambda name: stack.enter_context(Corpus(data, name)))
        for part in parts:
            if part in ON_THEIR_OWN_DATA:
                yield from ON_THEIR_OWN_DATA[part](data)
            else:
                for name in names:
                    yield from ON_EACH_CORPUS[part](corpus(name))
