"""Korean numerals: 5만, 1억 2천만 and 삼천오백."""

import re
from decimal import Decimal

FIGURES = "일이삼사오육칠팔구"
SMALL_SCALES = {"십": 10, "백": 100, "천": 1000}
LARGE_SCALES = {"만": 10**4, "억": 10**8, "조": 10**12}

_AS_DIGITS = str.maketrans(FIGURES, "123456789", ",")
_PART = re.compile(r"[0-9.]+|\S")
_FIGURE = rf"(?:[0-9]++(?:\.[0-9]++)?|[{FIGURES}])"
_GROUP = rf"(?:{_FIGURE}?천)?(?:{_FIGURE}?백)?(?:{_FIGURE}?십)?{_FIGURE}?"
_AMOUNT = re.compile(rf"(?:(?!조){_GROUP}조)?(?:{_GROUP}억)?(?:{_GROUP}만)?{_GROUP}")


def read_numeral(numeral: str) -> Decimal:
    """1억 2천만 is 120,000,000: a large scale multiplies everything since the last large one."""
    total = group = digits = Decimal(0)
    previous = ""
    for part in _PART.findall(numeral.translate(_AS_DIGITS)):
        if part in LARGE_SCALES:
            total += (group + digits if previous else 1) * LARGE_SCALES[part]
            group = digits = Decimal(0)
        elif part in SMALL_SCALES:
            group += (digits or 1) * SMALL_SCALES[part]
            digits = Decimal(0)
        else:
            digits = Decimal(part)
        previous = part
    return total + group + digits


def is_numeral(text: str) -> bool:
    """Whether its scales fall as those of one number do. 만일 is one, and 조사 and 10만20만 are not."""
    return bool(text and _AMOUNT.fullmatch(text))
