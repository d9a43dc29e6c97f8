"""How `Index.duplicates` grows with the corpus and with a falling threshold."""

import tempfile
from functools import partial
from pathlib import Path

import textsim
from benchmarks.duplicates import index_duplicates
from benchmarks.harness import LARGE, Row, duration, in_new_process


def run(data):
    for corpus in LARGE:
        texts = data.texts(corpus)
        for size in (len(texts) // 10, len(texts)):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "index.db")
                with textsim.Index(path) as index:
                    index.add(texts[:size])
                for threshold in (0.9, 0.8, 0.7, 0.5):
                    seconds, extra, ladder = in_new_process(partial(index_duplicates, path, threshold=threshold))
                    cost, outcome = f"{duration(seconds)}, {extra / 1e9:.2f} GB", f"{ladder['copies']:,} dropped"
                    yield Row(f"`Index.duplicates({threshold})`", f"{size:,} {corpus}", cost, result=outcome)
