import numpy as np
import pytest

import textsim
from textsim.classify.vote import count_votes

WORDS = ["사과를", "포도가", "먹었어요", "배송이", "빠르다", "배송비", "정부는", "물가", "좋아요", "환불", "!", "ㅋㅋ"]


@pytest.fixture(scope="module")
def index():
    """With a second field, replaced and deleted documents, and texts without terms."""
    random, index = np.random.default_rng(0), textsim.Index(fields={"title": 2})
    for first in (0, 40):
        texts = [" ".join(random.choice(WORDS, random.integers(6))) for _ in range(60)]
        index.add(
            {"id": str(first + row), "text": text, "title": texts[row - 1], "label": row % 3, "part": row % 2}
            for row, text in enumerate(texts)
        )
        index.delete(index.ids()[::7])
    return index


@pytest.mark.parametrize("metric", ["cosine", "jaccard", "dice", "overlap", "weighted_jaccard"])
@pytest.mark.parametrize(("k", "where"), [(1, None), (12, {"part": 1})])
def test_k_distances_are_those_of_searching_for_each_text(index, metric, k, where):
    graph = index.k_distances(k, metric, where, sample=25)
    scores = index.search_many([each.text for each in index.fetch(graph.points)], k + 1, metric, where).scores
    assert len(scores) == 25
    assert graph.distances.tolist() == [1 - each[k] if len(each) > k else 1 for each in scores]


@pytest.mark.parametrize("k", [1, 3])
def test_k_distances_within_a_field_are_those_of_each_part_alone(index, k):
    graph, expected = index.k_distances(k, "jaccard", within="part"), {}
    for part in {each.metadata["part"] for each in index}:
        alone = index.k_distances(k, "jaccard", {"part": part})
        expected |= zip(alone.points, alone.distances, strict=True)
    assert dict(zip(graph.points, graph.distances, strict=True)) == expected
    for id, neighbour, distance in zip(graph.points, graph.neighbours, graph.distances, strict=True):
        hits = index.similar(id, len(index), "jaccard", {"part": index[id].metadata["part"]})
        assert {hit.id: hit.score for hit in hits}.get(neighbour, 0) == pytest.approx(1 - distance)


@pytest.mark.parametrize("metric", ["bm25", "cosine", "dice"])
@pytest.mark.parametrize("k", [1, 2, 5])
def test_accuracy_is_that_of_the_documents_similar_to_each(index, metric, k):
    documents, right = list(index), 0
    for document in documents:
        others = index.similar(document.id, k, metric)
        verdict = count_votes([hit.metadata["label"] for hit in others], [hit.score for hit in others])
        right += verdict.label == document.metadata["label"]
    assert index.classification_accuracy(k=k, metric=metric)[:2] == (right / len(documents), len(documents))


def test_a_sample_may_be_empty_or_have_no_terms():
    index = textsim.Index()
    index.add([{"text": "!", "label": 1}])
    assert len(index.k_distances().distances) == 0
    assert index.classification_accuracy().accuracy == 0
