"""The default model: hybrid ranking against each of its halves, and the time to encode a corpus."""

import time

import numpy as np

import textsim
from benchmarks.harness import Row, race, timed
from benchmarks.quality import judged_set
from textsim.choices import DEFAULT_MODEL

_TARGETS = {"korquad": 0.970, "paraphrases": 0.905, "questions": 0.950}
_MOST_LOSS = 0.003


def _embedding_seconds(index):
    """From when the model has loaded."""
    times = []
    index.embed(DEFAULT_MODEL, progress=lambda *_: times.append(time.perf_counter()))
    return times[-1] - times[0]


def run(data):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(DEFAULT_MODEL, device="cpu")
    model.encode(["준비"])
    for name, target in _TARGETS.items():
        judged, index = judged_set(data, name), textsim.Index()
        index.add(judged.texts)
        our_seconds, (their_seconds, vectors) = _embedding_seconds(index), timed(model.encode, judged.texts)
        alone = judged.ndcg(np.argsort(-(model.encode(judged.queries) @ vectors.T), axis=1)[:, :10]).mean()
        bm25, dense, hybrid = (
            judged.ndcg(index.search_many(judged.queries, metric=each).ids) for each in ("bm25", "dense", "hybrid")
        )
        lead = hybrid.mean() - max(bm25.mean(), alone)
        yield Row(
            "nDCG@10, `hybrid`",
            name,
            f"{hybrid.mean():.4f}; {hybrid[1::2].mean():.4f} on the held-out half",
            f"the model alone {alone:.4f}, BM25 {bm25.mean():.4f}",
            f"{lead:+.4f}",
            f"above both; {target:.3f}",
            lead > 0 and hybrid.mean() >= target,
        )
        change = dense.mean() - alone
        peer, wanted = f"the model alone {alone:.4f}", f"-{_MOST_LOSS} at worst"
        yield Row(
            "nDCG@10, `dense`", name, f"{dense.mean():.4f}", peer, f"{change:+.4f}", wanted, change >= -_MOST_LOSS
        )
        yield race("Encoding", name, our_seconds, "`SentenceTransformer.encode`", their_seconds, 1)
