"""What a fuzzy join gives: pairs of rows, and the table that they make."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from textsim.extras import import_pandas
from textsim.io.drafts import check_not_input
from textsim.io.records import Records
from textsim.io.tables.table import Row, unique_names
from textsim.io.write import write_table
from textsim.validation import PathName

if TYPE_CHECKING:
    import pandas

Keys = list[list[str]]  # the cells of each column that is joined on
Key = tuple[str, ...]  # those of one row


class Link(NamedTuple):
    """A row of the left input, and a row of the right one that matches it.

    Attributes:
        left: The position in the left input, from 0.
        right: The position in the right input.
        score: From 0 to 1, which means the same name.
        tie: Whether another right row matches about as well, so that the choice is worth a look.
    """

    left: int
    right: int
    score: float
    tie: bool


class Links(list[Link]):
    """The result of `fuzzy_join`: a list of links in the order of the left rows, each row's best first.

    Args:
        links: The links.
        left: The left input.
        right: The right input.
        keys: The cells that were compared, on the left and on the right, column by column.

    Example:
        >>> from textsim import fuzzy_join
        >>> links = fuzzy_join(["㈜한빛전자", "두레식품"], ["한빛전자 주식회사"])
        >>> links, links.unmatched
        ([Link(left=0, right=0, score=1.0, tie=False)], [1])
    """

    def __init__(self, links: Iterable[Link], left: Records, right: Records, keys: tuple[Keys, Keys]) -> None:
        super().__init__(links)
        self._left, self._right, self._keys = left, right, keys

    @property
    def unmatched(self) -> list[int]:
        """The positions of the left rows that have no link."""
        return sorted(set(range(len(self._left))).difference(link.left for link in self))

    def to_pandas(self) -> "pandas.DataFrame":
        """Give the joined table as a data frame.

        Returns:
            Every left row, once for each of its links, with the right columns, `score` and `tie`. These are missing
            where a row is unmatched. A right column whose name is taken ends in `_right`. A left frame keeps its index.

        Raises:
            InputError: If pandas is not installed.
        """
        pandas, joined = import_pandas(), self._joined()
        left = self._left.to_pandas(keep_index=True).iloc[[row for row, _ in joined]]
        right = self._right.to_pandas(keep_index=False).reset_index(drop=True)
        for place, kind in enumerate(right.dtypes):
            if kind.kind in "iub":  # a gap would turn long ids into floats
                right.isetitem(place, right.iloc[:, place].convert_dtypes())
        added = right.reindex([link.right if link else -1 for _, link in joined])
        names = self._added_names([str(name) for name in left.columns], [str(name) for name in right.columns])
        added.columns = names[:-2]
        added[names[-2]] = pandas.array([link.score if link else None for _, link in joined], "float64")
        added[names[-1]] = [bool(link and link.tie) for _, link in joined]
        table = pandas.concat([left.reset_index(drop=True), added.reset_index(drop=True)], axis=1)
        return table.set_axis(left.index)

    def rows(self) -> Iterator[Row]:
        """Give the joined table without pandas.

        Returns:
            A dict for each row of `to_pandas`, with None for what is missing.
        """
        columns, rows = self._table()
        return (dict(zip(columns, row, strict=True)) for row in rows)

    def compared(self) -> Iterator[tuple[Key, Key, Link | None]]:
        """Show what was compared, for checking by eye.

        Returns:
            For each row of `to_pandas`, the left cells, the right cells and the link; or () and None if unmatched.
        """
        lefts, rights = (list(zip(*columns, strict=True)) for columns in self._keys)
        return ((lefts[row], rights[link.right] if link else (), link) for row, link in self._joined())

    def write(self, path: PathName) -> None:
        """Write the joined table, with the rows and columns of `to_pandas`.

        Args:
            path: A CSV, TSV, JSON Lines or xlsx file.

        Raises:
            InputError: If the file has another suffix, is one of the inputs, or cannot be written.
        """
        check_not_input(path, [self._left.path, self._right.path])
        write_table(path, *self._table())

    def _joined(self) -> list[tuple[int, Link | None]]:
        rows: list[tuple[int, Link | None]] = [(link.left, link) for link in self]
        return sorted(rows + [(row, None) for row in self.unmatched], key=lambda each: each[0])

    def _table(self) -> tuple[list[str], Iterator[list[object]]]:
        (left_columns, lefts), (right_columns, rights) = self._left.cells(), self._right.cells()
        rows = (
            [
                *map(lefts[row].get, left_columns),
                *map((rights[link.right] if link else {}).get, right_columns),
                *((link.score, link.tie) if link else (None, False)),
            ]
            for row, link in self._joined()
        )
        return [*left_columns, *self._added_names(left_columns, right_columns)], rows

    @staticmethod
    def _added_names(left: list[str], right: list[str]) -> list[str]:
        """The names of the right columns, the score and the tie. The left columns keep theirs."""
        taken = list(dict.fromkeys(left))
        wanted = [f"{name}_right" if name in taken else name for name in right]
        return unique_names([*taken, *wanted, "score", "tie"])[len(taken) :]
