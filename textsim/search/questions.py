"""Queries as analysed text, before any index has weighed them."""

from typing import NamedTuple

import numpy as np

from textsim.analysis.pipeline import Analysis
from textsim.analysis.terms import Terms
from textsim.runtime.compiler import Array
from textsim.vectors.counting import Counts, count_tokens
from textsim.vectors.keys import BIGRAMS, SPACE_SHIFT, SPACES_PER_FIELD


class Questions(NamedTuple):
    terms: Terms
    counted: Counts  # a row for each query: morphs as places in the vocabulary, and bigrams as keys

    def keys(self, term_ids: Array, fields: int) -> Array:
        """Every key that these queries can read, sorted."""
        bigrams = self.counted.members[self.counted.members >> SPACE_SHIFT == BIGRAMS]
        keys = np.concatenate([term_ids[term_ids >= 0], bigrams])
        return np.unique(np.add.outer(np.arange(fields) * SPACES_PER_FIELD << SPACE_SHIFT, keys))


def pose_questions(analysis: Analysis, with_bigrams: bool) -> Questions:
    _, numbers, bounds = analysis.terms
    rows = np.arange(len(bounds) - 1, dtype=np.int32)
    if with_bigrams:
        bigrams = analysis.bigrams()
        bounds = np.concatenate([bounds, bigrams.bounds[1:] + len(numbers)])
        numbers, rows = (
            np.concatenate([numbers, bigrams.numbers | BIGRAMS << SPACE_SHIFT]),
            np.concatenate([rows, rows]),
        )
    return Questions(analysis.terms, count_tokens(numbers, bounds, rows, by_text=True))
