"""Jobs that a user would feel, beside the best peer for each. A part is a function from a Corpus to Rows."""

import contextlib

from benchmarks.corpus import Corpus
from benchmarks.harness import LARGE
from benchmarks.races import changing, searching

PARTS = searching.PARTS | changing.PARTS


def run(data):
    parts, names = data.choose(PARTS, LARGE)
    with contextlib.ExitStack() as stack:
        corpora = [stack.enter_context(Corpus(data, name)) for name in names]
        for part in parts:
            for corpus in corpora:
                yield from PARTS[part](corpus)
