"""Fuzzy lookup on a list of words, beside rapidfuzz's scans and symspellpy."""

import lzma
import random
import time

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein, Levenshtein
from symspellpy import Verbosity

import textsim
from benchmarks.harness import (
    Row,
    cores,
    duration,
    in_new_process,
    median_seconds,
    memory,
    race,
    reset_peak_memory,
    timed,
)
from benchmarks.rivals.spellers import Completer, jamo, symspell, with_slip
from textsim.fuzzy.jamo import compose, spell
from textsim.fuzzy.word_list import fold

QUERIES = 1000
SCANNED = 200  # a full scan is slow, so it answers only the first queries


def _words(data):
    with lzma.open(data.folder / "words" / "words.txt.xz", "rt", encoding="utf-8") as lines:
        return list(dict.fromkeys(fold(lines.read()).splitlines()))


def _ready_lookup(words):
    lookup = textsim.TermLookup(words)
    lookup.lookup("감치")
    return lookup


def _measure_our_build(words):
    _ready_lookup(["김치", *words[:10]])  # with a match, so that every kernel is loaded
    return _time_and_memory(_ready_lookup, words)


def _time_and_memory(build, words):
    reset_peak_memory()
    before = memory("VmRSS")
    return timed(build, words)[0], memory() - before


def _first_answer(lines, counts):
    """In a process that has only analysed text so far, like one that has opened an index."""
    fold("감치")
    start = time.perf_counter()
    textsim.TermLookup.from_lines(lines, counts).suggest("감치")
    return time.perf_counter() - start


def _building(words, spelt, label):
    ours, our_memory = in_new_process(_measure_our_build, words)
    theirs, their_memory = in_new_process(_time_and_memory, symspell, spelt)
    yield race("Build", label, ours, "symspellpy", theirs, 10)
    sizes = f"{our_memory / 1e6:.0f} MB", f"symspellpy {their_memory / 1e6:.0f} MB"
    share = our_memory / their_memory
    yield Row("Build, peak memory", label, *sizes, f"{share:.0%}", "25%", share <= 0.25)
    first = in_new_process(_first_answer, "\n".join([*words, ""]), np.ones(len(words), np.int32))
    yield Row("Import, load kernels, build from lines, suggest", label, duration(first))


def _each(function, queries, repeats=5):
    def answer_all():
        for query in queries:
            function(query)

    return median_seconds(answer_all, repeats) / len(queries)


def _speed(lookup, words, spelt, label):
    generator = random.Random(0)
    meant = generator.sample(words, QUERIES)
    queries = [with_slip(word, generator) for word in meant]
    spelt_queries = list(map(jamo, queries))
    speller, matcher = symspell(spelt), process.Matcher(spelt, scorer=Levenshtein.distance)

    def scan(query):
        return process.extract(query, spelt, scorer=Levenshtein.distance, score_cutoff=2, limit=None)

    job, ours = "All within 2 jamo edits, a query", _each(lookup.lookup, queries)
    theirs = _each(lambda query: speller.lookup(query, Verbosity.ALL), spelt_queries)
    yield race(job, label, ours, "symspellpy", theirs, 2)
    yield race(job, label, ours, "rapidfuzz extract", _each(scan, spelt_queries[:SCANNED], 1), 50)
    theirs = _each(lambda query: matcher.within([query], score_cutoff=2), spelt_queries[:SCANNED], 1)
    yield race(job, label, ours, "rapidfuzz Matcher", theirs)
    batch = median_seconds(lambda: lookup.lookup_many(queries), 3) / QUERIES
    theirs = median_seconds(lambda: matcher.within(spelt_queries, score_cutoff=2, workers=cores()), 3) / QUERIES
    yield race(f"{job} in a batch", label, batch, "rapidfuzz Matcher", theirs)

    scanned = matcher.within(spelt_queries, score_cutoff=2, workers=cores())
    equal = sum(
        sorted(match[:2] for match in lookup.lookup(query))
        == sorted(zip([words[row] for row in scanned.indices[start:end]], scanned.scores[start:end], strict=True))
        for query, start, end in zip(queries, scanned.indptr, scanned.indptr[1:], strict=False)
    )
    yield Row("Results equal to a full scan", label, f"{equal} of {QUERIES}", target="all", met=equal == QUERIES)

    keys = [spell(word, "keys") for word in meant]
    keystrokes = [compose(each[:size]) for each in keys for size in range(1, len(each) + 1)]
    first_keys, initials = [each[0] for each in keys], [spell(word, "initials") for word in meant]
    completer = Completer(dict.fromkeys(words, 1))
    for job, typed in (("Complete, each keystroke", keystrokes), ("Complete, first keystroke alone", first_keys)):
        yield race(job, label, _each(lookup.complete, typed), "bisect", _each(completer.complete, typed, 1), 2)
    yield race("Complete, initial consonants", label, _each(lookup.complete, initials), "our lookup", ours, 1)


def _misspellings(data, lookup, words, spelt):
    """The list holds some of the misspellings, so each tool's answer is read without the word as typed."""
    lines = (data.folder / "words" / "misspellings.tsv").read_text("utf-8").splitlines()
    pairs = [line.split("\t") for line in lines]
    speller, word_of = symspell(spelt, swaps=True), dict(zip(spelt, words, strict=True))
    tools = {
        "textsim": lambda typed: [match.term for match in lookup.suggest(typed)],
        "rapidfuzz on syllables": lambda typed: [
            found[0] for found in process.extract(typed, words, scorer=DamerauLevenshtein.normalized_distance, limit=6)
        ],
        "symspellpy on jamo": lambda typed: [word_of[each.term] for each in speller.lookup(jamo(typed), Verbosity.ALL)],
    }
    answers = {
        name: [([word for word in tool(typed) if word != typed], right) for typed, right in pairs]
        for name, tool in tools.items()
    }
    for job, depth in (("Right word first", 1), ("Right word in the first five", 5)):
        scores = {name: sum(right in found[:depth] for found, right in each) for name, each in answers.items()}
        ours = scores.pop("textsim")
        peers = ", ".join(f"{name} {score}" for name, score in scores.items())
        yield Row(job, f"{len(pairs)} misspellings", str(ours), peers, "", "above both", ours > max(scores.values()))


def run(data):
    words = _words(data)
    spelt, label = list(map(jamo, words)), f"{len(words):,} words"
    lookup = _ready_lookup(words)
    lookup.complete("ㄱㅊ")
    yield from _building(words, spelt, label)
    yield from _speed(lookup, words, spelt, label)
    yield from _misspellings(data, lookup, words, spelt)
