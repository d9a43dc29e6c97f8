"""The opt-in query syntax, parsed into a tree of clauses. docs/search.md describes it.

Nothing is a syntax error: an operator without operands is a word, and a bracket without a partner is passed over.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from textsim.errors import QueryLimitError

MOST_CLAUSES, DEEPEST_NESTING = 64, 16

_OPERAND = r"""(?:(?P<open>\()|["“](?P<phrase>[^"“”]*)["”]|(?P<word>\S+))"""
_TOKEN = re.compile(rf"""(?P<operator>AND|OR|NOT)(?![^\s("“])|(?P<sign>[+-]?){_OPERAND}""")
_FIELD_TOKEN = re.compile(rf"""(?P<operator>)(?P<sign>[+-]?)(?P<field>[^\s:"“”()]+):{_OPERAND}""")


class Clause(NamedTuple):
    kind: Literal["word", "phrase", "prefix"]
    text: str
    field: str | None = None


class Operation(NamedTuple):
    operator: Literal["AND", "OR", "NOT"]
    operands: tuple["Node", ...]


Node = Clause | Operation


class ParsedQuery(NamedTuple):
    root: Node | None  # what every hit must meet
    plain: str  # the words that stand in no clause
    wanted: list[tuple[Clause, bool]]  # all that is not excluded, in order, and whether each is a plain word


class _Token(NamedTuple):
    kind: str  # a bracket, an operator, "word" or "phrase"
    text: str = ""
    sign: str = ""
    field: str | None = None


class _Item(NamedTuple):
    """A parsed stretch of the query. If it is nothing but words, bracketed or not, `plain` has their places."""

    node: Node | None
    plain: Sequence[int] = ()


def parse_query(query: str, is_field: Callable[[str], bool], needs_all: bool) -> ParsedQuery:
    """Parse a query. `name:` is a field only if `is_field` says so. `needs_all` joins the words in brackets by AND.

    Raises:
        QueryLimitError: If it has too many clauses, or brackets that nest too deep.
    """
    parser = _Parser(_settle_operators(_pair_brackets(_tokens(query, is_field))), needs_all)
    items = parser.sequence(None, False)
    root = _joined("AND", [item.node for item in items if not item.plain])
    if sum(1 for _ in clauses_of(root)) > MOST_CLAUSES:
        raise QueryLimitError(f"A query can require or exclude at most {MOST_CLAUSES} words and phrases.")
    plain = dict.fromkeys(place for item in items for place in item.plain)
    wanted = [(clause, place in plain) for place, clause in enumerate(parser.wanted)]
    return ParsedQuery(root, " ".join(parser.wanted[place].text for place in plain), wanted)


def clauses_of(node: Node | None) -> Iterator[Clause]:
    if isinstance(node, Clause):
        yield node
    elif node is not None:
        for operand in node.operands:
            yield from clauses_of(operand)


def _tokens(query: str, is_field: Callable[[str], bool]) -> Iterator[_Token]:
    match = _TOKEN.search(query)
    while match:
        scoped, field = _FIELD_TOKEN.match(query, match.start()), None
        if scoped and is_field(scoped["field"]):
            match, field = scoped, scoped["field"]
        if match["operator"]:
            yield _Token(match["operator"])
        elif match["open"]:
            yield _Token("(", "", match["sign"], field)
        elif match["phrase"] is not None:
            yield _Token("phrase", match["phrase"], match["sign"], field)
        else:
            word = match["word"]
            # The last bracket of 삼성(주) is the word's own.
            closing = max(min(len(word) - len(word.rstrip(")")), word.count(")") - word.count("(")), 0)
            if closing < len(word):
                yield _Token("word", word[: len(word) - closing], match["sign"], field)
            yield from [_Token(")")] * closing
        match = _TOKEN.search(query, match.end())


def _pair_brackets(tokens: Iterator[_Token]) -> list[_Token]:
    """The tokens without the brackets that have no partner."""
    kept: list[_Token] = []
    unclosed: list[int] = []
    for token in tokens:
        if token.kind == "(":
            unclosed.append(len(kept))
        elif token.kind == ")":
            if not unclosed:
                continue
            unclosed.pop()
        kept.append(token)
    for place in unclosed:  # as in -(주)삼성, whose sign is the word's
        bracket, following = kept[place], kept[min(place + 1, len(kept) - 1)]
        if place + 1 < len(kept) and following.kind in ("(", "word", "phrase"):
            sign, field = following.sign or bracket.sign, following.field or bracket.field
            kept[place + 1] = following._replace(sign=sign, field=field)
    dropped = set(unclosed)
    return [token for place, token in enumerate(kept) if place not in dropped]


def _settle_operators(tokens: list[_Token]) -> list[_Token]:
    """Turn each operator that lacks an operand into a word."""
    for place, token in enumerate(tokens):
        if token.kind in ("AND", "OR", "NOT"):
            has_left = token.kind == "NOT" or (place > 0 and tokens[place - 1].kind in ("word", "phrase", ")"))
            has_right = place + 1 < len(tokens) and tokens[place + 1].kind != ")"
            if not (has_left and has_right):
                tokens[place] = _Token("word", token.kind)
    return tokens


def _joined(operator: Literal["AND", "OR"], nodes: Sequence[Node | None]) -> Node | None:
    present = tuple(node for node in nodes if node is not None)
    return Operation(operator, present) if len(present) > 1 else next(iter(present), None)


def _is_exclusion(node: Node) -> bool:
    if isinstance(node, Clause):
        return False
    return node.operator == "NOT" or all(map(_is_exclusion, node.operands))


class _Parser:
    """Recursive descent. NOT binds tightest, then AND, then OR, and then standing side by side.

    Methods take the field of the brackets around them, and whether an odd number of NOTs is around them.
    """

    def __init__(self, tokens: list[_Token], needs_all: bool) -> None:
        self._rest, self._needs_all, self._depth = tokens[::-1], needs_all, 0
        self.wanted: list[Clause] = []

    def _takes(self, kind: str) -> bool:
        is_next = bool(self._rest) and self._rest[-1].kind == kind
        if is_next:
            self._rest.pop()
        return is_next

    def sequence(self, field: str | None, is_excluded: bool) -> list[_Item]:
        """The items up to the closing bracket, or the end."""
        items = []
        while self._rest and not self._takes(")"):
            items.append(self._chain("OR", field, is_excluded))
        return items

    def _chain(self, operator: Literal["AND", "OR"], field: str | None, is_excluded: bool) -> _Item:
        items: list[_Item] = []
        while not items or self._takes(operator):
            items.append(self._chain("AND", field, is_excluded) if operator == "OR" else self._unit(field, is_excluded))
        return items[0] if len(items) == 1 else _Item(_joined(operator, [item.node for item in items]))

    def _unit(self, field: str | None, is_excluded: bool) -> _Item:
        negations = 0
        while self._takes("NOT"):
            negations += 1
        token = self._rest.pop()
        is_negated = (negations + (token.sign == "-")) % 2 == 1
        parse = self._group if token.kind == "(" else self._clause
        item = parse(token._replace(field=token.field or field), is_excluded != is_negated)
        if is_negated and item.node is not None:
            return _Item(Operation("NOT", (item.node,)))
        return _Item(item.node) if negations or token.sign or token.field else item

    def _clause(self, token: _Token, is_excluded: bool) -> _Item:
        if not token.text.strip():
            return _Item(None)
        stem = token.text.rstrip("*")
        if token.kind == "phrase":
            clause = Clause("phrase", token.text, token.field)
        elif stem and stem != token.text:
            clause = Clause("prefix", stem, token.field)
        else:
            clause = Clause("word", token.text, token.field)
        if not is_excluded:
            self.wanted.append(clause)
        return _Item(clause, [len(self.wanted) - 1] if clause.kind == "word" else ())

    def _group(self, bracket: _Token, is_excluded: bool) -> _Item:
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise QueryLimitError(f"Brackets in a query can nest at most {DEEPEST_NESTING} deep. Remove some.")
        items = self.sequence(bracket.field, is_excluded)
        self._depth -= 1
        clauses = [item.node for item in items if item.node is not None and not item.plain]
        words = [item.node for item in items if item.plain]
        if not (self._needs_all or all(map(_is_exclusion, clauses))):
            words = []  # as in a whole query, they only rank beside something that is required
        node = _joined("AND", [*clauses, _joined("AND" if self._needs_all else "OR", words)])
        return _Item(node, () if clauses else [place for item in items for place in item.plain])
