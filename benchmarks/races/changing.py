"""Small changes, and what they cost the searches around them."""

import gc

import textsim
from benchmarks.harness import ENGINE, Row, race, speed_up, stopwatch, take_turns
from benchmarks.peers import Engine, engine_folder
from benchmarks.serving import served, under_load

CHANGES, SEARCHES, SECONDS = 15, 50, 8


def _change(job, ours, theirs, inputs, corpus):
    """The first two changes only load code."""
    folder = corpus.copy(corpus.shared(engine_folder))
    with textsim.Index(corpus.copy(corpus.path)) as index, Engine(folder) as engine:
        corpus.settle(index.search)
        sides = (lambda each: ours(index, each)), (lambda each: theirs(engine, each))
        take_turns(inputs[:2], *sides)
        our_seconds, their_seconds = take_turns(inputs[2:], *sides)
    gap = our_seconds - their_seconds
    row = race(job, corpus.name, our_seconds, ENGINE, their_seconds)
    yield row._replace(result=f"{row.result}, {gap * 1000:+.1f} ms", target="+20 ms", met=gap <= 0.02)


def _add(corpus):
    def ours(index, turn):
        index.add([{"id": f"new{turn}", "text": corpus.warm_up[turn]}])
        index.search(corpus.queries[turn])

    def theirs(engine, turn):
        engine.add(f"new{turn}", corpus.warm_up[turn])
        engine.reload()
        engine.search(corpus.queries[turn])

    return _change("Add one document, then search", ours, theirs, range(CHANGES + 2), corpus)


def _delete(corpus):
    ids = [str(turn * len(corpus.texts) // (CHANGES + 2)) for turn in range(CHANGES + 2)]
    return _change("Delete one document", lambda index, id: index.delete([id]), Engine.delete, ids, corpus)


def _commits(corpus):
    """Two copies of the index get the same queries, and one of them a commit, not timed, before each fifty."""
    with textsim.Index(corpus.path) as steady, textsim.Index(corpus.copy(corpus.path)) as changing:

        def seconds(text, queries):
            changing.add([text])
            return [stopwatch(list, map(index.search, queries)) for index in (changing, steady)]

        corpus.settle(steady.search)
        corpus.settle(changing.search)
        seconds("미리 확인하는 문서", corpus.warm_up[:SEARCHES])
        gc.collect()  # or the collection that loading made due falls on one side by chance
        starts = range(0, len(corpus.queries), SEARCHES)
        times = [seconds(corpus.warm_up[turn], corpus.queries[start:][:SEARCHES]) for turn, start in enumerate(starts)]
    ours, base = (sum(side) / len(corpus.queries) for side in zip(*times, strict=True))
    yield race(f"{SEARCHES} searches after each one-document commit, each", corpus.name, ours, "steady", base, 0.67)


def _server(corpus):
    with served(corpus) as server:
        quiet, busy = (under_load(server, commits, SECONDS) for commits in (0, 4))
    assert not any(load.errors or load.inconsistent for load in (quiet, busy)), "the server gave a wrong answer"
    ratio = busy.rate / quiet.rate
    yield Row(
        "The server at four commits a second",
        corpus.name,
        f"{busy.rate:,.0f} requests a second",
        f"without writes {quiet.rate:,.0f}",
        f"{speed_up(ratio)}x",
        "0.7x",
        ratio >= 0.7 and busy.commits >= 0.9 * 4 * SECONDS,
    )


PARTS = {"add": _add, "delete": _delete, "commits": _commits, "server": _server}
