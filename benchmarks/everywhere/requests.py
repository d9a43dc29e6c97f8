"""Each route over loopback, beside a server with the same routes over the peers."""

import json
import pickle
import secrets
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.everywhere.grouping import their_duplicates
from benchmarks.everywhere.holding import CHANGES
from benchmarks.everywhere.spelling import completer, prefixes
from benchmarks.everywhere.timing import Inputs, Timing, once, race_each
from benchmarks.loopback import caller, server


class Servers(NamedTuple):
    ours: Callable
    theirs: Callable
    starting: Timing


def servers(trial):
    """Each gives a new connection, since an idle one is closed. Both serve copies, which the last jobs change."""
    token, words = secrets.token_urlsafe(24), trial.new_path(".pickle")
    words.write_bytes(pickle.dumps(trial.shared(completer)))

    def start(*arguments):
        port, _ = trial.enter_context(server(*arguments, TEXTSIM_TOKEN=token))
        connect = partial(caller, port, Authorization=f"Bearer {token}")
        connect()("/api/info")
        return connect

    path, folder, language = trial.copy(trial.path), trial.copy(trial.their_path), "korean" * trial.is_korean
    our_start, ours = once(lambda: start("-m", "textsim", "serve", "-i", path, "--port", 0, "--writable"))
    their_start, theirs = once(lambda: start("-m", "benchmarks.rivals.server", folder, language, words))
    for call in (ours(), theirs()):  # as `Trial.settled` does
        for query in trial.warm_up * 3:
            call(f"/api/search?{urlencode({'q': query, 'k': 100})}")
    return Servers(ours, theirs, Timing(our_start, "tantivy", their_start))


def _race(route, peer, parameters, trial):
    """`parameters(trial)` gives Inputs of dictionaries, which are a body for POST."""
    method, path = route.split()

    def request(values):
        return (path, json.dumps(values), method) if method == "POST" else (f"{path}?{urlencode(values)}", None, method)

    inputs, (ours, theirs, _) = parameters(trial).map(request), trial.shared(servers)
    ours, theirs = ours(), theirs()  # neither connects before its first call
    return race_each(inputs, lambda asked: ours(*asked), peer, lambda asked: theirs(*asked))


def _queries(first, count, trial, **options):
    """The server is another process, which has not met the library's queries."""
    timed = trial.queries[len(trial.warm_up) + first :][:count]
    return Inputs(trial.warm_up, timed).map(lambda query: {"q": query, **options})


def _ids(inputs):
    return inputs.map(lambda row: {"id": row})


def _nothing(_):
    return Inputs([{}] * 5, [{}] * 30)


def _texts(trial):
    return trial.rows(0, 40).map(lambda row: {"first": trial.texts[row], "second": trial.texts[row - 1]})


def _additions(trial):
    return CHANGES.map(lambda row: {"documents": [{"id": f"new{row}", "text": trial.texts[row]}]})


def _first_call(path, body, trial):
    """The server keeps these results, so only the first call does the work."""
    return Timing(once(partial(trial.shared(servers).ours(), path, body))[0])


def _duplicates(trial):
    """Another threshold loads the kernels. The peer is not charged for a request."""
    _first_call("/api/duplicates", '{"threshold": 1}', trial)
    return Timing(_first_call("/api/duplicates", "{}", trial).ours, *trial.shared(their_duplicates))


_RACES = {
    "GET /api/search": ("tantivy", partial(_queries, 0, 200)),
    "GET /api/search, with highlights": ("tantivy + re", partial(_queries, 200, 50, highlight=True)),
    "GET /api/similar": ("tantivy", lambda trial: _ids(trial.rows(0, 60))),
    "GET /api/complete": ("bisect", lambda trial: prefixes(trial, 0).map(lambda prefix: {"q": prefix})),
    "GET /api/documents": ("tantivy", lambda trial: _ids(trial.rows(0, 80))),
    "GET /api/info": ("tantivy", _nothing),
    "GET /api/fields, asked again": ("tantivy", _nothing),
    "POST /api/compare": ("rapidfuzz", _texts),
}
_WRITES = {
    "POST /api/documents, one document": ("tantivy", _additions),
    "DELETE /api/documents, one document": ("tantivy", lambda _: _ids(CHANGES)),
}


def _jobs(races):
    return {name: partial(_race, name.partition(",")[0], *race) for name, race in races.items()}


JOBS = {
    **_jobs(_RACES),
    "POST /api/duplicates": _duplicates,
    "GET /api/duplicates/plot": partial(_first_call, "/api/duplicates/plot", None),
    "POST /api/duplicates/download": partial(_first_call, "/api/duplicates/download", '{"format": "jsonl"}'),
    **_jobs(_WRITES),
}
