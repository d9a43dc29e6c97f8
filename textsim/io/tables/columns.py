"""Which columns hold a table's text and its ids."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from textsim.errors import InputError
from textsim.io.ids import SeenIds
from textsim.io.options import ReadOptions
from textsim.io.tables.table import Row, Table, cell_text, is_blank, is_figure, words_in

Notify = Callable[[str], None]

# Names as `column_key` spells them, the likeliest first.
_TEXT_NAMES = (
    *("text", "본문", "내용", "텍스트", "content", "contents", "body", "review", "reviewtext", "리뷰", "리뷰내용"),
    *("후기", "document", "문서", "sentence", "문장", "comment", "댓글", "댓글내용", "message", "메시지"),
)
_ID_NAMES = ("id", "docid", "documentid")
# These may as well identify a user or a case with several rows, so they count only if no value repeats.
_POSSIBLE_ID_NAMES = ("아이디", "문서id", "문서번호", "글번호", "접수번호", "관리번호", "식별자", "reviewid", "uuid")
_ROW_COUNTER_NAMES = ("no", "번호", "순번", "연번", "index", "column1", "unnamed0")
# Numbers in such a column name things, and so are worth searching for.
_CODE_NAME = re.compile(r".번호$|코드$|code$|.number$|^(?:sku|isbn|ean|upc)\d*$|^(?:order|item|part|invoice)(?:no|id)$")


def column_key(name: str) -> str:
    """A name without the case, spacing and punctuation that vary from one export to the next."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def is_title(name: str) -> bool:
    """Whether a column holds titles, as `title`, `제목` and `기사 제목` do."""
    return any(word in column_key(name) for word in ("title", "제목"))


def is_row_counter(name: str) -> bool:
    """Whether a column only numbers the rows."""
    return column_key(name) in _ROW_COUNTER_NAMES


def text_keys(options: ReadOptions) -> set[str]:
    return set(map(column_key, options.text_columns or _TEXT_NAMES))


def known_keys(options: ReadOptions) -> set[str]:
    """The names that mark a row as a header."""
    return {*_TEXT_NAMES, *_ID_NAMES, *map(column_key, filter(None, (*options.text_columns, options.id_column)))}


def check_named_columns(tables: Sequence[Table], options: ReadOptions) -> None:
    """Raise InputError if the options name a column that no table has."""
    columns = list(dict.fromkeys(column for table in tables for column in table.columns))
    named = [("--text-column", name) for name in options.text_columns]
    for flag, name in [*named, ("--id-column", options.id_column or "")]:
        if columns and name and not matching_columns(columns, [name]):
            raise InputError(f"there is no column {name!r}. Give {flag} one of: {list_columns(columns)}.")


def note_unsplit(options: ReadOptions, notify: Notify) -> None:
    if options.split != "file":
        notify(f"a table is not split by {options.split}. Each row is one document.")


class Layout:
    """Chooses a table's text and id columns, and splits its rows into id, text and metadata.

    `all_values` reads one whole column afresh, without using up `table.rows`.
    """

    def __init__(
        self, table: Table, options: ReadOptions, all_values: Callable[[str], Iterable[object]], notify: Notify
    ) -> None:
        self.text_columns = choose_text_columns(table, options, notify)
        self.whole_row = not self.text_columns and not options.text_columns
        self.id_column = _id_column(table, options, all_values, notify)
        self.row_counters = matching_columns(table.columns, _ROW_COUNTER_NAMES)
        self._only_text_column = self.text_columns[0] if len(self.text_columns) == 1 else None
        self._codes = {name for name in table.columns if _CODE_NAME.search(column_key(name))}
        self._id_stays = self.whole_row or self.id_column in self.text_columns

    def take(self, row: Row) -> tuple[str, str]:
        """Return a row's id ("" if it has none) and its text. What is left in `row` afterwards is its metadata."""
        id: object = ""
        if self.id_column is not None:
            id = row.get(self.id_column) if self._id_stays else row.pop(self.id_column, None)
        if self._only_text_column is not None:
            text = row.pop(self._only_text_column, None)
        elif self.whole_row:
            text = [
                value if name in self._codes else words_in(value)
                for name, value in row.items()
                if name != self.id_column or name in self._codes
            ]
        else:
            text = [row.get(name) for name in self.text_columns]
        return id if type(id) is str else cell_text(id), text if type(text) is str else cell_text(text)


def choose_text_columns(table: Table, options: ReadOptions, notify: Notify) -> list[str]:
    if options.text_columns:
        absent = [name for name in options.text_columns if not matching_columns(table.columns, [name])]
        if absent:
            notify(f"no column {list_columns(absent)} among {list_columns(table.columns)}.")
        return matching_columns(table.columns, options.text_columns)
    usable = []
    for name in matching_columns(table.columns, _TEXT_NAMES):
        values = [row[name] for row in table.sample if not is_blank(row.get(name))]
        if column_key(name) == "text" or not values or not all(map(is_figure, values)):  # 댓글 may be a count
            usable.append(name)
    usable.sort(key=lambda name: all(is_blank(row.get(name)) for row in table.sample))
    if not usable:
        notify(
            f"no text column among {list_columns(table.columns)}, so all text cells are searched. "
            "To choose, pass --text-column."
        )
    elif len(usable) > 1:
        notify(f"the text is taken from {usable[0]}, not {list_columns(usable[1:])}. To choose, pass --text-column.")
    return usable[:1]


def _id_column(
    table: Table, options: ReadOptions, all_values: Callable[[str], Iterable[object]], notify: Notify
) -> str | None:
    if options.id_column == "":
        return None
    found = matching_columns(table.columns, [options.id_column] if options.id_column else _ID_NAMES)
    if found:
        return found[0]
    for name in [] if options.id_column else matching_columns(table.columns, _POSSIBLE_ID_NAMES):
        if not _repeats(all_values(name)):
            return name
        notify(f"values of {name} repeat, so they are not used as ids.")
    return None


def _repeats(values: Iterable[object]) -> bool:
    seen = SeenIds()
    return any(seen.add(cell_text(value), "") is not None for value in values if not is_blank(value))


def matching_columns(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    """The columns with these names, in the order of the names. An exact spelling wins."""
    by_key = {column_key(column): column for column in reversed(columns)}
    found = (name if name in columns else by_key.get(column_key(name)) for name in names)
    return list(dict.fromkeys(column for column in found if column is not None))


def list_columns(columns: Sequence[str]) -> str:
    return ", ".join(columns[:30]) + (f" and {len(columns) - 30} more" if len(columns) > 30 else "")
