"""From texts to a count matrix, beside tools that only tokenise."""

from concurrent.futures import ThreadPoolExecutor

import textsim
from benchmarks.harness import LARGE, cores, in_new_process, median_seconds, race, timed
from benchmarks.peers import konlpy_okt, mecab_morphs, on_all_cores


def _konlpy_seconds(warm_up, sample, threads):
    okt = konlpy_okt()
    with ThreadPoolExecutor(threads) as pool:  # JPype releases the GIL

        def tokenise(texts):
            list(pool.map(lambda first: [okt.morphs(text) for text in texts[first::threads]], range(threads)))

        tokenise(warm_up)
        return timed(tokenise, sample)[0]


def _large(data, corpus):
    texts, vectorizer = data.texts(corpus), textsim.Vectorizer(weighting="count")
    vectorizer.fit_transform(data.query_texts(corpus))
    ours = median_seconds(lambda: vectorizer.fit_transform(texts), 3)
    mecab = timed(lambda: list(on_all_cores(mecab_morphs, texts, keep=False)))[0]
    # konlpy would need minutes for the whole corpus, so a fiftieth is timed and scaled by characters.
    sample = texts[: len(texts) // 50]
    konlpy = in_new_process(_konlpy_seconds, texts[-len(sample) :], sample, cores())
    yield race("Texts to count matrix", corpus, ours, "mecab-ko", mecab, 4)
    yield race(
        "Texts to count matrix", corpus, ours, "konlpy", konlpy * sum(map(len, texts)) / sum(map(len, sample)), 100
    )


def run(data):
    for corpus in LARGE:
        yield from _large(data, corpus)
    texts, okt = data.texts("reviews"), textsim.Okt()
    okt.morphs("준비")
    sample = texts[:10_000]
    ours = median_seconds(lambda: [okt.morphs(text) for text in sample], 3)
    konlpy = in_new_process(_konlpy_seconds, texts[-10_000:], sample, 1)
    yield race("`Okt().morphs`, one call a text", "reviews", ours / len(sample), "konlpy", konlpy / len(sample), 30)
