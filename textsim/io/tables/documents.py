"""A table file's rows as Documents."""

from collections.abc import Callable, Iterator
from functools import partial

from textsim.document import Document, Source
from textsim.errors import InputError
from textsim.io.ids import ContentIds, SeenIds
from textsim.io.options import ReadOptions
from textsim.io.tables.columns import Layout, Notify, check_named_columns, note_unsplit
from textsim.io.tables.table import Table, is_blank


def row_documents(
    read_tables: Callable[[], list[Table]], name: str, source: Source | None, options: ReadOptions, notify: Notify
) -> Iterator[Document]:
    """Make a document of each row that has text. `read_tables` may be called again, to check a column of ids."""

    def all_values(column: str) -> Iterator[object]:
        return (row.get(column) for table in read_tables() for _, row in table.rows)

    tables = read_tables()
    check_named_columns(tables, options)
    note_unsplit(options, notify)
    seen, content_ids = SeenIds(), ContentIds(name)
    for table in tables:
        notify_here = partial(_notify_about_sheet, notify, table.sheet)
        for notice in table.notices:
            notify_here(notice)
        if not table.sample:
            if table.columns:
                notify_here(f"there are no rows below the header ({', '.join(table.columns)}).")
            continue
        layout = Layout(table, options, all_values, notify_here)
        prefix = f"{name}#{table.sheet + '/' if table.sheet else ''}" if options.prefix_ids else ""
        without_text, without_id = _Tally(), _Tally()
        expects_ids = bool(layout.id_column or options.id_column)
        take, whole_row, counters = layout.take, layout.whole_row, layout.row_counters
        for location, row in table.rows:
            id, text = take(row)
            if not text or text.isspace():
                if not is_blank(id) or not all(map(is_blank, row.values())):
                    without_text.add(location)
                continue
            if id and not id.isspace():
                id = prefix + id
                first = seen.add(id, location)
                if first is not None:
                    raise _repeated_id_error(id, first, location, table.sheet is not None and not prefix)
            else:
                # A running number changes in every row below an inserted one, so it is left out of the hash.
                cells = [row[column] for column in row if column not in counters] if counters else [*row.values()]
                id = content_ids.next_for(f"{text}\0{cells}")
                if expects_ids:
                    without_id.add(location)
            yield Document(id, text, row, source, location, whole_row)
        if without_text.count:
            notify_here(f"{without_text.rows} without text skipped (first: {without_text.first}).")
        if without_id.count:
            notify_here(f"{without_id.rows} without an id named by content (first: {without_id.first}).")


def _repeated_id_error(id: str, first: str, second: str, across_sheets: bool) -> InputError:
    prefix_fix = " If each sheet has its own ids, pass --prefix-ids." if across_sheets else ""
    return InputError(
        f"the id {id!r} is in both {first} and {second}. Make the ids unique, name another column with --id-column, "
        f"or pass --id-column '' to use none.{prefix_fix}"
    )


def _notify_about_sheet(notify: Notify, sheet: str | None, notice: str) -> None:
    notify(f"sheet {sheet}: {notice}" if sheet else notice)


class _Tally:
    def __init__(self) -> None:
        self.count = 0
        self.first = ""

    def add(self, location: str) -> None:
        self.count += 1
        self.first = self.first or location

    @property
    def rows(self) -> str:
        return "1 row" if self.count == 1 else f"{self.count:,} rows"
