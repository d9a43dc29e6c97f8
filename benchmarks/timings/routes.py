"""Each route, over loopback."""

import json
import secrets
import time
from functools import partial
from urllib.parse import urlencode

from benchmarks.loopback import caller, server
from benchmarks.timings.measure import each, ids, once, pairs, prefixes, queries, texts


def started(corpus):
    """The seconds until a server of a copy of the index answers, and a function that opens a connection to it."""
    token, path, start = secrets.token_urlsafe(24), corpus.copy(corpus.path), time.perf_counter()
    running = server("-m", "textsim", "serve", "-i", path, "--port", 0, "--writable", TEXTSIM_TOKEN=token)
    connect = partial(caller, corpus.enter_context(running)[0], Authorization=f"Bearer {token}")
    connect()("/api/info")
    return time.perf_counter() - start, connect


def _request(call, route, values):
    method, path = route.split()
    if method in ("POST", "PUT"):
        return call(path, json.dumps(values), method)
    return call(f"{path}?{urlencode(values)}", None, method)


def _settled(corpus):
    connect = corpus.shared(started)[1]
    call = connect()
    corpus.settle(lambda query, k=10: _request(call, "GET /api/search", {"q": query[:500], "k": min(k, 100)}))
    _request(call, "POST /api/duplicates", {"threshold": 1})  # loads the kernels
    return connect


def _each(inputs, values, route, corpus):
    """On a new connection, since the server closes an idle one."""
    return each(partial(_request, corpus.shared(_settled)(), route), list(map(values, inputs(corpus))))


def _first(values, route, corpus):
    """The server keeps these results, so only the first request does the work."""
    return once(_request, corpus.shared(_settled)(), route, values)


_ROUTES = {
    "GET /api/search": partial(_each, queries, lambda query: {"q": query}),
    "GET /api/search, highlights": partial(_each, queries, lambda query: {"q": query, "highlight": True}),
    "GET /api/search, as the page asks": partial(
        _each, queries, lambda query: {"q": query, "highlight": True, "collapse": True, "facet": "label"}
    ),
    "GET /api/passages": partial(_each, queries, lambda query: {"q": query}),
    "GET /api/similar": partial(_each, ids, lambda id: {"id": id}),
    "GET /api/complete": partial(_each, prefixes, lambda prefix: {"q": prefix}),
    "GET /api/documents": partial(_each, ids, lambda id: {"id": id}),
    "GET /api/info": partial(_each, ids, lambda _: {}),
    "GET /api/fields, the first": partial(_first, {}),
    "GET /api/keywords, of one document": partial(_each, ids, lambda id: {"id": id}),
    "POST /api/compare": partial(_each, pairs, lambda pair: {"first": pair[0], "second": pair[1]}),
    "POST /api/matches, one document": partial(_each, texts, lambda text: {"documents": [{"text": text}]}),
    "POST /api/duplicates": partial(_first, {}),
    "GET /api/duplicates/plot": partial(_first, {}),
    "POST /api/duplicates/download": partial(_first, {"format": "jsonl"}),
    "POST /api/documents, one document": partial(_each, texts, lambda text: {"documents": [{"text": text}]}),
    "DELETE /api/documents, one document": partial(_each, ids, lambda id: {"id": id}),
    "PUT /api/synonyms, one group": partial(_each, queries, lambda query: {"synonyms": [[query, "동의어"]]}),
    "GET /api/synonyms": partial(_each, ids, lambda _: {}),
}
JOBS = {name: partial(job, name.partition(",")[0]) for name, job in _ROUTES.items()}
