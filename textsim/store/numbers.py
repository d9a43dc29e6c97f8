"""The ids that bare strings get."""

from collections.abc import Sequence
from sqlite3 import Connection

from textsim.store.schema import State
from textsim.store.sql import insert_rows, where_in


def take_numbers(connection: Connection, state: State, count: int, reserved: set[str]) -> list[str]:
    """Ids for bare strings: the next numbers that no document has or has had."""
    ids: list[str] = []
    only_numbered = state.next_row == state.next_number and not reserved  # every row so far took a number from here
    while len(ids) < count:
        offered = list(map(str, range(state.next_number, state.next_number + count - len(ids))))
        state.next_number += len(offered)
        if only_numbered:
            return offered
        used = reserved.intersection(offered)
        for table in ("documents", "retired_numbers"):
            used.update(id for (id,) in where_in(connection, f"SELECT id FROM {table} WHERE id IN", offered))
        ids += [id for id in offered if id not in used]
    return ids


def retire_numbers(connection: Connection, state: State, ids: Sequence[str]) -> None:
    """Remember the deleted ids that a bare string could otherwise be given one day."""
    numbers = [id for id in ids if id.isascii() and id.isdecimal() and len(id) < 13 and int(id) >= state.next_number]
    insert_rows(connection, "retired_numbers", {"id": numbers}, "ON CONFLICT DO NOTHING")
