"""Checks on what callers hand to the analysers."""

from collections.abc import Iterable
from typing import Any

from textsim.errors import InputError

# Offsets are 32-bit, and SQLite holds a gigabyte in a cell.
LONGEST_TEXT = 100_000_000


def describe(value: Any) -> str:
    if value is None or (isinstance(value, float) and value != value):
        return f"missing ({value})"
    return f"of type {type(value).__name__}"


def check_text(text: Any, name: str, longest: int = LONGEST_TEXT) -> str:
    if not isinstance(text, str):
        raise InputError(f"{name} is {describe(text)}, where a string belongs. Remove it or convert it.")
    if len(text) > longest:
        raise InputError(f"{name} has {len(text):,} characters, and the limit is {longest:,}. Split it.")
    return text


def check_collection(values: Any, name: str) -> None:
    if isinstance(values, str | bytes):
        raise InputError(f"{name} is one string, where a list belongs. Put it in brackets: [text].")
    if not isinstance(values, Iterable):
        raise InputError(f"{name} is {describe(values)}, where a list belongs.")


def check_words(words: Any, name: str) -> tuple[str, ...]:
    """The distinct words, sorted, so that equal settings compare equal."""
    check_collection(words, name)
    distinct = {check_text(word, f"An entry of {name}").strip() for word in words} - {""}
    for word in distinct:
        if len(word.split()) > 1:
            raise InputError(f"{word!r} in {name} holds a space. Give each word by itself.")
    return tuple(sorted(distinct))
