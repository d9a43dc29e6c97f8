"""The collections: short and long texts at three sizes, the constitution that konlpy ships, and English."""

import random
from functools import partial
from typing import NamedTuple

import konlpy.corpus


class Collection(NamedTuple):
    label: str
    texts: list[str]
    queries: list[str]  # all differ
    is_korean: bool = True


def _part(corpus, size, data):
    return Collection(f"{size:,} {corpus}", data.texts(corpus)[:size], list(dict.fromkeys(data.query_texts(corpus))))


def _quoted(name, texts, is_korean=True):
    """Its queries are runs of four words from its own texts."""
    runs = sorted({" ".join(words[n : n + 4]) for words in map(str.split, texts) for n in range(len(words) - 3)})
    return Collection(f"{len(texts):,} {name}", texts, random.Random(0).sample(runs, 1000), is_korean)


def _kolaw(_):
    with konlpy.corpus.kolaw.open("constitution.txt") as lines:
        return _quoted("kolaw", [line.strip() for line in lines if len(line) > 20])


def _english(_):
    from pydoc_data.topics import topics

    texts = [paragraph for topic in topics.values() for paragraph in topic.split("\n\n") if len(paragraph) > 100]
    return _quoted("English", texts, is_korean=False)


def rehearsal(data):
    """Texts that are in no other collection."""
    return _quoted("to warm up", data.texts("headlines")[:400])


COLLECTIONS = {
    f"{corpus}-{size}": partial(_part, corpus, size)
    for corpus, sizes in (("reviews", (100, 10_000, 500_000)), ("statutes", (100, 10_000, 100_000)))
    for size in sizes
} | {"kolaw": _kolaw, "english": _english}
