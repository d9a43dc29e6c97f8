import json
import logging
import random

import pytest
from distributed import Client, LocalCluster

import textsim

WORDS = "영화 배우 연기 감독 음악 장면 결말 반전 액션 사랑 가족 친구 학교 바다 여름 겨울 도시 기차 편지 시간".split()  # noqa: SIM905


@pytest.fixture(scope="package")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    settings["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="package")
def records():
    """Chains, copies, identical texts and texts without terms, with so few words that some lists are long."""
    chance, texts = random.Random(0), []
    for _ in range(500):
        text = " ".join(chance.choices(WORDS, k=chance.randint(1, 12)))
        if texts and chance.random() < 0.5:
            text = chance.choice(texts) + chance.choice(["", "", "!", " 3회", " 안 좋다", f" {chance.choice(WORDS)}"])
        texts.append(text if chance.random() < 0.95 else chance.choice(["!!!", "...", "?"]))
    return [
        {"id": f"d{row}", "text": text, "shop": chance.choice(["가", "나", None]), "stars": chance.randint(1, 5)}
        for row, text in enumerate(texts)
    ]


@pytest.fixture
def write_lines(write):
    def write_records(name, records, encoding="utf-8"):
        return write(name, "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records), encoding)

    return write_records


@pytest.fixture
def on_one_machine():
    def duplicates(documents, **options):
        index = textsim.Index()
        index.add(documents)
        return index.duplicates(**options)

    return duplicates
