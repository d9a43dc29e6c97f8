"""Cells that are merged over several rows. A sheet holds the value only in the first."""

from collections.abc import Iterator, Mapping, Sequence

from textsim.io.tables.table import is_blank

Merges = Mapping[int, Mapping[int, int]]  # by first row, from 1, and by column, from 0: the last row
NumberedRows = Iterator[tuple[int, Sequence[object]]]


def fill_merged(rows: NumberedRows, merges: Merges) -> NumberedRows:
    """Give each row the values of the merged cells that reach down to it.

    A row with no value of its own stays empty, as it only makes the row above it taller.
    """
    reaching: dict[int, tuple[int, object]] = {}
    for number, cells in rows:
        reaching = {column: merge for column, merge in reaching.items() if merge[0] >= number}
        if reaching and not all(map(is_blank, cells)):
            cells = [
                reaching[column][1] if column in reaching and is_blank(cell) else cell
                for column, cell in enumerate(cells)
            ]
        for column, last in merges.get(number, {}).items():
            if column < len(cells):
                reaching[column] = last, cells[column]
        yield number, cells
