"""Fill the cache ahead of time. Each step uses some features on a few texts, and so compiles their kernels.

A new kernel needs a call here that reaches it: `tests/test_preparation.py` names those that have none.
"""

import logging
import sys
import tempfile
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

import textsim
from textsim.choices import DROPS, METRICS, SIMILARITIES, WEIGHTINGS
from textsim.metrics.catalog import CATALOG
from textsim.reuse.cuts import reused_sentences
from textsim.reuse.find import scan
from textsim.reuse.overview import overview

# Model-written.
_SENTENCES = (
    "물가가 올라서 달걀 한 판이 8천 원이다.",
    "공유기의 Wi-Fi 비밀번호를 2025.03.02에 바꾸었다.",
    "(주)한빛은 憲法 해설서를 펴냈다!",
    "어제 먹은 떡볶이는 너무 매웠어요 ㅋㅋ",
    "전기자전거 배터리는 지하에 보관해 주세요.",
)
_TEXTS = [" ".join(each) for size in (1, 3, 4) for each in permutations(_SENTENCES, size)]
_LABELS = [text[0] for text in _TEXTS]
_DOCUMENTS = [
    {"title": text[:12], "text": text, "kind": text[0], "rating": row % 10, "date": f"2025-03-{row % 28 + 1:02}"}
    for row, text in enumerate([*_TEXTS, _TEXTS[0], "\n".join(_TEXTS)])
]
_QUERY = "물가가 올라서 달걀"


def _index(path: Path | None = None, analyzer: textsim.Analyzer | None = None) -> textsim.Index:
    index = textsim.Index(path, analyzer)
    index.add(_DOCUMENTS)
    return index


def _show(hits: textsim.Hits) -> object:
    return [(hit.to_dict(), hit.explain()) for hit in hits], hits.total, hits.did_you_mean


class _WithoutLexicon(textsim.Analyzer):
    def version(self) -> str:
        """Any other analyzer would wait for the lexicon, to name it."""
        return ""


def _rank() -> None:
    """What a first search needs beside Okt, which the searching process prepares meanwhile."""
    for hit in _index(analyzer=_WithoutLexicon(str.split)).search(_QUERY, fuzzy=False):
        hit.to_dict()


def _analyse() -> None:
    okt = textsim.Okt()
    for text in (_TEXTS[-1], " ".join(_TEXTS)):
        okt.pos(text, norm=True, stem=True)
    options: list[dict[str, Any]] = [{}, {"user_words": ["한빛"], "stop_words": ["너무"], "ngram_range": (1, 2)}]
    for analyzer in (textsim.Analyzer(**each) for each in options):
        analyzer.tokens(_TEXTS[-1])
        _show(_index(analyzer=analyzer).search(_QUERY))
    for weighting in WEIGHTINGS:
        textsim.Vectorizer(weighting=weighting).fit(_TEXTS).transform(["물가가 내렸다"])


def _search() -> None:
    with tempfile.TemporaryDirectory() as folder, _index(Path(folder, "index.db")) as index:
        for _ in range(2):  # the second time after a change, with postings in two runs
            for metric in set(METRICS) - {"dense", "hybrid"}:
                _show(index.search(_QUERY, metric=metric))
                index.search_many([_QUERY, "떡볶이"], metric=metric)
                index.similar("1", metric=metric)
            _show(index.search([f"{number}" for number in range(2000)]))
            _show(index.search("떡복이 배터리", fuzzy=True, where={"rating": {">=": 2}, "kind": ["어", "전"]}))
            _show(index.search('+물가 -"지하에 보관" (달걀 OR title:배터리) 비밀*', syntax=True))
            _show(index.search("rating:9", syntax=True))
            _show(index.search(_QUERY, sort="-date", facets=["kind", "rating", "date"], collapse=True))
            for _ in range(3):
                index.passages(_QUERY)
            index.facets()
            index.keywords_by("kind")
            index.keywords(["1"])
            index.suggest("떡복이")
            index.complete("ㅁㄱ")
            index.delete(index.add(["지울 문서", "남길 문서"])[:1])
        for text in _TEXTS[:12]:  # enough small segments for a merge
            index.add([text])
        index.check()
        index.compact()
    lookup = textsim.TermLookup([*_TEXTS[-1].split(), "Cafe", "cafe"])
    lookup.lookup_many(["떡복이는", "배터리"])
    lookup.complete("배")


def _deduplicate() -> None:
    index = _index()
    for metric in SIMILARITIES:
        for drop in DROPS:
            index.duplicates(0.3, metric, drop, ladder=True)
            index.duplicates(0.8, metric, drop, "kind", min_samples=3)
            index.duplicates(0.8, metric, drop, against=_TEXTS[:9])
        index.matches(_TEXTS[:2], metric=metric)
        index.k_distances(metric=metric)
    rare_letters = "".join(map(chr, range(0x20000, 0x21000)))  # so many need wider codes
    for texts in (_TEXTS, [*_TEXTS, rare_letters]):
        found = scan(texts, None, 20, with_sentences=True)
        overview(found)
        list(reused_sentences(found))
    textsim.find_reuse(_TEXTS, against=_TEXTS[:9], min_length=20)
    textsim.fuzzy_join([*_SENTENCES, "한빛"], [*_TEXTS, "한빛 전자"])


def _measure() -> None:
    from scipy import sparse

    textsim.compare(_TEXTS[0], _TEXTS[1])
    matrix = textsim.Vectorizer().fit_transform(_TEXTS)
    metric: Any
    for rows in (matrix, matrix.astype(np.float32), matrix.toarray()):
        for metric in CATALOG.keys() - {"haversine", "mahalanobis", "levenshtein"}:
            textsim.pairwise_distances(rows[:3], rows, metric)
            textsim.distance(rows[0], rows[1], metric)
        for metric in ("cosine", "jaccard", "euclidean"):
            textsim.DBSCAN(0.2, metric=metric).fit(rows)
            textsim.k_distances(rows, metric=metric)
            textsim.KNNClassifier(metric=metric).fit(rows, _LABELS).predict(rows[:3])
        textsim.ID3Classifier().fit(rows, _LABELS).predict(rows[:3])
    noise = sparse.random(2000, 600, 0.1, "csr", random_state=0)  # large enough for the kernels of large inputs
    textsim.similar_pairs(noise, threshold=0.2)
    for tolerance in (0, 0.1):
        textsim.LSA(2, tolerance=tolerance).fit(noise).transform(noise)
    textsim.KNNClassifier().fit(_TEXTS, _LABELS).predict(_TEXTS[:3])


def _encode(texts: list[str]) -> list[list[int]]:
    return [[len(text), text.count(" ") + 1] for text in texts]


def _embed() -> None:
    from scipy import sparse

    textsim.LSA(2).fit(_TEXTS).encode(_TEXTS)
    textsim.LSA(2).fit_counts(sparse.csr_matrix([[1, 2, 0], [0, 1, 3]]), ["물가", "달걀", "판"])
    index = _index()
    index.classify(_QUERY, "kind")
    index.classification_accuracy("kind")
    for weighting in WEIGHTINGS:
        index.matrix(weighting)
    for encoder in (textsim.LSA(2), _encode):
        index.embed(encoder)
        for metric in ("dense", "hybrid"):
            _show(index.search(_QUERY, metric=metric))
            index.search_many([_QUERY, "떡볶이"], metric=metric)
            index.passages(_QUERY, metric=metric)


# The first two share no work, and the others need both.
STEPS: dict[str, Callable[[], None]] = {
    "analysis": _analyse,
    "ranking": _rank,
    "searching": _search,
    "duplicates": _deduplicate,
    "measures": _measure,
    "vectors": _embed,
}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    STEPS[sys.argv[1]]()
