"""pandas and Polars frames as Documents. Neither library is imported here: a caller with a frame has done so."""

import logging
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from textsim.document import Document
from textsim.errors import InputError
from textsim.io.ids import SeenIds
from textsim.io.options import ReadOptions
from textsim.io.tables.columns import Layout, check_named_columns, note_unsplit
from textsim.io.tables.table import Row, is_blank, plain, table_of, unique_names


def is_frame(value: object) -> bool:
    """Whether this is a pandas or Polars data frame, eager or lazy."""
    return (
        is_instance(value, "pandas", "DataFrame")
        or is_instance(value, "polars", "DataFrame")
        or is_instance(value, "polars", "LazyFrame")
    )


def frame_documents(frame: Any, options: ReadOptions | None = None) -> Iterator[Document]:
    """One document for every row, in order. Without an id column, the ids are ""."""
    options = options or ReadOptions()
    if is_instance(frame, "polars", "LazyFrame"):
        frame = frame.collect()
    table = table_of(frame_rows(frame))
    if not table.sample:
        return
    check_named_columns([table], options)
    note_unsplit(options, _notify)
    layout = Layout(
        table,
        options,
        all_values=lambda column: (row[column] for _, row in frame_rows(frame)),
        notify=_notify,
    )
    seen = SeenIds()
    for location, row in table.rows:
        if layout.text_columns and all(row[column] is None for column in layout.text_columns):
            raise InputError(
                f"The data frame has no {' or '.join(layout.text_columns)} in {location} (counting from 0). "
                "Drop or fill the missing values first."
            )
        id, text = layout.take(row)
        if layout.id_column is not None:
            if is_blank(id):
                raise InputError(
                    f"The data frame has no {layout.id_column} in {location} (counting from 0). "
                    "Fill it, or pass id_column='' to number the rows."
                )
            first = seen.add(id, location)
            if first is not None:
                raise InputError(
                    f"The data frame has the id {id!r} in both {first} and {location} (counting from 0). "
                    "Make the ids unique, or pass id_column='' to number the rows."
                )
        yield Document(id, text, row, whole_row=layout.whole_row)


def _notify(notice: str) -> None:
    logging.getLogger("textsim").warning("data frame: %s", notice)


def is_instance(value: object, library: str, class_name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), class_name, ()))


def with_index_columns(frame: Any) -> Any:
    """A pandas frame, with its index among the columns if that has a name."""
    is_named = any(name is not None and name not in frame.columns for name in frame.index.names)
    return frame.reset_index(allow_duplicates=True) if is_named else frame


def frame_rows(frame: Any) -> Iterator[tuple[str, Row]]:
    rows: Iterable[tuple[object, ...]]
    if is_instance(frame, "pandas", "DataFrame"):
        frame = with_index_columns(frame)
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    else:
        rows = frame.iter_rows()
    columns = unique_names(map(str, frame.columns))
    for number, cells in enumerate(rows):
        yield f"row {number}", dict(zip(columns, map(plain, cells), strict=True))
