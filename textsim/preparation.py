"""Fill the cache ahead of time. Each step uses some features on a few texts, and so compiles their kernels."""

import logging
import sys
from collections.abc import Callable

import textsim

_DOCUMENTS = [
    {"title": "물가 상승", "text": "물가가 올랐다. 달걀 한 판이 8천 원이다.", "rating": 2, "date": "2025-03-02"},
    {"title": "Wi-Fi 설정", "text": "공유기의 비밀번호를 바꾸었다.", "rating": 9, "date": "2025-04-11"},
]


def _rank() -> None:
    """What a first search needs beside Okt. It runs while the searching process prepares that."""
    index = textsim.Index(analyzer=textsim.Analyzer(tokenizer="whitespace"))
    index.add(_DOCUMENTS)
    for hit in index.search("물가가 올랐다", fuzzy=False):
        hit.to_dict()


STEPS: dict[str, Callable[[], None]] = {"ranking": _rank}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    STEPS[sys.argv[1]]()
