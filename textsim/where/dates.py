"""Read a date as people write it in a cell. One such as 01/02/2024 has several readings, and its column chooses."""

import calendar
import datetime
import re
from collections.abc import Collection
from typing import NamedTuple

# The orders that a date's parts can be in. A date that can be read in only one way, in any column, is CERTAIN.
CERTAIN, YEAR_FIRST, MONTH_FIRST, DAY_FIRST, YEAR_MONTH = "", "year first", "month first", "day first", "year and month"

_SECOND = 10**6
_DAY = 86_400 * _SECOND
_CENTURY_PIVOT = 50  # 49 is 2049, and 50 is 1950


class Period(NamedTuple):
    """A year, month, day or instant, in microseconds on the local clock. `end` is just past it."""

    start: int
    end: int
    offset: int | None = None  # of its time zone


class Dates(NamedTuple):
    """What a cell may mean: a period for each order in which its parts make a date."""

    separator: str  # cells with one separator share one order
    orders: tuple[str, ...]
    periods: tuple[Period, ...]


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH_NAME = rf"(?P<name>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_WEEKDAY = r"(?:[월화수목금토일](?:요일)?|(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\.?)"
_HALF_DAY = r"오전|오후|[ap]\.?m\.?"
_CLOCK = (
    rf"(?P<half_before>{_HALF_DAY})? ?(?P<hour>\d\d?)(?=:| ?시| ?[ap]\.?m)"
    r"(?: ?시)?(?:[: ]?(?P<minute>\d\d?)(?: ?분)?(?:[: ]?(?P<second>\d\d?(?:\.\d+)?)(?: ?초)?)?)?"
    rf" ?(?P<half_after>{_HALF_DAY})? ?(?P<zone>z|utc|gmt|kst)? ?(?P<offset>[-+]\d\d(?::?\d\d)?)?"
)
_AFTER_DAY = rf"(?: ?[(\[]?{_WEEKDAY}[)\]]?)?(?:(?:t|,? |(?<=\D)){_CLOCK})?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"  # where nothing else shows that the digits are a date
_FLAGS = re.ASCII | re.IGNORECASE

_NUMERIC_DAY = re.compile(
    rf"'?(?P<first>\d{{1,4}}) ?(?P<separator>[-./]) ?(?P<middle>\d\d?) ?[-./] ?(?P<last>\d{{1,4}})\.?{_AFTER_DAY}",
    _FLAGS,
)
_SIX_DIGITS = re.compile(r"\d{6}", _FLAGS)
_CERTAIN_FORMS = [
    re.compile(pattern, _FLAGS)
    for pattern in (
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d){_AFTER_DAY}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)[t ]?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?(?P<zone>z)?",
        rf"{_YEAR}(?: ?[년年]도?)?",
        rf"{_YEAR} ?[-./] ?(?P<month>\d\d?)\.?",
        rf"(?P<month>\d\d?)/{_YEAR}",
        rf"{_YEAR}(?:년|[-.])? ?q?(?P<quarter>[1-4])(?:(?<=q.)|q| ?분기)",
        rf"'?(?P<year>\d\d|\d{{4}}) ?[년年] ?(?P<month>\d\d?) ?[월月](?: ?(?P<day>\d\d?)(?: ?[일日])?{_AFTER_DAY})?",
        rf"(?:{_WEEKDAY},? )?{_MONTH_NAME} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}}){_AFTER_DAY}",
        rf"(?:{_WEEKDAY},? )?(?P<day>\d\d?)[- ]{_MONTH_NAME}[- ](?P<year>\d\d|\d{{4}}){_AFTER_DAY}",
        rf"(?:{_WEEKDAY} )?{_MONTH_NAME} (?P<day>\d\d?) {_CLOCK} (?P<year>\d{{4}})",
        rf"{_MONTH_NAME},? (?P<year>\d{{4}})",
    )
]
# Most cells that are no date fail this, and are spared the patterns above.
_MAY_BE_CERTAIN = re.compile(r"19|20|'|[a-z]{3}|\d+ ?[-/년年a-z]", _FLAGS)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.+Z-]*)?", re.ASCII)
_TIME_OF_DAY = re.compile(_CLOCK, _FLAGS)
_HALF_DAY_TIME = re.compile(rf"(?<![\d:])(?=(?:{_HALF_DAY}) ?\d|[\d:]{{1,8}} ?[ap]\.?m\b){_CLOCK}", _FLAGS)

# For finding dates among other words: the forms with a day or a month's name, and signs of a time that is not read.
_FORMS_IN_TEXT = [_NUMERIC_DAY, *(form for form in _CERTAIN_FORMS if {"name", "day"} & form.groupindex.keys())]
DATE_IN_TEXT = re.sub(
    r"\?P<\w+>", "?:", "|".join(each.pattern for each in _FORMS_IN_TEXT if not each.pattern.startswith(_YEAR))
)
TIME_WORDS = re.sub(
    r"\?P<\w+>", "?:", rf"\b{_MONTH_NAME}[ -]\d|\d[ -]{_MONTH_NAME}\b|\d ?시\b|\d ?\w{{1,7}} (?:전|후|ago)\b"
)
# Such as 24-03 or 3월 2일, which do not say enough to be read.
PART_OF_DATE = re.compile(r"'?\d{1,4}(?: ?[-./] ?\d\d?){1,2}\.?|(?:'?\d{1,4} ?[년월일] ?){1,3}")

_Parts = dict[str, str | None]


def read_dates(text: str) -> Dates | None:
    """The readings of a text in NFKC form with single spaces, or None if it is no date."""
    match = _NUMERIC_DAY.fullmatch(text)
    if match:
        return _numeric_day(match.groupdict(), *match.group("first", "middle", "last", "separator"))
    if _SIX_DIGITS.fullmatch(text):
        return _six_digits(text)
    for form in _CERTAIN_FORMS if _MAY_BE_CERTAIN.match(text) else ():
        match = form.fullmatch(text)
        if match:
            period = _period(match.groupdict())
            return period and _certain(period)
    return None


def read_iso_date(text: str) -> Period | None:
    """A quick way for the commonest spelling, as in 2024-03-02T15:00. `read_dates` reads it too."""
    if not _ISO_DAY.fullmatch(text):
        return None
    try:
        return period_of((datetime.datetime if len(text) > 10 else datetime.date).fromisoformat(text))
    except ValueError:
        return None


def read_time_of_day(text: str) -> float | None:
    """The hours since midnight of a text such as 9:30 or 오후 3시."""
    match = _TIME_OF_DAY.fullmatch(text)
    time = _time(match.groupdict()) if match else None
    return None if time is None else time / (3600 * _SECOND)


def on_24_hour_clock(text: str) -> str:
    """The text with each time such as 오후 3:00 written as 15:00."""

    def rewritten(match: re.Match[str]) -> str:
        time = _time(match.groupdict())
        if time is None:
            return match[0]
        seconds = f":{match['second']}" if match["second"] else ""
        zone = (match["zone"] or "") + (match["offset"] or "")
        return f" {time // (3600 * _SECOND)}:{match['minute'] or '00'}{seconds}{zone}" + " " * match[0].endswith(" ")

    changed, count = _HALF_DAY_TIME.subn(rewritten, text)
    return " ".join(changed.split()) if count else text


def is_korean_order(separator: str, orders: Collection[str]) -> bool:
    """24.03.02 and 24-03-02 are Korean spellings, which put the year first. Slashes are used in every order."""
    return YEAR_FIRST in orders and separator in (".", "-")


def is_last_century(digits: str) -> bool:
    """Whether a date that opens with a two-digit year is before 2000."""
    return int(digits[:2]) >= _CENTURY_PIVOT


def _certain(period: Period) -> Dates:
    return Dates("", (CERTAIN,), (period,))


def period_of(date: datetime.date) -> Period:
    """A date's whole day, or a datetime's instant."""
    start = date.toordinal() * _DAY
    if not isinstance(date, datetime.datetime):
        return Period(start, start + _DAY)
    start += ((date.hour * 60 + date.minute) * 60 + date.second) * _SECOND + date.microsecond
    offset = date.utcoffset()
    return Period(start, start + 1, None if offset is None else int(offset.total_seconds()) * _SECOND)


def day_of(moment: int) -> datetime.date:
    """The day in which a period starts. 24:00 on the last day of all stays in it."""
    return datetime.date.fromordinal(min(moment // _DAY, datetime.date.max.toordinal()))


def _numeric_day(parts: _Parts, first: str, middle: str, last: str, separator: str) -> Dates | None:
    if len(first) == 4:
        period = _period(parts | {"year": first, "month": middle, "day": last})
        return period and _certain(period)
    orders: dict[str, _Parts] = {}
    if len(first) == 2 and len(last) <= 2:
        orders[YEAR_FIRST] = {"year": first, "month": middle, "day": last}
    # 1.10.12 is a version sooner than a date.
    if len(last) == 4 or (len(last) == 2 and (separator != "." or len(first) == len(middle) == 2)):
        orders[MONTH_FIRST] = {"year": last, "month": first, "day": middle}
        orders[DAY_FIRST] = {"year": last, "month": middle, "day": first}
    return _possible(separator, {order: parts | each for order, each in orders.items()})


def _six_digits(text: str) -> Dates | None:
    orders: dict[str, _Parts] = {}
    if "01" <= text[2:4] <= "12" and "01" <= text[4:] <= "31":
        orders[YEAR_FIRST] = {"year": text[:2], "month": text[2:4], "day": text[4:]}
    if text[:2] in ("19", "20"):
        orders[YEAR_MONTH] = {"year": text[:4], "month": text[4:]}
    return _possible("", orders) if orders else None


def _possible(separator: str, orders: dict[str, _Parts]) -> Dates | None:
    periods = {order: period for order, period in zip(orders, map(_period, orders.values()), strict=True) if period}
    if len(periods) == len(orders) > 1 and len(set(periods.values())) == 1:  # such as 05/05/2024
        return _certain(periods.popitem()[1])
    return Dates(separator, tuple(periods), tuple(periods.values())) if periods else None


def _period(parts: _Parts) -> Period | None:
    """None if there is no such day or time."""
    digits, name, quarter = parts["year"] or "", parts.get("name"), parts.get("quarter")
    year = int(digits)
    if len(digits) == 2:
        year += 1900 if is_last_century(digits) else 2000
    first, last = (3 * int(quarter) - 2, 3 * int(quarter)) if quarter else (1, 12)
    if name or parts.get("month"):
        first = last = _MONTHS.index(name.lower()) + 1 if name else int(parts["month"] or 0)
    try:
        start = datetime.date(year, first, int(parts.get("day") or 1)).toordinal() * _DAY
    except ValueError:
        return None
    if not parts.get("day"):
        last_day = datetime.date(year, last, calendar.monthrange(year, last)[1])
        return Period(start, period_of(last_day).end)
    if not parts.get("hour"):
        return Period(start, start + _DAY)
    time = _time(parts)
    return None if time is None else Period(start + time, start + time + 1, _offset(parts))


def _time(parts: _Parts) -> int | None:
    hour, minute, second = int(parts["hour"] or 0), int(parts["minute"] or 0), float(parts["second"] or 0)
    half = (parts.get("half_before") or parts.get("half_after") or "").lower()
    is_afternoon = half.startswith(("오후", "p"))
    if hour > 24 or minute > 59 or second >= 61 or (half and hour > 12 and not is_afternoon):
        return None
    if half:
        hour = hour % 12 + 12 * is_afternoon
    return round(((hour * 60 + minute) * 60 + second) * _SECOND)


def _offset(parts: _Parts) -> int | None:
    zone, offset = parts.get("zone"), parts.get("offset")
    if offset:
        minutes = int(offset[1:3]) * 60 + int(offset[3:].lstrip(":") or 0)
        return (-60 if offset[0] == "-" else 60) * minutes * _SECOND
    if zone:
        return 9 * 3600 * _SECOND if zone.lower() == "kst" else 0
    return None
