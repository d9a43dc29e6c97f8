"""Score pairs of rows. Each kind of difference has a fixed cost, and the score falls from 1 as the costs add up."""

from collections.abc import Sequence

import numpy as np

from textsim.fuzzy.jamo import spelling
from textsim.linkage.alignment import (
    EDITS,
    LABELS,
    LENGTH,
    LETTERS,
    MEANT,
    MISSED,
    NUMBERS,
    STARTS,
    UNPAIRED,
    WEIGHT,
    align,
)
from textsim.linkage.candidates import Column, Pairs, frequencies, presence
from textsim.linkage.defaults import THRESHOLD
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads

# A cost of 1 gives a score of THRESHOLD. The costs were chosen on half of the benchmark's tasks, and rounded.
_LEFT_SHARE, _RIGHT_SHARE = 2.8, 1.0  # a reference often has the fuller name
_REPLACED, _ADDED, _LETTER, _START, _UNPAIRED = 0.55, 0.65, 0.2, 1.7, 0.9
_MOST_LETTERS = 4
_OTHER_NUMBER, _LONE_NUMBER, _LONE_LABEL, _MEANT = 1.0, 1.1, 1.0, 0.8
# So many letters make one edit pass for a typo. Two edits need four times as many, and three need nine times.
_LETTERS_A_TYPO, _MOST_TYPOS = 4.2, 3

_UNSEEN_ROWS = 100  # in a small table, a word is not common just because a few rows have it
_TINY = 1e-9
_PAIRS_A_TASK = 20_000


def _name_scores(measures: Array) -> Array:
    """The scores of pairs of names, from what `align` has measured."""
    left, right = measures.transpose(1, 2, 0)
    left_share, right_share = (side[MISSED] / np.maximum(side[WEIGHT], _TINY) for side in (left, right))
    left_unpaired, right_unpaired = (side[UNPAIRED] / np.maximum(side[WEIGHT], _TINY) for side in (left, right))
    letters, edits = np.maximum(left[LETTERS], right[LETTERS]), np.maximum(left[EDITS], right[EDITS])
    number, label = (np.minimum(np.maximum(left[kind], right[kind]), 1) for kind in (NUMBERS, LABELS))
    # Spaces decide what a word is, so words count only as far as letters differ too.
    by_words = _START * np.log1p(left[STARTS]) + _UNPAIRED * (left_unpaired + np.minimum(left_unpaired, right_unpaired))
    cost = (
        _LEFT_SHARE * left_share
        + _RIGHT_SHARE * right_share
        + _REPLACED * np.log1p(np.minimum(left[MISSED], right[MISSED]))
        + _ADDED * np.log1p(np.maximum(left[MISSED], right[MISSED]))
        + _LETTER * np.clip(letters - 1, 0, _MOST_LETTERS)
        + by_words * np.minimum(edits / _MOST_LETTERS, 1) ** 2
        + _OTHER_NUMBER * (np.minimum(left[NUMBERS] + left[LABELS], right[NUMBERS] + right[LABELS]) > 0)
        + _LONE_NUMBER * number
        + _LONE_LABEL * label
        + _MEANT * np.minimum(left[MEANT], 1)
    )
    as_typos = _LETTERS_A_TYPO * edits**2 / np.maximum(np.minimum(left[LENGTH], right[LENGTH]), _TINY)
    are_typos = (edits <= _MOST_TYPOS) & (as_typos <= 1) & (left[MEANT] + number + label == 0)
    # The last factor brings names that share nothing down to 0.
    by_costs = THRESHOLD**cost * np.maximum(1 - (left_share * right_share) ** 4, 0)
    scores: Array = np.maximum(by_costs, THRESHOLD**as_typos * are_typos)
    return scores


class Scorer:
    """Scores pairs on all columns. Words weigh by their rarity in the right table alone."""

    def __init__(self, columns: Sequence[Column], right_count: int) -> None:
        self._columns, self._jamo = columns, spelling("jamo")
        self._main = max(columns, key=lambda column: column.weight)
        self._blanks = [column.names.lengths == 0 for column in columns]
        words = [presence(column.names.numbers, column.names.word_bounds) for column in columns]
        most = np.log(right_count + _UNSEEN_ROWS)
        self._rarities = [1 - np.log1p(frequencies(matrix, right_count)) / most for matrix in words]

    def __call__(self, pairs: Pairs) -> Array:
        tasks = [slice(start, start + _PAIRS_A_TASK) for start in range(0, len(pairs.lefts), _PAIRS_A_TASK)]
        parts = map_threads(lambda task: self._score(pairs.lefts[task], pairs.rights[task]), tasks)
        return np.concatenate([np.zeros(0), *parts])

    def _score(self, lefts: Array, rights: Array) -> Array:
        """Weighed shortfalls add up as squares, so that the same town does not hide a different name."""
        squares = np.zeros(len(lefts))
        for column, rarities, blank in zip(self._columns, self._rarities, self._blanks, strict=True):
            scores = _name_scores(align(column.names, rarities, self._jamo, lefts, rights))
            scores[blank[lefts] | blank[rights]] = 0 if column is self._main else THRESHOLD
            squares += (column.weight * (1 - scores)) ** 2
        most = sum(column.weight**2 for column in self._columns)
        row_scores: Array = np.round(1 - np.sqrt(squares / most), 6) + 0.0  # adding turns -0.0 into 0.0
        return row_scores
