"""Exact near-duplicates, beside quadratic and approximate tools."""

import lzma
import subprocess
import sys
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import sklearn.cluster
from rensa import RMinHash, RMinHashLSH
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

import textsim
from benchmarks.harness import (
    LARGE,
    Row,
    cores,
    duration,
    in_new_process,
    median_seconds,
    memory,
    race,
    reset_peak_memory,
    timed,
)
from benchmarks.peers import mecab_morphs, on_all_cores
from textsim.runtime.threads import map_threads

_MEASURED_COMMAND = """
import atexit, textsim.cli
atexit.register(lambda: print(*(line for line in open("/proc/self/status") if line.startswith("VmHWM"))))
textsim.cli.main()
"""


def _matrix(texts):
    return textsim.Vectorizer(sublinear_tf=True).fit_transform(texts)


def _warm_seconds(function):
    function()
    return median_seconds(function, 3)


def _dbscan(name, X, target):
    theirs, labels = timed(sklearn.cluster.DBSCAN(0.2, min_samples=2, metric="cosine", n_jobs=cores()).fit_predict, X)
    ours = textsim.DBSCAN(0.2)
    np.testing.assert_array_equal(ours.fit_predict(X), labels)
    return race(
        "DBSCAN, cosine, eps 0.2; same labels", name, _warm_seconds(lambda: ours.fit(X)), "scikit-learn", theirs, target
    )


def _pairs(name, X):
    ours, single = textsim.similar_pairs(X), X.astype(np.float32)
    most = (
        int(np.diff((ours + ours.T).indptr).max()) + 1
    )  # the peer needs a cap, and gets the smallest that loses nothing
    theirs, found = timed(sp_matmul_topn, single, single.T.tocsr(), most, 0.8, n_threads=cores())
    np.testing.assert_allclose(sparse.triu(found, 1).nnz, ours.nnz, rtol=1e-3)
    return race(
        "`similar_pairs`, cosine 0.8",
        name,
        _warm_seconds(lambda: textsim.similar_pairs(X)),
        "sparse_dot_topn",
        theirs,
        30,
    )


def _blocked_product(X, threshold):
    def block(start):
        product = (X[start : start + 500] @ X[start:].T.tocsr()).tocoo()
        kept = (product.data >= threshold - 1e-12) & (product.col > product.row)
        return sparse.csr_matrix(
            (product.data[kept], (product.row[kept], product.col[kept] + start)), (product.shape[0], X.shape[0])
        )

    return sparse.vstack(map_threads(block, range(0, X.shape[0], 500)), format="csr")


def _low_threshold(name, X, threshold):
    theirs, pairs = timed(_blocked_product, X, threshold)
    assert textsim.similar_pairs(X, threshold=threshold).nnz == pairs.nnz
    ours = timed(textsim.similar_pairs, X, threshold=threshold)[0]
    return race(f"`similar_pairs`, cosine {threshold}", name, ours, "blocked SciPy product", theirs, 1)


def _minhash_groups(terms, bands):
    """Candidates are taken at their word: checking them would only cost the peer time."""
    hashes, index = RMinHash.from_token_sets(terms, 128, 0), RMinHashLSH(0.8, 128, bands)
    index.insert_many(hashes)
    found = index.query_all(hashes)
    bounds = np.concatenate([[0], np.cumsum(np.fromiter(map(len, found), np.int64))])
    columns = np.fromiter(chain.from_iterable(found), np.int32, bounds[-1])
    links = sparse.csr_matrix((np.ones(len(columns), bool), columns, bounds), (len(terms), len(terms)))
    return links, sparse.csgraph.connected_components(links, directed=False)[1]


def _jaccard(corpus, texts):
    """Each tool starts from its own form of the same terms: textsim from a matrix, and rensa from lists."""
    terms = [each for each in textsim.Analyzer().many(texts) if each]
    vectorizer, model = textsim.Vectorizer(weighting="binary"), textsim.DBSCAN(0.2, metric="jaccard")
    X = vectorizer.fit_transform(terms)
    ours, pairs = _warm_seconds(lambda: model.fit(X)), textsim.similar_pairs(X, metric="jaccard").tocoo()
    firsts, seconds = pairs.row[pairs.data < 1], pairs.col[pairs.data < 1]  # any hash finds identical sets
    for bands in (8, 16):
        theirs, (links, _) = timed(_minhash_groups, terms, bands)
        recall = np.asarray(links.sorted_indices()[firsts, seconds]).mean()
        row = race("Jaccard 0.8 groups", corpus, ours, f"rensa, {bands} bands,", theirs, 2)
        yield row._replace(result=f"{row.result}; recall 100% to {recall:.1%}")
    from_lists = _warm_seconds(lambda: model.fit(vectorizer.fit_transform(terms)))
    yield race("The same, with the matrix made from lists", corpus, from_lists, "rensa, 16 bands,", theirs)

    def flags():
        digests = RMinHash.digest_matrix_from_token_sets(terms, 128, 0)
        return RMinHashLSH(0.8, 128, 8).query_duplicate_flags_matrix_one_shot(digests)

    yield race(
        "The same, beside one flag a document and no groups", corpus, ours, "rensa, 8 bands,", _warm_seconds(flags)
    )


def index_duplicates(path, **options):
    """The time and the extra memory of the first call on a newly opened index, and what it would drop."""
    warm = textsim.Index()
    warm.add(["미리 준비하는 문서", "미리 준비하는 문서다"])
    warm.duplicates(ladder=True)
    with textsim.Index(path) as index:
        reset_peak_memory()
        before = memory("VmRSS")
        seconds, found = timed(index.duplicates, **options)
        return seconds, memory() - before, found.ladder


def _first_call(path, repeats=3, **options):
    return sorted(in_new_process(partial(index_duplicates, path, **options)) for _ in range(repeats))[repeats // 2]


def _contained(name, seconds, contained):
    ratio = contained / seconds
    return Row(
        'The same with `drop="contained"`', name, duration(contained), "", f"{ratio:.2f}x the time", "2x", ratio <= 2
    )


def _command_peak(source, folder):
    """In bytes. Only the command's own process counts."""
    command = [sys.executable, "-c", _MEASURED_COMMAND, "duplicates", source, "--output", folder / "clean.jsonl"]
    return int(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[-2]) * 1024


def _whole_job(corpus, data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, small, path = folder / "all.jsonl", folder / "small.jsonl", folder / "index.db"
        source.write_bytes(lzma.decompress((data.folder / corpus / "docs.jsonl.xz").read_bytes()))
        with textsim.Index(path) as index:
            index.sync(source)
        ladder = _first_call(path, 1, ladder=True)[2]
        yield Row(
            "Dropped as identical, copies, contained, similar", corpus, ", ".join(f"{n:,}" for n in ladder.values())
        )
        if corpus not in LARGE:
            return
        seconds, extra, _ = _first_call(path)
        mecab = timed(lambda: list(on_all_cores(mecab_morphs, data.texts(corpus), keep=False)))[0]
        yield race("`Index.duplicates()`", corpus, seconds, "mecab-ko, only tokenising,", mecab, 4)
        yield _contained(corpus, seconds, _first_call(path, drop="contained")[0])
        yield Row("The same at threshold 0.5", corpus, duration(_first_call(path, 1, threshold=0.5)[0]))
        yield Row("Its memory beyond the index", corpus, f"{extra / 1e9:.2f} GB", target="1 GB", met=extra < 1e9)
        small.write_text('"미리 준비하는 문서"\n"미리 준비하는 문서다"\n', "utf-8")
        start_up = min(_command_peak(small, folder) for _ in range(2))
        took, peak = timed(_command_peak, source, folder)
        share = (peak - start_up) / source.stat().st_size
        measured = f"{duration(took)}, {(peak - start_up) / 1e9:.2f} GB beyond start-up"
        yield Row(
            "`textsim duplicates FILE --output`", corpus, measured, "", f"{share:.1f}x the file", "3x", share <= 3
        )


def _templates(texts, size=200_000):
    """Every pair passes, and all are kept, as each has its own amount."""
    template = next(text for text in texts if 150 < len(text) < 200)
    index, name = textsim.Index(), f"{size:,} filled-in templates"
    index.add(f"{template} {amount}원" for amount in range(size))
    seconds, contained = (
        _warm_seconds(partial(index.duplicates, metric="jaccard", drop=drop)) for drop in ("copies", "contained")
    )
    yield Row("`Index.duplicates()`, Jaccard", name, duration(seconds))
    yield _contained(name, seconds, contained)


def run(data):
    yield from _templates(data.texts("statutes"))
    for corpus, size, target in (("reviews", 100_000, 100), ("statutes", 30_000, 30), ("opinions", 6_000, 5)):
        X, name = _matrix(data.texts(corpus)[:size]), f"{size:,} {corpus}"
        yield _dbscan(name, X, target)
        if corpus in LARGE:
            yield _pairs(name, X)
            for threshold in (0.1, 0.3):
                yield _low_threshold(f"{size // 3:,} {corpus}", X[: size // 3], threshold)
    for corpus in LARGE:
        yield from _jaccard(corpus, data.texts(corpus))
    for corpus in (*LARGE, "press"):
        yield from _whole_job(corpus, data)
