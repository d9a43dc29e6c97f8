"""Checks on the options of public functions."""

import numbers
import os
from collections.abc import Collection
from typing import Any

from textsim.errors import InputError

PathName = str | os.PathLike[str]


def check_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}.")


def check_number(value: Any, name: str, lowest: float, highest: float) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not lowest <= float(value) <= highest:
        raise InputError(f"{name} is {value!r}; it must be a number from {lowest:g} to {highest:g}.")
    return float(value)


def check_count(value: Any, name: str, lowest: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral) or int(value) < lowest:
        raise InputError(f"{name} is {value!r}; it must be a whole number from {lowest} up.")
    return int(value)
