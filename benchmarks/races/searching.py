"""Searching, warm and cold. Each race opens its indexes anew, and asks them each query once."""

import statistics
from functools import partial

import textsim
from benchmarks.harness import race, stopwatch, take_turns
from benchmarks.peers import ENGINE, Engine, engine_folder

OPENINGS = 15


def _warm(job, ours, theirs, count, corpus):
    """`ours` takes an Index and a query, and `theirs` an Engine and a query."""
    with textsim.Index(corpus.path) as index:
        engine = Engine(corpus.shared(engine_folder))
        corpus.settle(index.search)
        corpus.settle(engine.search)
        sides = partial(ours, index), partial(theirs, engine)
        take_turns(corpus.warm_up, *sides)
        our_seconds, their_seconds = take_turns(corpus.queries[:count], *sides)
    yield race(job, corpus.name, our_seconds, ENGINE, their_seconds, 2)


def _required(index, query):
    return index.search(f"+{query}", syntax=True)


def _highlighted(index, query):
    return [hit.highlights for hit in index.search(query)]


def _cold(job, target, ours, theirs, corpus):
    """The median over several openings, of which the first only loads code. Both sides return their seconds."""
    folder = corpus.shared(engine_folder)
    pairs = zip(corpus.warm_up, corpus.queries[: OPENINGS + 1], strict=False)
    times = [(ours(corpus.path, *pair), theirs(folder, *pair)) for pair in pairs]
    our_seconds, their_seconds = map(statistics.median, zip(*times[1:], strict=True))
    yield race(job, corpus.name, our_seconds, ENGINE, their_seconds, target)


def _opening(opener, path, _, query):
    def open_and_search():
        with opener(path) as index:
            return index.search(query)

    return stopwatch(open_and_search)


def _first(opener, call, path, plain_query, query):
    """Opening has a race of its own, so the index has already answered one plain search."""
    with opener(path) as index:
        index.search(plain_query)
        return stopwatch(call, index, query)


PARTS = {
    "search": partial(_warm, "One `search` call, defaults", textsim.Index.search, Engine.search, 1000),
    "required": partial(_warm, "A search with a required word", _required, Engine.with_first_word, 500),
    "highlights": partial(_warm, "A search with highlights", _highlighted, Engine.highlighted, 500),
    "thousand": partial(
        _warm, "A search for 1,000 hits", partial(textsim.Index.search, k=1000), partial(Engine.search, k=1000), 200
    ),
    "open": partial(_cold, "Open and one search", 1, partial(_opening, textsim.Index), partial(_opening, Engine)),
    "filter": partial(
        _cold,
        "The first filter on a field",
        2,
        partial(_first, textsim.Index, partial(textsim.Index.search, where={"label": 1})),
        partial(_first, Engine, partial(Engine.filtered, label=1)),
    ),
    "facet": partial(
        _cold,
        "The first facet on a field",
        2,
        partial(_first, textsim.Index, lambda index, _: index.facets()),
        partial(_first, Engine, lambda engine, _: engine.facets()),
    ),
}
