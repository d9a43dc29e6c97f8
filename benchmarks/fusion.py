"""Dense and fused ranking. The dense weight was chosen on even-numbered queries."""

import textsim
from benchmarks.harness import Row
from benchmarks.quality import judged_set

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def remembering(model):
    """Each text is encoded once, however many rankings need it."""
    known = {}

    def encode(texts):
        new = [text for text in dict.fromkeys(texts) if text not in known]
        known.update(zip(new, model.encode(new), strict=True))
        return [known[text] for text in texts]

    return encode


def run(data):
    from sentence_transformers import SentenceTransformer

    encoders = {
        "LSA, 100 dimensions": textsim.LSA(100),
        "MiniLM": remembering(SentenceTransformer(MODEL, device="cpu")),
    }
    for name in ("paraphrases", "korquad"):
        judged, index = judged_set(data, name), textsim.Index()
        index.add(judged.texts)
        for label, encoder in encoders.items():
            index.embed(encoder)
            bm25, dense, fused = (
                judged.ndcg(index.search_many(judged.queries, metric=each).ids) for each in ("bm25", "dense", "hybrid")
            )
            ours, lead = f"BM25 {bm25.mean():.4f}, dense {dense.mean():.4f}, fused {fused.mean():.4f}", fused - bm25
            result = f"{lead.mean():+.4f}; {lead[1::2].mean():+.4f} on the held-out half"
            yield Row(f"nDCG@10, {label}", name, ours, "", result, "not below BM25", lead.mean() >= 0)
