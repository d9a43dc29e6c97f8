"""nDCG@10 of the default ranking. Its settings were chosen on the even-numbered queries."""

import json
from typing import NamedTuple

import bm25s
import kiwipiepy
import numpy as np

import textsim
from benchmarks.harness import Row, cores
from benchmarks.peers import CONTENT_TAGS, mecab_content_words

_TARGETS = {"korquad": 0.968, "opinions": 0.930, "paraphrases": 0.875, "questions": 0.932}
SETS = tuple(_TARGETS)
_PEER_SETTINGS = [(k1, b) for k1 in (0.6, 0.9, 1.2, 1.5) for b in (0.4, 0.75, 0.9)]


class Judged(NamedTuple):
    texts: list  # a document's id is its place here
    queries: list
    grades: list  # for each query, {document: grade}

    def ndcg(self, rankings):
        """For each query."""
        discounts = 1 / np.log2(np.arange(2, 12))

        def gain(grades):
            return np.dot(grades[:10], discounts[: len(grades)])

        pairs = zip(rankings, self.grades, strict=True)
        return np.array(
            [
                gain([grades.get(int(id), 0) for id in ids]) / gain(sorted(grades.values())[::-1])
                for ids, grades in pairs
            ]
        )


def judged_set(data, name):
    if name == "korquad":
        articles = json.loads((data.folder / name / "KorQuAD_v1.0_dev.json").read_bytes())["data"]
        paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
        places = {text: place for place, text in enumerate(dict.fromkeys(each["context"] for each in paragraphs))}
        asked = [
            (each["question"], {places[paragraph["context"]]: 1})
            for paragraph in paragraphs
            for each in paragraph["qas"]
        ]
        return Judged(list(places), *map(list, zip(*asked, strict=True)))
    records, queries = list(data.records(name)), data.queries(name)
    places, grades = (
        {record["id"]: place for place, record in enumerate(records)},
        {query["id"]: {} for query in queries},
    )
    for line in (data.folder / name / "qrels.tsv").read_text().splitlines():
        query, document, grade = line.split("\t")
        grades[query][places[document]] = int(grade)
    return Judged([record["text"] for record in records], [query["text"] for query in queries], list(grades.values()))


def _peer_scores(sets, tokenise):
    """A peer gets the same chance as textsim: the one setting that does best on the even-numbered queries."""
    tokens = [(tokenise(judged.texts), tokenise(judged.queries)) for judged in sets]

    def scores(k1, b):
        for judged, (documents, queries) in zip(sets, tokens, strict=True):
            engine = bm25s.BM25(k1=k1, b=b)
            engine.index(documents, show_progress=False)
            yield judged.ndcg(
                engine.retrieve([terms or [""] for terms in queries], k=10, show_progress=False).documents
            )

    return max(
        (list(scores(*setting)) for setting in _PEER_SETTINGS), key=lambda each: sum(one[::2].mean() for one in each)
    )


def run(data):
    sets, kiwi = [judged_set(data, name) for name in SETS], kiwipiepy.Kiwi(num_workers=cores())

    def kiwi_words(texts):
        return [
            [token.form.lower() for token in each if token.tag.startswith(CONTENT_TAGS)]
            for each in kiwi.tokenize(texts)
        ]

    peers = {
        "Kiwi": _peer_scores(sets, kiwi_words),
        "mecab-ko": _peer_scores(sets, lambda texts: [mecab_content_words(text).split() for text in texts]),
    }
    ours = []
    for judged in sets:
        index = textsim.Index()
        index.add(judged.texts)
        ours.append(judged.ndcg(index.search_many(judged.queries).ids))
    for job, part in (("all queries", slice(None)), ("held-out half", slice(1, None, 2))):
        for place, name in enumerate(SETS):
            score, theirs = (
                ours[place][part].mean(),
                {peer: scores[place][part].mean() for peer, scores in peers.items()},
            )
            lead = score - max(theirs.values())
            listed = ", ".join(f"{peer} {value:.4f}" for peer, value in theirs.items())
            yield Row(
                f"nDCG@10, {job}",
                name,
                f"{score:.4f}",
                listed,
                f"{lead:+.4f}",
                f"above both; {_TARGETS[name]:.3f}",
                lead > 0 and score >= _TARGETS[name],
            )
