"""The whole column decides how a cell is read, whichever partitions hold the evidence."""

import dask.bag
import pytest

from textsim.distributed import duplicates
from textsim.errors import InputError


def rows(*dates):
    return [{"id": str(row), "text": "같은 글", "date": date} for row, date in enumerate(dates)]


@pytest.mark.parametrize(("last", "kept"), [("03/27/2025", "0"), ("27/03/2025", "1")])
def test_one_partition_shows_how_the_dates_of_another_are_written(client, on_one_machine, last, kept):
    records, where = rows("01/02/2024", "02/01/2024", "-", last), {"date": "2024-01"}
    found = duplicates(dask.bag.from_sequence(records, npartitions=4), where=where).collect()
    assert found == on_one_machine(records, where=where)
    assert found.keep == [kept]


def test_an_unclear_column_is_refused_as_on_one_machine(client, on_one_machine):
    records, where = rows("03/04/2024", "01/02/2024"), {"date": {">=": "2024-02"}}
    with pytest.raises(InputError) as alone:
        on_one_machine(records, where=where)
    with pytest.raises(InputError) as spread:
        duplicates(dask.bag.from_sequence(records, npartitions=2), where=where)
    assert str(spread.value) == str(alone.value)
