"""One object, used by many threads and by a forked child."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

from textsim import Analyzer, Okt

TEXTS = [
    f"{number}번째 갓생을 살았어욬ㅋㅋ #일기 {chr(0xAC00 + number)}나다라마바사" * (1 + number % 9)
    for number in range(400)
]


@pytest.mark.parametrize(
    "analyse", [Okt(["갓생"]).pos, Okt().normalize, Analyzer(user_words=["갓생"]), Analyzer().tokens]
)
def test_same_as_a_serial_run(analyse):
    serial = list(map(analyse, TEXTS))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(analyse, TEXTS)) == serial
    with multiprocessing.get_context("fork").Pool(1) as workers:
        assert workers.map_async(analyse, TEXTS).get(60) == serial
