"""From raw texts to a saved index, and from a saved index to the first answer."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import textsim
from benchmarks.harness import LARGE, Row, in_new_process, median_seconds, memory, race, reset_peak_memory, timed
from benchmarks.peers import mecab_morphs, tantivy_index
from textsim.analysis.okt.export import jvm_library

COMMAND = str(Path(sys.executable).with_name("textsim"))


def _build(path, texts):
    with textsim.Index(path) as index:
        index.add(texts)
        return index.search("확인")


def _our_build(path, texts):
    _build(path.with_suffix(".warm"), ["미리 확인하는 문서"])
    reset_peak_memory()
    return timed(_build, path, texts)[0], memory()


def _their_build(folder, texts):
    return timed(tantivy_index, folder, texts, mecab_morphs)[0]


def _start_seconds(*command):
    return median_seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def run(data):
    script = "import konlpy.tag; konlpy.tag.Okt(jvmpath={!r}).morphs('나는 자연어 처리를 배운다')"
    jvms = [jvm_library(), *([None] if shutil.which("java") else [])]
    konlpy = min(_start_seconds(sys.executable, "-c", script.format(jvm)) for jvm in jvms)
    for corpus in LARGE:
        with tempfile.TemporaryDirectory() as name:
            folder, texts = Path(name), data.texts(corpus)
            times, peaks = zip(
                *(in_new_process(_our_build, folder / f"{turn}.db", texts) for turn in range(3)), strict=True
            )
            theirs = in_new_process(_their_build, folder / "tantivy", texts)
            yield race("Raw texts to saved index", corpus, statistics.median(times), "mecab-ko + tantivy", theirs, 3)
            yield Row(
                "Its peak memory, texts included",
                corpus,
                f"{max(peaks) / 1e9:.2f} GB",
                "",
                "",
                "1.5 GB",
                max(peaks) < 1.5e9,
            )
            their_size = sum(file.stat().st_size for file in (folder / "tantivy").iterdir())
            yield Row(
                "Its size",
                corpus,
                f"{(folder / '0.db').stat().st_size / 1e6:.0f} MB",
                f"tantivy {their_size / 1e6:.0f} MB",
            )
            ours = _start_seconds(COMMAND, "search", data.query_texts(corpus)[0], "-i", folder / "0.db")
            yield race("`textsim search`, new process", corpus, ours, "konlpy, one sentence", konlpy, 2)
            source = data.folder / corpus / "docs.jsonl.xz"
            seconds = timed(
                subprocess.run, [COMMAND, "index", source, "-i", folder / "cli.db"], check=True, capture_output=True
            )[0]
            yield Row("`textsim index`, from .jsonl.xz with metadata", corpus, f"{seconds:.1f} s")
