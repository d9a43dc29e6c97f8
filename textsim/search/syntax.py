"""The opt-in query syntax: +required, -excluded, "a phrase" and -"a phrase". Nothing is a syntax error."""

import re
from typing import NamedTuple

_CLAUSE = re.compile(r"""(?P<sign>[+-]?)(?:["“](?P<phrase>[^"“”]*)["”]|(?P<word>\S+))""")


class Clause(NamedTuple):
    text: str
    is_phrase: bool
    wanted: bool  # or else excluded


def parse_query(query: str) -> tuple[str, list[Clause]]:
    """The text to rank by, and the clauses that every hit must meet."""
    ranked, clauses = [], []
    for match in _CLAUSE.finditer(query):
        is_phrase, wanted = match["phrase"] is not None, match["sign"] != "-"
        text = match["phrase"] if is_phrase else match["word"]
        if wanted:
            ranked.append(text)
        if text.strip() and (is_phrase or match["sign"]):
            clauses.append(Clause(text, is_phrase, wanted))
    return " ".join(ranked), clauses
