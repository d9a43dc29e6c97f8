"""Every method of `Index`."""

from functools import partial
from operator import methodcaller

import textsim
from benchmarks.timings.measure import best, each, ids, once, prefixes, queries, texts, words

DIMENSIONS = 50


def settled(corpus):
    index = corpus.enter_context(textsim.Index(corpus.path))
    corpus.settle(index.search)
    return index


def _changing(corpus):
    """A copy, so that the other jobs find the index as it was built."""
    return corpus.enter_context(textsim.Index(corpus.copy(corpus.path)))


def _each(method, inputs, then=None, index=settled, **options):
    """A job that calls a method for each of `inputs(corpus)`, and `then` on each hit."""

    def job(corpus):
        call = partial(getattr(corpus.shared(index), method), **options)
        return each((lambda argument: list(map(then, call(argument)))) if then else call, inputs(corpus))

    return job


def _whole(method, index=settled, **options):
    return lambda corpus: best(partial(getattr(corpus.shared(index), method), **options))


def _first(method, **options):
    """For what an open index keeps: the first call on a newly opened one."""

    def job(corpus):
        with textsim.Index(corpus.path) as index:
            return once(methodcaller(method, **options), index)

    return job


def _building(fill, opener=textsim.Index):
    def build(corpus):
        with opener(corpus.new_path(".db")) as index:
            fill(index, corpus)

    return partial(best, build)


def _add_all(index, corpus):
    index.add(corpus.texts)


def _open_and_search(corpus):
    def call(query):
        with textsim.Index(corpus.path) as index:
            index.search(query)

    return each(call, queries(corpus)[:15])


def _embed(corpus):
    return once(corpus.shared(_changing).embed, textsim.LSA(DIMENSIONS).fit(corpus.texts[:5000]))


def synonym_groups(corpus):
    """Up to 1,000 pairs of the queries' words."""
    found = list(dict.fromkeys(" ".join(corpus.queries).split()))[:2000]
    return list(zip(found[::2], found[1::2], strict=False))


def _with_synonyms(corpus):
    index = _changing(corpus)
    index.set_synonyms(synonym_groups(corpus))
    corpus.settle(index.search)
    return index


def _singly(inputs):
    return lambda corpus: [[one] for one in inputs(corpus)]


# In this order: the searches by vectors need `embed`, and the changes before it should not pay for vectors.
JOBS = {
    "Index.add": _building(_add_all),
    "Index.temporary, and adding": _building(_add_all, lambda _: textsim.Index.temporary()),
    "Index.sync": _building(lambda index, corpus: index.sync(corpus.source)),
    "Index.sync, nothing changed": lambda corpus: best(corpus.shared(_changing).sync, corpus.source),
    "Index.close, after opening and one search": _open_and_search,
    "Index.search": _each("search", queries),
    "Index.search, k = 1,000": _each("search", queries, k=1000),
    "Index.search, a document as the query": _each("search", texts),
    "Index.search, the first filter": _first("search", query="영화 법률", where={"label": 1}),
    "Index.search, a later filter": _each("search", queries, where={"label": 1}),
    "Index.search, highlights": _each("search", queries, lambda hit: hit.highlights),
    "Index.search, passages of hits": _each("search", queries, lambda hit: hit.passage),
    "Index.search, explanations": _each("search", queries, methodcaller("explain")),
    "Index.search, a required word": _each("search", lambda corpus: [f"+{q}" for q in queries(corpus)], syntax=True),
    "Index.search, fuzzy=True": _each("search", queries, fuzzy=True),
    **{
        f"Index.search, {metric}": _each("search", queries, metric=metric)
        for metric in ("cosine", "jaccard", "dice", "overlap", "weighted_jaccard")
    },
    "Index.search_many, 1,000 queries": lambda corpus: best(corpus.shared(settled).search_many, corpus.queries),
    "Index.set_synonyms": lambda corpus: best(corpus.shared(_with_synonyms).set_synonyms, synonym_groups(corpus)),
    "Index.synonyms": _whole("synonyms", _with_synonyms),
    "Index.search, stored synonyms": _each("search", queries, index=_with_synonyms),
    "Index.passages, the first": _first("passages", query="영화 법률"),
    "Index.default_metric": _whole("default_metric"),
    "Index.similar": _each("similar", ids),
    "Index.suggest": _each("suggest", words),
    "Index.complete": _each("complete", prefixes),
    "Index.classify": _each("classify", queries),
    "Index.classification_accuracy, 100 documents": _whole("classification_accuracy", sample=100),
    "Index.keywords, of all": _first("keywords"),
    "Index.keywords_by": _first("keywords_by", field="label"),
    "Index.facets, the first": _first("facets"),
    "Index.duplicates": _first("duplicates"),
    "Index.duplicates, threshold 0.5": _first("duplicates", threshold=0.5),
    "Index.matches, one document": _each("matches", _singly(texts)),
    "Index.k_distances, 1,000 documents": _whole("k_distances", sample=1000),
    "Index.matrix": _first("matrix"),
    "Index.labelled_matrix": _first("labelled_matrix"),
    "Index.__getitem__": _each("__getitem__", ids),
    "Index.__contains__": _each("__contains__", ids),
    "Index.fetch, 40 documents": lambda corpus: once(corpus.shared(settled).fetch, ids(corpus)),
    "Index.__iter__": lambda corpus: best(list, corpus.shared(settled)),
    **{
        f"Index.{method}": _whole(method)
        for method in ("ids", "__len__", "info", "files", "only_source", "revision", "exists")
    },
    "Index.add, one document": _each("add", _singly(texts), index=_changing),
    "Index.delete, one document": _each("delete", _singly(ids), index=_changing),
    **{f"Index.{method}": _whole(method, _changing) for method in ("compact", "rebuild", "check")},
    "Index.embed, a fitted LSA": _embed,
    **{
        f"Index.search, {metric}": _each("search", queries, index=_changing, metric=metric)
        for metric in ("dense", "hybrid")
    },
}
