"""A small index with a history, and everything that a reader can get from one."""

import contextlib
import os
import subprocess

from tests.search.reference import METRICS
from textsim import Index

DOCUMENTS = [
    {"id": "a", "title": "물가 소식", "text": "채소 값이 올라 물가가 상승했다.", "lot": 1},
    {"id": "b", "title": "날씨", "text": "내일은 기온이 상승하고 맑겠습니다.", "lot": 2},
    {"id": "c", "title": "자전거", "text": "전기자전거는 지하에 보관해 주세요.", "lot": 1},
]
QUERIES = ["물가 상승", "전기 자전거 보관", "채소 값 기온 내일 맑다 지하 주다 오르다 날씨 소식"]


def build(path):
    with Index(path, fields={"title": 2}) as index:
        index.add([*DOCUMENTS, {"id": "d", "text": "지울 문서"}])
        index.add([DOCUMENTS[1]])
        index.delete(["d"])
    return path


READINGS = [
    lambda index: [index.search(query) for query in QUERIES],
    lambda index: index.search_many(QUERIES, where={"lot": 1}),
    lambda index: [index.search_many(QUERIES, metric=metric) for metric in METRICS],
    lambda index: (len(index), index.ids(), index["a"], index.similar("a")),
    lambda index: index.matrix().toarray().tolist(),
    list,
]


def answers(path):
    with Index(path) as index:
        return [read(index) for read in READINGS]


def stored_bytes(path):
    """The file with its log. Another process reads them, as closing a file here would release SQLite's locks on it."""
    return subprocess.run(["cat", *path.parent.glob(f"{path.name}*")], capture_output=True, check=True).stdout


@contextlib.contextmanager
def without_privileges():
    """Root can write anywhere."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)
