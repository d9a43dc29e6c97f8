"""From the key cells of two tables to the pairs of rows that match. Rows with the same cells are scored once."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from textsim.linkage.candidates import Candidates, Column, Pairs
from textsim.linkage.names import split_names
from textsim.linkage.results import Key, Link
from textsim.linkage.scoring import Scorer
from textsim.runtime.compiler import Array

_CANDIDATES = 30
_WIDEST_TIE = 0.05


class Ranked(NamedTuple):
    """Scored pairs, by left row and then from the best down."""

    lefts: Array
    rights: Array
    scores: Array
    ties: Array
    is_verbatim: Array

    def select(self, chosen: Array) -> Iterator[tuple[int, int, float, bool]]:
        return zip(*(array[chosen].tolist() for array in self[:4]), strict=True)


class Matcher:
    """Numbers the distinct keys, the right table's first, and finds their matches."""

    def __init__(self, left: Sequence[Key], right: Sequence[Key], weights: Sequence[float]) -> None:
        right_keys, left_keys = dict.fromkeys(right, 0), dict.fromkeys(left, 0)
        keys, right_count = [*right_keys, *left_keys], len(right_keys)
        right_keys.update(zip(right_keys, range(right_count), strict=True))
        left_keys.update(zip(left_keys, range(right_count, len(keys)), strict=True))
        numbers = np.array([*map(right_keys.__getitem__, right), *map(left_keys.__getitem__, left)], np.int64)
        order = np.argsort(numbers, kind="stable")
        self._positions: list[int] = np.where(order < len(right), order, order - len(right)).tolist()
        self._copies = np.bincount(numbers)
        self._bounds: list[int] = [0, *np.cumsum(self._copies).tolist()]
        self._verbatim = np.array([-1] * right_count + [right_keys.get(key, -1) for key in left_keys], np.int64)
        columns = [Column(split_names([key[place] for key in keys]), weight) for place, weight in enumerate(weights)]
        filled = np.flatnonzero(np.any([column.names.lengths for column in columns], axis=0))
        self._rights, self._lefts = np.split(filled, [np.searchsorted(filled, right_count)])
        self._candidates, self._score = Candidates(columns, right_count), Scorer(columns, right_count)

    def best(self, k: int, threshold: float) -> list[Link]:
        """Each left row's best k right rows, in the order of the left table."""
        ranked = self._rank(self._lefts, self._rights, k, only_best=k == 1)
        places = np.arange(len(ranked.lefts)) - np.searchsorted(ranked.lefts, ranked.lefts)
        matches: dict[int, list[tuple[int, float, bool]]] = {}
        for left, right, score, tie in ranked.select((places < k) & (ranked.scores >= threshold)):
            found = matches.setdefault(left, [])
            found += [(row, score, tie) for row in islice(self._rows(right), k - len(found))]
        links = [Link(row, *match) for left, found in matches.items() for row in self._rows(left) for match in found]
        return sorted(links, key=lambda link: link.left)

    def one_to_one(self, threshold: float) -> list[Link]:
        """Pair rows off from the highest score down, and use each row once."""
        links, spare, lefts = [], self._copies.tolist(), self._lefts
        while len(lefts):
            rights = self._rights[np.take(spare, self._rights) > 0]
            ranked = self._rank(lefts, rights, 1, only_best=False)
            order = np.lexsort((~ranked.is_verbatim, -ranked.scores))
            passing = order[ranked.scores[order] >= threshold]
            for left, right, score, tie in ranked.select(passing):
                while spare[left] and spare[right]:
                    rows = (self._positions[self._bounds[key + 1] - spare[key]] for key in (left, right))
                    links.append(Link(next(rows), next(rows), score, tie))
                    spare[left] -= 1
                    spare[right] -= 1
            # A row whose matches all went to others gets new candidates.
            lefts = np.unique(ranked.lefts[passing])
            lefts = lefts[np.take(spare, lefts) > 0]
        return sorted(links)

    def _rows(self, key: int) -> Iterator[int]:
        return map(self._positions.__getitem__, range(self._bounds[key], self._bounds[key + 1]))

    def _pairs(self, lefts: Array, rights: Array, k: int, only_best: bool) -> Pairs:
        count, width = _CANDIDATES + 2 * (k - 1), len(self._copies)
        if len(rights) <= count or not len(lefts):
            return Pairs(np.repeat(lefts, len(rights)), np.tile(rights, len(lefts)))
        found = self._candidates.find(lefts, rights, count, only_best)
        verbatim = lefts[np.isin(self._verbatim[lefts], rights)]
        found.append(Pairs(verbatim, self._verbatim[verbatim]))
        # A row that shares too little with any other still gets k, for a threshold of 0.
        sizes = np.max([np.bincount(pairs.lefts, minlength=width) for pairs in found], axis=0)
        lacking = np.repeat(lefts[sizes[lefts] < k], k)
        found.append(Pairs(lacking, rights[np.arange(len(lacking)) % len(rights)]))
        return Pairs(*np.divmod(np.unique(np.concatenate([each.lefts * width + each.rights for each in found])), width))

    def _rank(self, lefts: Array, rights: Array, k: int, only_best: bool) -> Ranked:
        """Of equal scores, a row with the very same cells comes first, and then the earlier row."""
        pairs = self._pairs(lefts, rights, k, only_best)
        scores, is_verbatim = self._score(pairs), self._verbatim[pairs.lefts] == pairs.rights
        order = np.lexsort((~is_verbatim, -scores, pairs.lefts))
        lefts, rights, scores = pairs.lefts[order], pairs.rights[order], scores[order]
        # The nearer a match is to 1, the nearer a rival must come.
        margins = np.minimum((1 - scores[:-1]) / 2, _WIDEST_TIE)
        is_close = (lefts[:-1] == lefts[1:]) & (scores[:-1] - scores[1:] <= margins)
        ties = self._copies[rights] > 1
        ties[:-1] |= is_close
        ties[1:] |= is_close
        return Ranked(lefts, rights, scores, ties, is_verbatim[order])
