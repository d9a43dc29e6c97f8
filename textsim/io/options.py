"""The options that decide which documents a file gives."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self, TypedDict, get_args

from textsim.choices import Split
from textsim.errors import InputError
from textsim.io.formats import format_named


class TableOptions(TypedDict, total=False):
    """The options of `textsim.read` that concern tables, as keyword arguments."""

    text_column: str | Sequence[str] | None
    id_column: str | None
    encoding: str | None
    prefix_ids: bool
    format: str | None


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `textsim.read` describes the options. One that is None is detected from the file."""

    text_column: str | Sequence[str] | None = None  # several are joined by newlines
    id_column: str | None = None  # "" takes no column as the id
    encoding: str | None = None
    split: Split = "file"
    prefix_ids: bool = False
    format: str | None = None
    exclude: tuple[str, ...] = ()  # only for an archive, whose documents depend on it: see `options_for`

    def __post_init__(self) -> None:
        columns = [self.text_column] if isinstance(self.text_column, str) else self.text_column or ()
        self.__dict__.update(
            text_column=tuple(filter(None, columns)) or None, encoding=self.encoding or None, format=self.format or None
        )
        self.__dict__["exclude"] = tuple(self.exclude)
        if self.split not in get_args(Split):
            raise InputError(f"Cannot split by {self.split!r}. Use one of: {', '.join(get_args(Split))}.")
        if self.format is not None:
            format_named(self.format)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(f"Unknown encoding {self.encoding!r}. Use a name such as utf-8 or cp949.") from None

    @property
    def text_columns(self) -> tuple[str, ...]:
        return tuple(self.text_column or ())

    @cached_property
    def record(self) -> str:
        """The options that differ from their defaults, as JSON, for an index to remember. "" if there are none."""
        changed = [each.name for each in fields(self) if getattr(self, each.name) != each.default]
        chosen = {name: getattr(self, name) for name in changed}
        return json.dumps(chosen) if chosen else ""

    @classmethod
    def from_record(cls, record: str) -> Self:
        """The inverse of `record`. An unreadable record gives the defaults."""
        with contextlib.suppress(TypeError, ValueError):  # a caller's own `Source` may hold anything
            return cls(**json.loads(record))
        return cls()
