"""Queries as analysed text, before any index has weighed them."""

from typing import NamedTuple

import numpy as np

from textsim.analysis.bigrams import NO_BIGRAMS
from textsim.analysis.pipeline import Analysis
from textsim.analysis.terms import Terms
from textsim.runtime.compiler import Array
from textsim.vectors.keys import BIGRAMS, SPACE_SHIFT, SPACES_PER_FIELD


class Questions(NamedTuple):
    terms: Terms
    pairs: Array  # the numbers of the bigrams
    pair_bounds: Array  # by query; empty if bigrams are not used

    def keys(self, term_ids: Array, fields: int) -> Array:
        """Every key that these queries can read, sorted."""
        keys = sorted({*term_ids[term_ids >= 0].tolist(), *(self.pairs | BIGRAMS << SPACE_SHIFT).tolist()})
        shifts = [field * SPACES_PER_FIELD << SPACE_SHIFT for field in range(fields)]
        return np.array([shift + key for shift in shifts for key in keys], np.int64)


def pose_questions(analysis: Analysis, with_bigrams: bool) -> Questions:
    return Questions(analysis.terms, *(analysis.bigrams() if with_bigrams else NO_BIGRAMS)[:2])
