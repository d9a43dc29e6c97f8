"""The choices that decide which documents a file gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from textsim.errors import InputError
from textsim.reading.formats import format_named

Split = Literal["file", "line", "paragraph"]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is left as None is worked out from the file."""

    text_column: str | Sequence[str] | None = None  # several are joined by newlines
    id_column: str | None = None  # "" takes no column as the id
    encoding: str | None = None
    split: Split = "file"
    prefix_ids: bool = False
    format: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text_column, str | None):
            object.__setattr__(self, "text_column", tuple(self.text_column) or None)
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
        return (self.text_column,) if isinstance(self.text_column, str) else tuple(self.text_column or ())
