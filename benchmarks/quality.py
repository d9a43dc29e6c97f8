"""nDCG@10 of the default ranking, whose settings were chosen on the even-numbered queries; and known items."""

import json
import random
import re
from collections import Counter, defaultdict
from typing import NamedTuple

import bm25s
import kiwipiepy
import numpy as np

import textsim
from benchmarks.harness import Row, cores
from benchmarks.peers import CONTENT_TAGS, mecab_content_words
from textsim.analysis.hangul import split_syllable

_TARGETS = {"korquad": 0.968, "opinions": 0.930, "paraphrases": 0.875, "questions": 0.932}
SETS = tuple(_TARGETS)
PEER_SETTINGS = [(k1, b) for k1 in (0.6, 0.9, 1.2, 1.5) for b in (0.4, 0.75, 0.9)]
_SAMPLE = 300
# Each after a final consonant, and after a vowel.
_PARTICLES = "이/가 은/는 을/를 과/와 으로/로 의/의 에/에 도/도 만/만 에서/에서 이랑/랑 보다/보다 처럼/처럼 까지/까지"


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
        (list(scores(*setting)) for setting in PEER_SETTINGS), key=lambda each: sum(one[::2].mean() for one in each)
    )


def _share(job, data, found, target, of=None):
    share = sum(found) / (of or len(found))
    return Row(
        job, data, f"{sum(found):,} of {of or len(found):,}", "", f"{share:.1%}", f"{target:.0%}", share >= target
    )


def _articles(index, records):
    by_name = defaultdict(set)
    for record in records:
        if name := re.match(r".+? 제\d+조(?:의\d+)?", record["title"]):
            by_name[name[0]].add(record["id"])
    names = random.Random(0).sample(sorted(by_name), _SAMPLE)
    found = [index.search(name, 1)[0].id in by_name[name] for name in names]
    return _share("A law's name and article number find it first", "statutes", found, 0.97)


def _compounds(index, records):
    """Written words of four syllables that are two common nouns."""
    analyzer, texts = textsim.Analyzer(), [record["text"] for record in records[:20_000]]
    terms = Counter(term for each in analyzer.many(texts) for term in each)
    words = Counter(word for text in texts for word in re.findall(r"\b[가-힣]{4}\b", text))
    spaced = {word: f"{word[:2]} {word[2:]}" for word, count in words.items() if count >= 3}
    compounds = [
        word
        for word, parts in spaced.items()
        if min(terms[word[:2]], terms[word[2:]]) >= 20
        and [(token.term, token.tag) for token in analyzer.tokens(parts)] == [(part, "Noun") for part in parts.split()]
    ]
    compounds = random.Random(0).sample(compounds, _SAMPLE)

    def finds(query, word):
        return any(word in hit.text or word in hit.title for hit in index.search(query))

    found, joined = [finds(spaced[word], word) for word in compounds], sum(finds(word, word) for word in compounds)
    return _share("A spaced compound finds the joined form, against the joined query", "statutes", found, 0.95, joined)


def _short_nouns(data, kiwi):
    """The commonest nouns of one syllable, as Kiwi tags them, each in a sentence with each particle."""
    tokens = (token for each in kiwi.tokenize(data.texts("reviews")[:20_000]) for token in each)
    counts = Counter(token.form for token in tokens if token.tag == "NNG" and re.fullmatch("[가-힣]", token.form))
    nouns, particles = [noun for noun, _ in counts.most_common(200)], [each.split("/") for each in _PARTICLES.split()]
    index, asked = textsim.Index(), []
    for noun in nouns:
        final = split_syllable(noun)[2]
        forms = [pair[not final or (final == "ㄹ" and pair[1] == "로")] for pair in particles]
        asked.append(index.add([f"어제 {noun}{form} 달라졌다" for form in forms]))
    hits = (set(ids) for ids in index.search_many(nouns, k=len(index)).ids)
    found = [id in ids for own, ids in zip(asked, hits, strict=True) for id in own]
    return _share("A noun of one syllable is found with a particle", "generated", found, 0.98)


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
    records, index = list(data.records("statutes")), textsim.Index()
    index.add(records)
    yield _articles(index, records)
    yield _compounds(index, records)
    yield _short_nouns(data, kiwi)
