"""Read a number as people write it in a cell: 1,000, ₩12,000, 1.2만 원, 9점, 15% or 500g."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from textsim.analysis.numerals import read_numeral

Number = int | float


class Quantity(NamedTuple):
    amount: Number
    unit: str  # one spelling for each unit, and "" for a bare number


# Each entry lists the spellings of one unit. A currency may stand before its number.
_CURRENCIES = ("원 ₩ \\ krw won", "달러 $ us$ usd 불", "유로 € eur", "엔 ¥ 円 jpy", "파운드 £ gbp", "위안 元 cny")
# The units that convert, with their sizes. Any other unit is compared only with itself.
_MEASURES = {
    "mass": {"mg 밀리그램": 1, "g 그램": 10**3, "kg 킬로그램": 10**6, "t 톤": 10**9},
    "length": {"mm 밀리미터": 1, "cm 센티미터": 10, "m 미터": 10**3, "km 킬로미터": 10**6},
    "volume": {"ml 밀리리터 cc": 1, "l 리터": 10**3},
    "duration": {"초 sec": 1, "분 min": 60, "시간 hr": 3600},
}
_SPELLINGS = {
    spelling: entry.split()[0]
    for entry in (*_CURRENCIES, "% 퍼센트", *(entry for sizes in _MEASURES.values() for entry in sizes))
    for spelling in entry.split()
}
_SIZES = {entry.split()[0]: (measure, size) for measure, sizes in _MEASURES.items() for entry, size in sizes.items()}
_CURRENCY_UNITS = {entry.split()[0] for entry in _CURRENCIES}

_LETTER_SCALES = {"k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9}

_DIGITS = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]*)?|\.[0-9]+)"
_SCALE = r"(?:[십백천만억]|조(?![가-힣])|조(?=원|달러|엔|유로|위안))"  # 3조각 is three pieces
_QUANTITY = re.compile(
    rf"(?P<sign>[-+]?)(?P<before>[A-Za-z]{{3}}|[A-Z]{{0,2}}[^\w\s.+-])? ?(?P<inner_sign>[-+]?)"
    rf"(?P<figure>{_DIGITS}(?:[eE][-+]?[0-9]{{1,3}}|(?P<scales>(?: ?{_SCALE}(?: ?{_DIGITS})?)+))?)"
    r" ?(?P<after>(?:[^\W\d_]|[%‰°/$₩€¥£]){1,6}(?:(?<=m)[23])?)?"
)


def read_quantity(text: str) -> Quantity | None:
    """The number and unit that a text in NFKC form stands for, or None if it is anything else."""
    match = _QUANTITY.fullmatch(text)
    if match is None:
        return None
    sign, before, inner_sign, figure, scales, after = match.groups("")
    if sign and inner_sign:
        return None
    figure = figure.replace(",", "")
    amount = as_number(read_numeral(figure)) if scales else int(figure) if figure.isdecimal() else float(figure)
    if after in _LETTER_SCALES and (before or after in "kK"):  # without a currency, 3M and 2B may be names
        amount, after = multiply(amount, _LETTER_SCALES[after]), ""
    unit = _unit(after)
    if before:
        currency = _unit(before)
        is_currency = currency in _CURRENCY_UNITS or unicodedata.category(before[-1]) == "Sc"
        if not is_currency or unit not in ("", currency) or (inner_sign and before.isalpha()):
            return None
        unit = currency
    return Quantity(-amount if "-" in (sign, inner_sign) else amount, unit)


def _unit(spelling: str) -> str:
    """Letter case is kept where it may be a prefix: 3M is not 3m, and MW is not mW."""
    return spelling if spelling in ("M", "G", "T") else _SPELLINGS.get(spelling.lower(), spelling)


def multiply(amount: Number, factor: int) -> Number:
    """In decimal, so that 1.1 kg is exactly 1,100 g."""
    return amount * factor if isinstance(amount, int) or factor == 1 else as_number(Decimal(repr(amount)) * factor)


def as_number(exact: Decimal) -> Number:
    return int(exact) if exact.is_finite() and exact == exact.to_integral_value() else float(exact)


def measure_of(unit: str) -> tuple[str, int]:
    """What a unit measures, and its size. Two units compare if they measure the same."""
    return _SIZES.get(unit, (unit, 1))


def is_known_unit(spelling: str) -> bool:
    """Whether it is a currency, a percentage or a unit that converts."""
    return spelling.lower() in _SPELLINGS


def may_be_left_out(unit: str) -> bool:
    """Whether a bare number beside this unit is plainly in it. 0.15 beside 15% is not, and nor is 7 beside 7a."""
    return unit not in ("%", "‰") and (unit in _SIZES or not unit.isascii())
