"""What an index takes in memory and on disk, and indexing millions of generated documents from a file."""

import tempfile
from pathlib import Path

import numpy as np

import textsim
from benchmarks.harness import LARGE, Row, duration, in_new_process, memory, timed
from benchmarks.races.building import our_build, their_build

SIZES = (500_000, 5_000_000)
WORDS, CHUNK = 8, 100_000
SYLLABLES = (
    "가각간갈감강개거건경계고공과관교구국군권금기김나남내노농단당대도동라로리마만명모무문물미민"
    "바박반방배법변보복부분비사산상생서선설성소수시식신실아안양어업여연영예오용우원위유음의이인"
    "일자장재전정제조종주중지진차책천체초추치통파평포표하학한해행현형호화회"
)
PARTICLES = "  은는이가을를의에"


def write_documents(path, count):
    """A line is its number and eight words of two to four syllables, whose ranks follow Zipf's law without an end."""
    random, syllables = np.random.default_rng(0), np.array([*map(ord, SYLLABLES)], np.uint32)
    with path.open("w", encoding="utf-8") as file:
        for first in range(0, count, CHUNK):
            ranks = random.zipf(1.25, (CHUNK, WORDS, 1))
            mixed = ranks.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.arange(32, 64, 8, dtype=np.uint64)
            cells = np.full((CHUNK, WORDS, 6), ord(" "), np.uint32)
            cells[..., :4] = syllables[mixed % len(syllables)] * (ranks >= [0, 0, 1000, 100_000])
            cells[..., 4] = random.choice([*map(ord, PARTICLES.replace(" ", "\0"))], (CHUNK, WORDS))
            cells[:, -1, -1] = ord("\n")
            lines = cells[cells != 0].tobytes().decode("utf-32-le").splitlines()
            file.writelines(f'{{"text": "{number}번 {line}"}}\n' for number, line in enumerate(lines, first))


def _index_file(path):
    textsim.Index().add(["미리 확인하는 문서"])
    with textsim.Index(path.with_suffix(".db")) as index:
        seconds, report = timed(index.sync, path)
        return seconds / report.documents, memory(), index.info()


def _footprint(corpus, texts):
    with tempfile.TemporaryDirectory() as folder:
        path, theirs = Path(folder, "index.db"), Path(folder, "tantivy")
        peak = in_new_process(our_build, path, texts)[1]
        in_new_process(their_build, theirs, texts)
        size, their_size = path.stat().st_size, sum(file.stat().st_size for file in theirs.iterdir())
    yield Row(
        "Peak memory of `Index.add`, texts included", corpus, f"{peak / 1e9:.2f} GB", "", "", "1.5 GB", peak < 1.5e9
    )
    yield Row("The index's size", corpus, f"{size / 1e6:.0f} MB", f"tantivy {their_size / 1e6:.0f} MB")


def run(data):
    for corpus in LARGE:
        yield from _footprint(corpus, data.texts(corpus))
    base = None
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            write_documents(path := Path(folder, "documents.jsonl"), size)
            seconds, peak, facts = in_new_process(_index_file, path)
        assert facts["documents"] == size
        name, ratio = f"{size:,} generated, {facts['terms']:,} terms", seconds / (base or seconds)
        comparison = (f"at {SIZES[0]:,}", f"{ratio:.2f}x its time", "within 1.5x", ratio <= 1.5) if base else ()
        yield Row("Indexing from a file, a document", name, duration(seconds), *comparison)
        yield Row("Its peak memory", name, f"{peak / 1e9:.2f} GB", "", "", "2 GB", peak < 2e9)
        base = base or seconds
