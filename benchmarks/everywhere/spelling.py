"""Fuzzy lookup among the words of the collection, always within two edits, which is as far as symspellpy is built."""

import random
from functools import partial
from itertools import pairwise

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from symspellpy import Verbosity

import textsim
from benchmarks.everywhere.timing import Inputs, Timing, best, race_each
from benchmarks.harness import cores
from benchmarks.rivals.spellers import Completer, jamo, symspell, with_slip
from textsim.fuzzy.jamo import compose, spell

_ASKED = 200


def _words(trial):
    return list(trial.frequencies)


def _altered(alter, trial, seed):
    """Distinct alterations of words that are drawn as often as they are written."""
    generator = random.Random(seed)
    drawn = generator.choices(trial.shared(_words), list(trial.frequencies.values()), k=3 * _ASKED)
    typed = list(dict.fromkeys(alter(word, generator) for word in drawn))
    generator.shuffle(typed)
    return Inputs(typed[:50], typed[50 : 50 + _ASKED])


typos = partial(_altered, with_slip)
prefixes = partial(_altered, lambda word, generator: compose(spell(word, "keys")[: generator.randint(1, 8)]))


def completer(trial):
    return Completer(trial.frequencies)


def _their_building(trial):
    words = trial.shared(_words)
    return best(lambda: symspell(map(jamo, words), swaps=True))


def _lookup(trial):
    return textsim.TermLookup(trial.frequencies)


def _build(trial):
    theirs = trial.shared(_their_building)[0]
    return Timing(best(lambda: _lookup(trial).lookup("준비"))[0], "symspellpy", theirs)


def _race_near(trial, ours, seed):
    speller = trial.shared(_their_building)[1]
    return race_each(typos(trial, seed), ours, "symspellpy", lambda word: speller.lookup(jamo(word), Verbosity.ALL))


def _race_completions(trial, ours, seed):
    return race_each(prefixes(trial, seed), ours, "bisect", trial.shared(completer).complete)


def _many(trial):
    """Each side ends with a list for each word, of terms with their distances and frequencies, the nearest first."""
    terms, frequencies = np.array(trial.shared(_words), object), np.array(list(trial.frequencies.values()))
    matcher = process.Matcher(list(map(jamo, trial.shared(_words))), scorer=Levenshtein.distance)
    speller, (warm_up, timed) = trial.shared(_their_building)[1], typos(trial, 3)

    def within(words):
        bounds, rows, distances = matcher.within(list(map(jamo, words)), score_cutoff=2, workers=cores())
        order = np.lexsort((-frequencies[rows], distances, np.repeat(np.arange(len(words)), np.diff(bounds))))
        columns = terms[rows[order]], distances[order], frequencies[rows[order]]
        matches = list(zip(*(column.tolist() for column in columns), strict=True))
        return [matches[start:end] for start, end in pairwise(bounds.tolist())]

    race = partial(race_each, Inputs([warm_up], [timed]), trial.shared(_lookup).lookup_many)
    timings = (
        race("symspellpy", lambda words: [speller.lookup(jamo(word), Verbosity.ALL) for word in words]),
        race("rapidfuzz", within),
    )
    return min(timings, key=lambda timing: timing.theirs)._replace(ours=timings[0].ours)


def _frequency(trial):
    return race_each(typos(trial, 4), trial.shared(_lookup).frequency, "dict", trial.frequencies.get)


JOBS = {
    "Index.suggest": lambda trial: _race_near(trial, partial(trial.index.suggest, max_distance=2), 0),
    "Index.complete": lambda trial: _race_completions(trial, trial.index.complete, 0),
    "TermLookup, building": _build,
    "TermLookup.lookup": lambda trial: _race_near(trial, trial.shared(_lookup).lookup, 1),
    "TermLookup.suggest": lambda trial: _race_near(trial, partial(trial.shared(_lookup).suggest, max_distance=2), 2),
    "TermLookup.lookup_many": _many,
    "TermLookup.complete": lambda trial: _race_completions(trial, trial.shared(_lookup).complete, 1),
    "TermLookup.frequency": _frequency,
}
