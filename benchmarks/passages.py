"""How often the first passage holds the answer, and how long one call takes. Settings were chosen on even questions."""

import json
from functools import partial
from typing import NamedTuple

import bm25s
import kiwipiepy
import numpy as np
from langchain_text_splitters import RecursiveCharacterTextSplitter

import textsim
from benchmarks.corpus import Corpus
from benchmarks.harness import ENGINE, Row, cores, duration, race, take_turns, timed
from benchmarks.peers import CONTENT_TAGS, Engine, mecab_content_words, tantivy_index
from benchmarks.quality import PEER_SETTINGS
from textsim.search.splitter import split_passages

_TARGETS = {1: 0.925, 3: 0.975}
_HUGE_BYTES = 50_000_000


class Question(NamedTuple):
    text: str
    article: int
    start: int  # of the answer that was marked
    answer: str


def _articles(data):
    """KorQuAD's whole articles, with a line break between paragraphs; and its questions."""
    articles, questions = [], []
    for article in json.loads((data.folder / "korquad" / "KorQuAD_v1.0_dev.json").read_bytes())["data"]:
        text = ""
        for paragraph in article["paragraphs"]:
            for each in paragraph["qas"]:
                answer = each["answers"][0]
                questions.append(
                    Question(each["question"], len(articles), len(text) + answer["answer_start"], answer["text"])
                )
            text += paragraph["context"] + "\n"
        articles.append(text[:-1])
    return articles, questions


def _has_words(question, article, start, text):
    return article == question.article and question.answer in text


def _has_place(question, article, start, text):
    return article == question.article and start <= question.start <= start + len(text) - len(question.answer)


def _answered(questions, rankings, holds, depth):
    """For each question. A ranking lists passages as their article, start and text."""
    pairs = zip(questions, rankings, strict=True)
    return np.array([any(holds(question, *passage) for passage in ranking[:depth]) for question, ranking in pairs])


def _peer_rankings(articles, questions):
    """With the BM25 setting that does best on the even questions."""
    splitter = RecursiveCharacterTextSplitter(chunk_size=500, chunk_overlap=50, add_start_index=True)
    chunks = [
        (number, chunk.metadata["start_index"], chunk.page_content)
        for number, article in enumerate(articles)
        for chunk in splitter.create_documents([article])
    ]
    kiwi = kiwipiepy.Kiwi(num_workers=cores())
    documents, queries = (
        [
            [token.form.lower() for token in each if token.tag.startswith(CONTENT_TAGS)] or [""]
            for each in kiwi.tokenize(texts)
        ]
        for texts in ([chunk[2] for chunk in chunks], [question.text for question in questions])
    )

    def rankings(k1, b):
        engine = bm25s.BM25(k1=k1, b=b)
        engine.index(documents, show_progress=False)
        return [
            [chunks[number] for number in row] for row in engine.retrieve(queries, k=3, show_progress=False).documents
        ]

    tried = (rankings(*setting) for setting in PEER_SETTINGS)
    return max(tried, key=lambda each: _answered(questions, each, _has_place, 1)[::2].mean())


def _answers(articles, questions):
    index = textsim.Index()
    index.add(articles)
    ours = [[(int(each.id), each.start, each.text) for each in index.passages(asked.text, 3)] for asked in questions]
    theirs = _peer_rankings(articles, questions)
    for what, holds in (("The answer's words", _has_words), ("The marked answer", _has_place)):
        for depth, target in _TARGETS.items():
            found, peer = (_answered(questions, rankings, holds, depth) for rankings in (ours, theirs))
            yield Row(
                f"{what} in the first {'passage' if depth == 1 else 'three'}",
                "korquad",
                f"{found.mean():.4f}; {found[1::2].mean():.4f} on the held-out half",
                f"LangChain + Kiwi + BM25 {peer.mean():.4f}",
                f"{found.mean() - peer.mean():+.4f}",
                f"{target:.3f}",
                found.mean() >= target,
            )


def _one_call(corpus, name, texts, queries):
    """The peer's index has the same passages, cut beforehand."""
    tantivy_index(folder := corpus.new_path(), split_passages(texts).texts(texts), mecab_content_words)
    with textsim.Index(path := corpus.new_path(".db")) as index:
        index.add(texts)
    with textsim.Index(path) as index:
        first, _ = timed(index.passages, queries[0])
    with textsim.Index(path) as index:
        sides = index.passages, partial(Engine(folder).search, k=5)
        take_turns(queries[1::2], *sides)  # until all passages are kept
        ours, theirs = take_turns(queries[::2], *sides)
    yield race("One `passages` call", name, ours, ENGINE, theirs, 2)
    yield Row("The first call on a newly opened index", name, duration(first))


def _huge(texts, query):
    index = textsim.Index()
    index.add(["\n".join(texts).encode()[:_HUGE_BYTES].decode(errors="ignore")])
    hit = index.search(query)[0]
    yield Row("`hit.passage`", "one 50 MB document", duration(timed(lambda: hit.passage)[0]))
    for job in ("The first `passages` call", "A later call"):
        yield Row(job, "one 50 MB document", duration(timed(index.passages, query)[0]))


def run(data):
    articles, questions = _articles(data)
    yield from _answers(articles, questions)
    with Corpus(data, "opinions") as opinions, Corpus(data, "statutes") as statutes:
        yield from _one_call(opinions, "korquad", articles, [question.text for question in questions[:2000]])
        for corpus in (opinions, statutes):
            yield from _one_call(corpus, corpus.name, corpus.texts, corpus.queries)
        yield from _huge(statutes.texts, statutes.queries[0])
