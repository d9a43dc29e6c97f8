"""Score pairs of rows. Each kind of difference has a fixed cost, and the score falls from 1 as the costs add up."""

from collections.abc import Sequence

import numpy as np

from textsim.fuzzy.jamo import spelling
from textsim.linkage.alignment import EDITS, LABELS, LETTERS, MEANT, MISSED, NUMBERS, SIZE, align
from textsim.linkage.candidates import Column, Pairs, frequencies
from textsim.linkage.defaults import THRESHOLD
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads

# A cost of 1 gives a score of THRESHOLD. The costs were chosen on half of the benchmark's tasks, and rounded.
_LEFT_SHARE, _RIGHT_SHARE = 4.2, 1.4  # a reference often has the fuller name
_REPLACED, _ADDED, _LETTER = 1.1, 0.7, 0.14
_MOST_LETTERS = 4
_OTHER_NUMBER, _LONE_NUMBER, _LONE_LABEL, _MEANT = 1.5, 1.2, 0.7, 1.0
# So many letters make one edit pass for a typo. Two edits need four times as many, and three need nine times.
_LETTERS_A_TYPO, _MOST_TYPOS = 4.2, 3

_UNSEEN_ROWS = 100  # in a small table, a word is not common just because a few rows have it
_PAIRS_A_TASK = 20_000


def _name_scores(measures: Array) -> Array:
    """The scores of pairs of names, from what `align` has measured."""
    left, right = measures.transpose(1, 2, 0)
    left_share, right_share = (side[MISSED] / np.maximum(side[SIZE], 1e-9) for side in (left, right))
    has_number = np.maximum(left[NUMBERS], right[NUMBERS]) > 0
    has_label = np.maximum(left[LABELS], right[LABELS]) > 0
    cost = (
        _LEFT_SHARE * left_share
        + _RIGHT_SHARE * right_share
        + _REPLACED * np.log1p(np.minimum(left[MISSED], right[MISSED]))
        + _ADDED * np.log1p(np.maximum(left[MISSED], right[MISSED]))
        + _LETTER * np.clip(np.maximum(left[LETTERS], right[LETTERS]) - 1, 0, _MOST_LETTERS)
        + _OTHER_NUMBER * (np.minimum(left[NUMBERS] + left[LABELS], right[NUMBERS] + right[LABELS]) > 0)
        + _LONE_NUMBER * has_number
        + _LONE_LABEL * has_label
        + _MEANT * (left[MEANT] > 0)
    )
    edits = np.maximum(left[EDITS], right[EDITS])
    may_be_typos = (edits <= _MOST_TYPOS) & (left[MEANT] == 0) & ~has_number & ~has_label
    as_typos = _LETTERS_A_TYPO * edits**2 / np.maximum(np.minimum(left[SIZE], right[SIZE]), 1e-9)
    # The last factor brings names that share nothing down to 0.
    scores = THRESHOLD**cost * np.maximum(1 - left_share * right_share, 0)
    return np.maximum(scores, THRESHOLD**as_typos * may_be_typos)


class Scorer:
    """Scores pairs on all columns. Words weigh by their rarity in the right table alone."""

    def __init__(self, columns: Sequence[Column], right_count: int) -> None:
        self._columns, self._jamo = columns, spelling("jamo")
        self._main = max(columns, key=lambda column: column.weight)
        self._blanks = [column.names.lengths == 0 for column in columns]
        self._rarities = [
            1 - np.log1p(frequencies(column.words, right_count)) / np.log(right_count + _UNSEEN_ROWS)
            for column in columns
        ]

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
        return np.round(1 - np.sqrt(squares / most), 6) + 0.0  # adding turns -0.0 into 0.0
