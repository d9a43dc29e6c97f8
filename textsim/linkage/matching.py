"""From the key cells of two tables to the pairs of rows that match. Rows with the same cells are scored once."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from textsim.linkage.candidates import Candidates, Column, Pairs
from textsim.linkage.names import split_names
from textsim.linkage.results import Keys, Link
from textsim.linkage.scoring import Scorer
from textsim.runtime.compiler import Array

# A good match is among the first few by n-grams. A poor one, which only a low threshold admits, may be far down.
_FEW_CANDIDATES, _MANY_CANDIDATES, _GOOD_MATCH = 8, 60, 0.75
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


def _first_equals(columns: Keys) -> Array:
    """For each row, the first row with the same cells."""
    keys: Iterable[Hashable] = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
    firsts: dict[Hashable, int] = {}
    return np.fromiter(map(firsts.setdefault, keys, range(len(columns[0]))), np.int64)


class Matcher:
    """Numbers the distinct keys, the right table's first, and finds their matches."""

    def __init__(self, left: Keys, right: Keys, weights: Sequence[float]) -> None:
        cells = [[*rights, *lefts] for lefts, rights in zip(left, right, strict=True)]
        firsts, height = _first_equals(cells), len(right[0])
        is_left = np.arange(len(firsts)) >= height
        _, rows, numbers = np.unique(firsts + is_left * len(firsts), return_index=True, return_inverse=True)
        right_count = int(np.count_nonzero(rows < height))
        order = np.argsort(numbers, kind="stable")
        self._positions = np.where(order < height, order, order - height)
        self._copies = np.bincount(numbers)
        self._bounds = np.append(0, np.cumsum(self._copies))
        self._verbatim = np.where(firsts[rows] < height, numbers[firsts[rows]], -1)  # the right key with the same cells
        distinct = ([column[row] for row in rows.tolist()] for column in cells)
        columns = list(map(Column, map(split_names, distinct), weights))
        filled = np.flatnonzero(np.any([column.names.lengths for column in columns], axis=0))
        self._rights, self._lefts = np.split(filled, [np.searchsorted(filled, right_count)])
        self._candidates, self._score = Candidates(columns, right_count), Scorer(columns, right_count)

    def best(self, k: int, threshold: float) -> list[Link]:
        """Each left row's best k right rows, in the order of the left table."""
        ranked = self._rank(self._lefts, self._rights, k, threshold, only_best=k == 1)
        passing = np.flatnonzero(ranked.scores >= threshold)
        owners, rights = self._rows(ranked.rights[passing], k)
        pairs = passing[owners]
        lefts = ranked.lefts[pairs]
        is_among_best = np.arange(len(pairs)) - np.searchsorted(lefts, lefts) < k
        pairs, rights = pairs[is_among_best], rights[is_among_best]
        owners, lefts = self._rows(ranked.lefts[pairs], len(self._positions))
        order = np.argsort(lefts, kind="stable")
        owners = owners[order]
        columns = lefts[order], rights[owners], ranked.scores[pairs[owners]], ranked.ties[pairs[owners]]
        return list(map(Link, *(column.tolist() for column in columns)))

    def one_to_one(self, threshold: float) -> list[Link]:
        """Pair rows off from the highest score down, and use each row once."""
        links, spare, lefts = [], self._copies.tolist(), self._lefts
        while len(lefts):
            rights = self._rights[np.take(spare, self._rights) > 0]
            ranked = self._rank(lefts, rights, 1, threshold, only_best=False)
            order = np.lexsort((~ranked.is_verbatim, -ranked.scores))
            passing = order[ranked.scores[order] >= threshold]
            for left, right, score, tie in ranked.select(passing):
                while spare[left] and spare[right]:
                    rows = (int(self._positions[self._bounds[key + 1] - spare[key]]) for key in (left, right))
                    links.append(Link(next(rows), next(rows), score, tie))
                    spare[left] -= 1
                    spare[right] -= 1
            # A row whose matches all went to others gets new candidates.
            lefts = np.unique(ranked.lefts[passing])
            lefts = lefts[np.take(spare, lefts) > 0]
        return sorted(links)

    def _rows(self, keys: Array, most: int) -> tuple[Array, Array]:
        """The first rows that have each key: for each, the key's place in `keys` and the row's position."""
        sizes = np.minimum(self._copies[keys], most)
        owners = np.repeat(np.arange(len(keys)), sizes)
        return owners, self._positions[np.arange(len(owners)) + (self._bounds[keys] - np.cumsum(sizes) + sizes)[owners]]

    def _pairs(self, lefts: Array, rights: Array, k: int, threshold: float, only_best: bool) -> Pairs:
        count = (_FEW_CANDIDATES if threshold >= _GOOD_MATCH else _MANY_CANDIDATES) + 2 * (k - 1)
        width = len(self._copies)
        if len(rights) <= max(count, _MANY_CANDIDATES) or not len(lefts):
            return Pairs(np.repeat(lefts, len(rights)), np.tile(rights, len(lefts)))
        found = self._candidates.find(lefts, rights, count, only_best)
        verbatim = lefts[np.isin(self._verbatim[lefts], rights)]
        found.append(Pairs(verbatim, self._verbatim[verbatim]))
        # A row that shares too little with any other still gets k, for a threshold of 0.
        sizes = np.max([np.bincount(pairs.lefts, minlength=width) for pairs in found], axis=0)
        lacking = np.repeat(lefts[sizes[lefts] < k], k)
        found.append(Pairs(lacking, rights[np.arange(len(lacking)) % len(rights)]))
        keys = np.sort(np.concatenate([each.lefts * width + each.rights for each in found]))
        return Pairs(*np.divmod(keys[np.diff(keys, prepend=-1) > 0], width))

    def _rank(self, lefts: Array, rights: Array, k: int, threshold: float, only_best: bool) -> Ranked:
        """Of equal scores, a row with the very same cells comes first, and then the earlier row."""
        pairs = self._pairs(lefts, rights, k, threshold, only_best)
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
