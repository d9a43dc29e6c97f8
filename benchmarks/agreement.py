"""Whether textsim.Okt gives konlpy's answers."""

import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import textsim
from benchmarks.harness import Row, cores, in_new_process
from benchmarks.peers import konlpy_okt


def _compare(texts):
    ours, theirs = textsim.Okt(), konlpy_okt()

    def count_differences(items, method, **options):
        def differs(text):
            return getattr(ours, method)(text, **options) != getattr(theirs, method)(text, **options)

        with ThreadPoolExecutor(cores()) as pool:
            return sum(pool.map(differs, items))

    # The differences made on purpose: every Unicode space only separates, and Hangul is composed.
    plain = [" ".join(unicodedata.normalize("NFC", text).split()) for text in texts]
    runs = sorted({run for text in plain for run in re.findall("[가-힣]+", text)})
    return (
        len(runs),
        count_differences(runs, "pos") + count_differences(runs, "pos", stem=True),
        count_differences(plain, "pos"),
        count_differences(plain, "normalize"),
    )


def run(data):
    for corpus, size in (("reviews", 20_000), ("statutes", 2_000)):
        runs, bad_runs, bad_documents, bad_forms = in_new_process(_compare, data.texts(corpus)[:size])
        name = f"{size:,} {corpus}"
        yield Row(
            "Distinct Hangul runs: morphs, tags, stems",
            name,
            f"{runs:,} runs",
            "konlpy",
            f"{bad_runs} differ",
            "0",
            not bad_runs,
        )
        for job, bad in (("Whole documents", bad_documents), ("`normalize`", bad_forms)):
            yield Row(
                job, name, f"{bad} differ", "konlpy", f"{1 - bad / size:.3%} identical", "99.9%", bad <= size / 1000
            )
