"""What each step of the ladder drops, and the time and memory of cleaning a corpus."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import textsim
from benchmarks.harness import (
    LARGE,
    Row,
    duration,
    in_new_process,
    memory,
    reset_peak_memory,
    run_program,
    timed,
    warm_seconds,
)

_MEASURED_COMMAND = """
import atexit, textsim.cli
atexit.register(lambda: print(*(line for line in open("/proc/self/status") if line.startswith("VmHWM"))))
textsim.cli.main()
"""


def _index_duplicates(path, **options):
    """The time and the extra memory of the first call on a newly opened index, and what it would drop."""
    warm = textsim.Index()
    warm.add(["미리 준비하는 문서", "미리 준비하는 문서다"])
    warm.duplicates(ladder=True)
    with textsim.Index(path) as index:
        reset_peak_memory()
        before = memory("VmRSS")
        seconds, found = timed(index.duplicates, **options)
        return seconds, memory() - before, found.ladder


def first_call(path, repeats=3, **options):
    """The median of `_index_duplicates` over several new processes."""
    return sorted(in_new_process(partial(_index_duplicates, path, **options)) for _ in range(repeats))[repeats // 2]


def _contained(name, seconds, contained):
    ratio = contained / seconds
    return Row(
        'The same with `drop="contained"`', name, duration(contained), "", f"{ratio:.2f}x the time", "2x", ratio <= 2
    )


def _command_peak(source, folder):
    """In bytes. Only the command's own process counts."""
    output = run_program(
        sys.executable, "-c", _MEASURED_COMMAND, "duplicates", source, "--output", folder / "clean.jsonl"
    )
    return int(output.split()[-2]) * 1024


def _whole_job(corpus, data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, small, path = folder / "all.jsonl", folder / "small.jsonl", folder / "index.db"
        data.unpack(corpus, source)
        with textsim.Index(path) as index:
            index.sync(source)
        ladder = first_call(path, 1, ladder=True)[2]
        yield Row(
            "Dropped as identical, copies, contained, similar", corpus, ", ".join(f"{n:,}" for n in ladder.values())
        )
        if corpus not in LARGE:
            return
        seconds, extra, _ = first_call(path)
        yield Row("`Index.duplicates()`", corpus, duration(seconds))
        yield _contained(corpus, seconds, first_call(path, drop="contained")[0])
        yield Row("The same at threshold 0.5", corpus, duration(first_call(path, 1, threshold=0.5)[0]))
        yield Row("Its memory beyond the index", corpus, f"{extra / 1e9:.2f} GB", target="1 GB", met=extra < 1e9)
        small.write_text('"미리 준비하는 문서"\n"미리 준비하는 문서다"\n', "utf-8")
        start_up = min(_command_peak(small, folder) for _ in range(2))
        took, peak = timed(_command_peak, source, folder)
        share = (peak - start_up) / source.stat().st_size
        measured = f"{duration(took)}, {(peak - start_up) / 1e9:.2f} GB beyond start-up"
        yield Row(
            "`textsim duplicates FILE --output`", corpus, measured, "", f"{share:.1f}x the file", "3x", share <= 3
        )


def _templates(texts, size):
    """Every pair passes, and all are kept, as each has its own amount."""
    template = next(text for text in texts if 150 < len(text) < 200)
    index, name = textsim.Index(), f"{size:,} filled-in templates"
    index.add(f"{template} {amount}원" for amount in range(size))
    seconds, contained = (
        warm_seconds(partial(index.duplicates, metric="jaccard", drop=drop)) for drop in ("copies", "contained")
    )
    yield Row("`Index.duplicates()`, Jaccard", name, duration(seconds))
    yield _contained(name, seconds, contained)


def run(data):
    yield from _templates(data.texts("statutes"), data.documents or 200_000)
    for corpus in (*LARGE, "press"):
        yield from _whole_job(corpus, data)
