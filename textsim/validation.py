"""Checks on what callers hand in. Each raises InputError with a message that calls the value by `name`."""

import numbers
import os
from collections.abc import Collection, Iterable

from textsim.errors import InputError

# Offsets are 32-bit, and SQLite holds a gigabyte in a cell.
LONGEST_TEXT = 100_000_000
LONGEST_ID = 4096
PathName = str | os.PathLike[str]


def describe(value: object) -> str:
    """What is wrong with a value, to follow "is" in a message."""
    if value is None or (isinstance(value, float) and value != value):
        return f"missing ({value})"
    return f"of type {type(value).__name__}"


def check_text(text: object, name: str, longest: int = LONGEST_TEXT) -> str:
    """Return a string of at most `longest` characters."""
    if not isinstance(text, str):
        raise InputError(f"{name} is {describe(text)}, where a string belongs. Remove it or convert it.")
    if len(text) > longest:
        raise InputError(f"{name} has {len(text):,} characters, and the limit is {longest:,}. Split it.")
    return text


def check_id(id: object, name: str = "The id") -> str:
    """Return an id as a string. A whole number stands for its digits."""
    if type(id) is str and len(id) <= LONGEST_ID and "\0" not in id:
        return id
    if isinstance(id, numbers.Integral) and not isinstance(id, bool):
        return str(id)
    text = check_text(id, name)
    if len(text) > LONGEST_ID or "\0" in text:
        raise InputError(f"{name} {text[:40]!r} holds a NUL or is over {LONGEST_ID} characters long. Choose another.")
    return str(id)


def check_collection(values: object, name: str) -> None:
    """Require an iterable that is not a string."""
    if isinstance(values, str | bytes):
        raise InputError(f"{name} is one string, where a list belongs. Put it in brackets: [text].")
    if not isinstance(values, Iterable):
        raise InputError(f"{name} is {describe(values)}, where a list belongs.")


def check_words(words: Iterable[object], name: str) -> tuple[str, ...]:
    """Return the distinct words, sorted, so that equal settings compare equal."""
    check_collection(words, name)
    distinct = {check_text(word, f"An entry of {name}").strip() for word in words} - {""}
    for word in distinct:
        if len(word.split()) > 1:
            raise InputError(f"{word!r} in {name} holds a space. Give each word by itself.")
    return tuple(sorted(distinct))


def check_choice(value: object, name: str, choices: Collection[object]) -> None:
    """Require one of the choices."""
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}.")


def check_number(value: object, name: str, lowest: float, highest: float) -> float:
    """Return a number from `lowest` to `highest`, as a float."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not lowest <= float(value) <= highest:
        raise InputError(f"{name} is {value!r}; it must be a number from {lowest:g} to {highest:g}.")
    return float(value)


def check_count(value: object, name: str, lowest: int = 0) -> int:
    """Return a whole number of at least `lowest`, as an int."""
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral) or int(value) < lowest:
        raise InputError(f"{name} is {value!r}; it must be a whole number from {lowest} up.")
    return int(value)
