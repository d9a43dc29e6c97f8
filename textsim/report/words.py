"""The words of the duplicates page and of the report, which both read from words.LANGUAGE.json.

A phrase names its values in braces. One with a `|` has a form for a `count` of one, and a form for any other.
"""

import functools
import json
import locale
import re
from importlib import resources

from textsim.choices import Language


@functools.cache
def phrases(language: Language) -> dict[str, str | dict[str, str]]:
    """All phrases of a language, by key."""
    return dict(json.loads(resources.files(__package__).joinpath(f"words.{language}.json").read_bytes()))


def say(language: Language, key: str, **values: object) -> str:
    """The phrase for a key such as "groups" or "drops.copies", as plain text."""
    name, _, part = key.partition(".")
    entry = phrases(language)[name]
    forms = (entry if isinstance(entry, str) else entry[part]).split("|")
    written = {name: f"{value:,}" if isinstance(value, int) else value for name, value in values.items()}
    return forms[0 if values.get("count") == 1 else -1].format_map(written)


def percent(share: float) -> str:
    """Rounded down, so that only the whole is 100%."""
    tenths = int(share * 1000 + 1e-9)
    return "<0.1%" if share and not tenths else f"{tenths / 10:g}%"


def user_language() -> Language:
    """Korean under a Korean locale, which Windows calls Korean_Korea and others ko_KR."""
    return "ko" if re.match(r"ko_|Korean", locale.setlocale(locale.LC_CTYPE)) else "en"
