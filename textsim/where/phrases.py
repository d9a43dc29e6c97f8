"""The order of cells that are no plain number or date: words, codes such as v10, and phrases such as 평점 4.5.

Words compare as text and figures by their value. Amounts and dates are in their true order only if the words that lead
up to them, and their units, are the same throughout the column. `Wording` finds out whether they are.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from textsim.errors import FieldError
from textsim.where.dates import CERTAIN, DATE_IN_TEXT, TIME_WORDS, Dates, is_korean_order, on_24_hour_clock, read_dates
from textsim.where.quantities import Number, is_known_unit, read_quantity

_FREE_TEXT = 10  # so many different openings without an amount or a date are no mere notes, such as 미정
_LONGEST_PHRASE = 200
_WHOLE = r"(?:[0-9]{1,3}(?:,[0-9]{3}){1,12}(?![0-9])|[0-9]{1,40})"
_DECIMAL = rf"(?:{_WHOLE}(?:\.[0-9]{{1,40}})?|(?<![\w.])\.[0-9]{{1,40}})"
_SCALE = r"(?:[십백천만억]|조(?= ?(?:원|달러|엔|유로|위안)))"  # 제3조 is an article
_AMOUNT = rf"(?:(?<![^ (\[:=])-)?{_DECIMAL}(?:{_SCALE}{{1,3}}(?: ?{_DECIMAL}{_SCALE}{{1,3}}|{_WHOLE}){{0,4}})?"
_FIGURE = re.compile(
    r"(?P<code>(?:[a-z][-_]?|(?:ver\.?|version|버전) ?|(?=[0-9]{1,40}\.[0-9]{1,40}\.[0-9]))[0-9][0-9.]*+(?!,[0-9]))"
    rf"|(?P<amount>{_AMOUNT})",
    re.IGNORECASE,
)
_DATE = re.compile(rf"(?<![0-9a-z.])(?:{DATE_IN_TEXT})(?![0-9]|\.[0-9])", re.IGNORECASE)
_LONG_CODE = re.compile(r"[\w-]{12,}|\w+://\S+", re.ASCII)  # such as a hash or a link
_DIGITS = re.compile(r"([0-9]{1,40})")
_UNIT = re.compile(rf" ?(?:/ ?{_DECIMAL}(?![0-9/])|[^\W\d_]+|%)?")  # the 5 of 4.5/5 is a unit too
_SHORT_LATIN_UNIT = re.compile(r" ?(?![A-Z][a-z]{2})[A-Za-z]{1,3}(?:[ (]|$)")
_TIME_WORDS = re.compile(TIME_WORDS, re.IGNORECASE)
_UNCLEAR = re.compile(
    r"(?<![\w,.])[0-9]+,[0-9]{1,2}(?![0-9,])"  # 4,25 may have a decimal comma
    rf"|[0-9] ?[~-] ?{_DECIMAL}{_SCALE}"  # in 1~2만, the scale may be that of both ends
    r"|[a-uw-z](?<!ver)(?<!version)[-_]?[0-9]+\.[0-9]{2,}+(?!\.[0-9])",  # x1.25 may be a decimal or a version
    re.IGNORECASE,
)


class Phrase(NamedTuple):
    key: tuple[str | Number, ...]  # words and figures in turn
    frame: str  # the words up to its last amount or date, or else its first figure, with that figure's unit
    is_measure: bool  # whether it has an amount or a date, and not just the digits of a code
    is_unclear: bool


def read_phrase(text: str) -> Phrase:
    written = unicodedata.normalize("NFKC", text).replace("−", "-")
    if len(written) > _LONGEST_PHRASE or _LONG_CODE.fullmatch(written) or not _DIGITS.search(written):
        return Phrase(tuple(_digit_runs(written)), written, False, False)
    text = on_24_hour_clock(written)
    is_measure, is_unclear = text != written or bool(_TIME_WORDS.search(text)), bool(_UNCLEAR.search(text))
    key: list[str | Number] = []
    done, framed, unit = 0, 0, ""
    for match, dates in _figures(text):
        figure, own_unit, counts = match[0], "", False
        quantity = read_quantity(figure) if match.lastgroup == "amount" and not figure.isdecimal() else None
        parts: list[str | Number]
        if dates:
            parts, counts = ["", dates.periods[0].start - (dates.periods[0].offset or 0), ""], True
            is_unclear |= dates.orders[0] != CERTAIN and not is_korean_order(dates.separator, dates.orders)
        elif quantity:
            parts, counts = ["", quantity.amount, ""], True
        else:
            parts = _digit_runs(figure)
        if not dates:
            own_unit = next(_UNIT.finditer(text, match.end()))[0].strip()
            counts |= bool(match["amount"]) and _has_unit(text, match, own_unit)
        key += [f"{text[done : match.start()]}{parts[0]}", *parts[1:-1]]
        done = match.end() - len(str(parts[-1]))
        if counts or not framed:
            framed, unit = len(key), "date" if dates else own_unit
        is_measure |= counts
    frame = "#".join(map(str, [*key[:framed:2], unit])).replace(" ", "")
    return Phrase((*key, text[done:]), frame, is_measure, is_unclear)


def _digit_runs(text: str) -> list[str | Number]:
    return [int(part) if place % 2 else part for place, part in enumerate(_DIGITS.split(text))]


def _figures(text: str) -> Iterator[tuple[re.Match[str], Dates | None]]:
    """The dates, and the codes and amounts between them, from left to right."""
    done = 0
    for match in _DATE.finditer(text):
        dates = read_dates(match[0].strip())
        if dates:
            yield from ((each, None) for each in _FIGURE.finditer(text, done, match.start()))
            yield match, dates
            done = match.end()
    yield from ((each, None) for each in _FIGURE.finditer(text, done))


def _has_unit(text: str, figure: re.Match[str], unit: str) -> bool:
    """Whether a whole number is an amount, as in $9, 500g or 4/5, and no part of a code."""
    before = text[figure.start() - 1] if figure.start() else " "
    if unicodedata.category(before) == "Sc":
        return True
    if before.isascii() and before not in " ([:=":
        return False
    return is_known_unit(unit) or unit.startswith("/") or bool(_SHORT_LATIN_UNIT.match(text, figure.end()))


class Wording(NamedTuple):
    """What a column's text cells show. Each field has only the least few examples, so that those of parts merge."""

    frames: tuple[tuple[str, str], ...] = ()  # two frames, each with a cell
    measures: tuple[tuple[str, str], ...] = ()  # a cell with an amount or a date, and its frame
    unclear: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # the words before the first figure, in cells without an amount or a date

    @staticmethod
    def of(text: str) -> "Wording":
        key, frame, is_measure, is_unclear = read_phrase(text)
        words = () if is_measure or is_unclear else (str(key[0]),)
        return Wording(((frame, text),), ((text, frame),) * is_measure, (text,) * is_unclear, words)

    @staticmethod
    def merge(parts: Iterable["Wording"]) -> "Wording":
        frames, measures, unclear, words = zip(Wording(), *parts, strict=True)
        cells = dict(sorted((pair for each in frames for pair in each), reverse=True))  # each frame's least
        return Wording(
            tuple(sorted(cells.items())[:2]),
            min(filter(None, measures), default=()),
            min(filter(None, unclear), default=()),
            tuple(sorted(set().union(*words))[:_FREE_TEXT]),
        )

    def check(self, field: str) -> None:
        """Raises InputError if the column has amounts or dates that its phrases' keys may put in a wrong order."""
        if len(self.words) >= _FREE_TEXT:
            return
        problems = [f"{cell!r:.80}, whose figures can be read in several ways" for cell in self.unclear]
        problems += [
            f"amounts or dates among different words or units, as in {cell!r:.80} and {other!r:.80}"
            for cell, own_frame in self.measures
            for frame, other in self.frames
            if frame != own_frame
        ]
        if problems:
            raise FieldError(
                f"The field {field!r} has {problems[0]}. Write its cells like 12,000원 or 2024-03-02, or leave them "
                "empty.",
                field,
            )
