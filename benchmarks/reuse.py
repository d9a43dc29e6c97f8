"""Shared passages: speed against a suffix array, memory, growth, and whether planted passages are found."""

import random
import re
from functools import partial

import numpy as np

import textsim
from benchmarks.harness import Row, duration, in_new_process, median_seconds, memory, race, reset_peak_memory, timed
from textsim.reuse.letters import read_letters

_PLANTED, _PASSAGE = 100, 600
_SYLLABLE = re.compile("[가-힣]")


def _suffix_array_and_lcp(letters):
    from pydivsufsort import divsufsort, kasai

    return kasai(letters, divsufsort(letters))


def _extra_memory(data, corpus):
    texts = [record["text"] for record in data.records(corpus)]
    textsim.find_reuse(texts[:2] * 2)
    reset_peak_memory()
    before = memory("VmRSS")
    textsim.find_reuse(texts)
    return memory() - before


def _seconds(texts):
    return median_seconds(partial(textsim.find_reuse, texts))


def _growth(name, tenth, whole):
    ratio = whole / tenth
    times = f"{duration(tenth)}, then {duration(whole)}"
    return Row("A tenth of the size, then all", name, times, "", f"{ratio:.1f}x the time", "12x", ratio <= 12)


def _planted(name, texts, donors):
    """The donors come first. A passage is found if each of its syllables is in a span."""
    chance, texts, wanted = random.Random(0), list(texts), {}
    donors = [text for text in donors if len(text) > 2 * _PASSAGE][:_PLANTED]
    for donor, row in zip(donors, chance.sample(range(len(texts)), len(donors)), strict=True):
        start, place = chance.randrange(len(donor) - _PASSAGE), chance.randrange(len(texts[row]) + 1)
        texts[row] = texts[row][:place] + donor[start : start + _PASSAGE] + texts[row][place:]
        wanted[str(len(donors) + row)] = {
            each.start() for each in _SYLLABLE.finditer(texts[row], place, place + _PASSAGE)
        }
    for each in textsim.find_reuse(donors + texts):
        if each.id in wanted:
            wanted[each.id].difference_update(range(each.start, each.end))
    found = sum(not left for left in wanted.values())
    return Row("Planted passages found", name, f"{found} of {len(wanted)}", target="all", met=found == len(wanted))


def _corpus(data, name):
    texts = data.texts(name)
    letters = read_letters((texts[start : start + 100] for start in range(0, len(texts), 100)), False).codes
    seconds, peer = _seconds(texts), timed(_suffix_array_and_lcp, letters)[0]
    yield race("Raw texts to verified spans", name, seconds, "pydivsufsort", peer, 5)
    share = in_new_process(_extra_memory, data, name) / len(letters)
    yield Row(
        f"Memory beyond the texts, for {len(letters) / 1e6:.1f} million letters",
        name,
        f"{share:.1f} bytes a letter",
        target="4",
        met=share < 4,
    )
    yield _growth(name, _seconds(texts[: len(texts) // 10]), seconds)
    yield _planted(name, texts, data.texts("opinions" if name == "press" else "press"))


def _random_syllables(count, size):
    codes = np.random.default_rng(size).integers(0xAC00, 0xD7A4, (count, size), np.uint32)
    return codes.view(f"U{size}").ravel().tolist()


def run(data):
    textsim.find_reuse(_random_syllables(1, 100) * 2)
    for name in ("statutes", "opinions", "press"):
        yield from _corpus(data, name)
    count, footer = data.documents or 100_000, _random_syllables(1, 200)[0]
    texts = [text + footer for text in _random_syllables(count, 100)]
    yield _growth(f"one passage in {count:,} documents", _seconds(texts[: count // 10]), _seconds(texts))
    times = (_seconds(["가" * size] * 2) for size in (10 * count, 100 * count))
    yield _growth(f"one letter {100 * count:,} times, in two documents", *times)
