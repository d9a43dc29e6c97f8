"""`fuzzy_join`: match the rows of two lists or tables by names that are spelt differently."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from textsim.errors import InputError
from textsim.io.records import Records, as_records
from textsim.io.tables.columns import list_columns, matching_columns
from textsim.linkage.defaults import THRESHOLD
from textsim.linkage.matching import Matcher
from textsim.linkage.results import Keys, Links
from textsim.validation import PathName, check_collection, check_count, check_number

if TYPE_CHECKING:
    import pandas

TableLike: TypeAlias = "PathName | pandas.DataFrame | Iterable[object]"


def fuzzy_join(
    left: TableLike,
    right: TableLike,
    k: int = 1,
    threshold: float | None = None,
    *,
    on: str | Sequence[str] | Mapping[str, float] | None = None,
    right_on: str | Sequence[str] | None = None,
    one_to_one: bool = False,
    encoding: str | None = None,
) -> Links:
    """For each row on the left, find the row on the right that names the same thing.

    Spacing, case, width, accents, punctuation, word order and legal forms such as (주) and Inc. are ignored. Hangul
    typos count in jamo, and a differing number counts heavily.

    Args:
        left: The names to look up: a list of names or of dicts, a pandas or Polars frame or series, or a table's path.
        right: The reference, in any of those forms. If one side is cleaner, put it here.
        k: The most matches for one left row.
        threshold: The lowest score that is a match. None is 0.8, and 0 gives every name its best candidate.
        on: The column to compare, several, or several with weights: {"상호": 2, "주소": 1}. A list needs none.
        right_on: The right table's names for those columns, where they differ.
        one_to_one: Whether to use each right row only once. The pairs with the highest scores go first.
        encoding: That of text files. UTF-8, CP949, and UTF-16 with a byte-order mark need none.

    Returns:
        A `Link` for each match. Its `to_pandas` and `write` give the joined table, with the unmatched rows too.

    Raises:
        InputError: If an option is invalid, a column is missing, or a file cannot be read.

    Example:
        >>> links = fuzzy_join(["(주)한빛 전쟈", "한빛전기", "Dure Foods, Inc."], ["DURE FOODS", "한빛전자 주식회사"])
        >>> [(link.left, link.right, round(link.score, 2)) for link in links]
        [(0, 1, 0.9), (2, 0, 1.0)]
    """
    k = check_count(k, "k", 1)
    threshold = THRESHOLD if threshold is None else check_number(threshold, "threshold", 0, 1)
    if one_to_one and k > 1:
        raise InputError("A one-to-one join gives each row one match. Leave out k, or one_to_one.")
    left_names, right_names = _column_names(on, "on"), _column_names(right_on, "right_on")
    weights = [1.0] * max(len(left_names), 1)
    if isinstance(on, Mapping) and on:
        weights = [check_number(weight, f"The weight of {name!r}", 0.001, 1000) for name, weight in on.items()]
    if right_names and len(right_names) != len(weights):
        raise InputError("on and right_on must name equally many columns.")
    lefts = as_records(left, "The left input", left_names, encoding)
    rights = as_records(right, "The right input", right_names or left_names, encoding)
    keys = _keys(lefts, left_names), _keys(rights, right_names or left_names, right_names in ([], left_names))
    if not len(lefts) or not len(rights):
        return Links([], lefts, rights, keys)
    matcher, k = Matcher(*keys, weights), min(k, len(rights))
    return Links(matcher.one_to_one(threshold) if one_to_one else matcher.best(k, threshold), lefts, rights, keys)


def _column_names(names: str | Iterable[str] | None, option: str) -> list[str]:
    if names is None or isinstance(names, str | int):
        return [] if names is None else [str(names)]
    check_collection(names, option)
    return [str(name) for name in names]


def _keys(records: Records, names: Sequence[str], may_be_renamed: bool = False) -> Keys:
    """A list has one column, whatever the other side calls it. `may_be_renamed` if `names` are the other side's."""
    if not records.columns or (records.list_column is not None and not len(records)):
        return [[""] * len(records)] * max(len(names), 1)
    if records.list_column is not None and len(names) <= 1:
        names = [records.list_column]
    listed = list_columns(records.columns)
    if not names and len(records.columns) > 1:
        raise InputError(f"{records.label} has several columns. Say which to join on, with on= or --on: {listed}.")
    keys = []
    for name in names or records.columns:
        found = matching_columns(records.columns, [name])
        if not found:
            advice = f" Give its name there with right_on=, or as --on {name}=COLUMN." * may_be_renamed
            raise InputError(f"{records.label} has no column {name!r}. It has {listed}.{advice}")
        keys.append(records.texts(found[0]))
    return keys
