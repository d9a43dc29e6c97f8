"""From raw texts to morphs, to a count matrix and to a saved index."""

import statistics
from concurrent.futures import ThreadPoolExecutor

import textsim
from benchmarks.harness import ENGINE, cores, in_new_process, median_seconds, memory, race, reset_peak_memory, timed
from benchmarks.peers import konlpy_okt, mecab_morphs, mecab_seconds, tantivy_index


def _konlpy_seconds(warm_up, sample, threads):
    okt = konlpy_okt()
    with ThreadPoolExecutor(threads) as pool:  # JPype releases the GIL

        def tokenise(texts):
            list(pool.map(lambda first: [okt.morphs(text) for text in texts[first::threads]], range(threads)))

        tokenise(warm_up)
        return timed(tokenise, sample)[0]


def _fiftieths(texts):
    """One to warm up with and one to time: konlpy would need minutes for a whole corpus."""
    return texts[-(len(texts) // 50) :], texts[: len(texts) // 50]


def _counting_seconds(corpus):
    vectorizer = textsim.Vectorizer(weighting="count")
    vectorizer.fit_transform(corpus.queries)
    return statistics.median(timed(vectorizer.fit_transform, corpus.data.texts(corpus.name))[0] for _ in range(3))


def _count(corpus):
    ours = corpus.shared(_counting_seconds)
    yield race("Texts to count matrix", corpus.name, ours, "mecab-ko", corpus.shared(mecab_seconds), 4)


def _count_beside_konlpy(corpus):
    warm_up, sample = _fiftieths(corpus.texts)
    share = sum(map(len, sample)) / sum(map(len, corpus.texts))
    theirs = in_new_process(_konlpy_seconds, warm_up, sample, cores()) / share
    yield race("Texts to count matrix", corpus.name, corpus.shared(_counting_seconds), "konlpy", theirs, 100)


def _morphs(corpus):
    (warm_up, sample), okt = _fiftieths(corpus.texts), textsim.Okt()
    okt.morphs("준비")
    ours = median_seconds(lambda: [okt.morphs(text) for text in sample], 3)
    theirs = in_new_process(_konlpy_seconds, warm_up, sample, 1)
    yield race("`Okt().morphs`, one call a text", corpus.name, ours / len(sample), "konlpy", theirs / len(sample), 30)


def _index(path, texts):
    with textsim.Index(path) as index:
        index.add(texts)
        return index.search("확인")


def our_build(path, texts):
    """The seconds until the first answer, and the peak memory. Call it in a new process."""
    _index(path.with_suffix(".warm"), ["미리 확인하는 문서"])
    reset_peak_memory()
    return timed(_index, path, texts)[0], memory()


def their_build(folder, texts):
    return timed(tantivy_index, folder, texts, mecab_morphs)[0]


def _build(corpus):
    ours = statistics.median(in_new_process(our_build, corpus.new_path(".db"), corpus.texts)[0] for _ in range(3))
    theirs = in_new_process(their_build, corpus.new_path(), corpus.texts)
    yield race("Raw texts to saved index", corpus.name, ours, ENGINE, theirs, 4)


PARTS = {"count": _count, "konlpy": _count_beside_konlpy, "morphs": _morphs, "build": _build}
