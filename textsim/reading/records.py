"""JSON values as rows."""

import json
import re
from typing import Any

from textsim.errors import InputError
from textsim.reading.cells import plain
from textsim.reading.tables import Row

# Half an emoji, left by a program that cut a text short, cannot be stored as UTF-8.
SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
DECODER = json.JSONDecoder(parse_constant=lambda _: None, parse_float=lambda text: plain(float(text)), strict=False)


def as_row(value: Any, location: str) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise InputError(
        f'{location} is neither an object nor a string. Write each document as {{"text": "..."}}; '
        "for one array of them, pass --format json."
    )
