"""Whether one text is a copy of another: nearly the same characters, with the same figures and the same negations."""

import re
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from textsim.runtime.compiler import Array

_DIFFERENT_ONE_IN = 10  # a character similarity of 0.9, in whole numbers
SHORT = 30  # in fewer letters one word is the message, so a copy has the same letters or the same terms
_LONG = 10_000  # letters

_SPACING_AND_PUNCTUATION = re.compile(r"""[\s\u200b-\u200d\u2060\ufeff.,!?;:…·ㆍ~'"“”‘’()\[\]「」『』。、]+""")
_SINO_KOREAN = "[영일이삼사오육칠팔구십백천만억조]"
_NATIVE = "하나|한|두|세|석|네|넉|다섯|여섯|일곱|여덟|아홉|열|스무|스물|서른|마흔|쉰|예순|일흔|여든|아흔"
# Figures are found before spaces go, so that "1 2" is not 12; words, after, so that their spacing cannot matter.
_FIGURE = re.compile(
    r"[-+−–±▲▼△▽\d](?:(?<=\d)|\s*+\d)\d*+(?:\s*+[.,:/~]\s*+\d++)*(?:\s*+[십백천만억조])*"
    r"(?:\s*+(?:개월|%p|[a-z]{1,3}(?![a-z])|[%년월일주시분초원엔달개명회배도]))?"
)
_THOUSANDS_COMMA = re.compile(r",(?=\d{3}(?!\d))")
_TELLING_WORD = re.compile(
    rf"[않못없]|안(?!내(?![요려면고]))(?![녕전])|아[니닌님닙닐냐뇨]|[마말](?:(?<=지.)|(?<=지[는도].))"
    rf"|{_SINO_KOREAN}{{1,12}}(?:원|년|월|일|개월|시간|퍼센트|달러)|(?:{_NATIVE}){{1,2}}(?:[개명달시번살권장잔병배곳주해]|마리|차례|가지)"
    r"|[월화수목금토일]요일|오[전후늘]|어제|내[일년]|모레|작년|올해|[유시]월|하루|이틀|[사나열]흘|보름|[상하]반기"
    r"|[일이삼사오육칠팔구][십백천만억]|[첫둘셋넷]째|(?:이번|다음|지난)[주달해]|영하"
    r"|까지(?<=[\d년월일시분]..)|부터(?<=[\d년월일시분]..)|이[전후내](?<=[\d년월일시분]..)"
    r"|최[고악]|인[상하]|증가|감소|상승|하락|허용|금지|찬성|반대|승인|거[부절]|[입출]금|매[수도]|성공|실패|[승패]소|기각"
    r"|이[상하]|초과|미만|[①-⑳¼-¾⅐-ↂ一二三四五六七八九十百千萬億無不非未$€£¥₩]"
)
_LATIN = re.compile("[a-z]")
_ENGLISH_NEGATION = re.compile(r"\b(?:no|not|cannot|never|nor|none|without|(?:do|does|did|is|ca|wo)nt)\b|n['’]t\b")
_ENGLISH_TELLING_WORD = re.compile(
    r"\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}teen|(?:twen|thir|for|fif)ty"
    r"|(?:six|seven|eigh|nine)ty|hundred|thousand|[bm]illion|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|january|february|march|april|june|july|august|september|october|november|december)\b"
)
# In a change, 안 is a negation unless the rest of 안내, 안녕 or 안전 came with it: 안 내도 is not 내도.
_NEGATING_CHANGE = re.compile("[않못없]|안(?![내녕전])|불$")
_PREFIX = re.compile("[은는이가을를]?[비무미부]|un|non-?|dis|i[lmnr]")  # that negates, perhaps after a changed particle


class Essence(NamedTuple):
    """Copies have equal `facts`."""

    letters: str
    facts: tuple[str, ...]


def essence_of(folded_text: str) -> Essence:
    letters = _SPACING_AND_PUNCTUATION.sub("", folded_text)
    figures = ("".join(figure.split()) for figure in _FIGURE.findall(folded_text))
    facts = [_THOUSANDS_COMMA.sub("", figure) if "," in figure else figure for figure in figures]
    facts += _TELLING_WORD.findall(letters)
    if _LATIN.search(letters):
        facts += ["no"] * len(_ENGLISH_NEGATION.findall(folded_text)) + _ENGLISH_TELLING_WORD.findall(folded_text)
    return Essence(letters, tuple(facts))


def lengths_allow(length: Array, other_length: Array) -> Any:
    """Whether texts of these lengths can be copies."""
    return abs(length - other_length) * _DIFFERENT_ONE_IN <= length + other_length


def reads_alike(letters: str, other: str) -> bool:
    """For texts with equal facts: at most a tenth differs, and no change touches a negation or a figure's unit."""
    allowance = (len(letters) + len(other)) // _DIFFERENT_ONE_IN
    # Indel's alignment takes quadratic time however few the changes. Levenshtein's, given a hint, follows their number.
    few = allowance // 2  # an edit is at most two of Indel's
    if len(letters) > _LONG and Levenshtein.distance(letters, other, score_cutoff=few, score_hint=64) <= few:
        edits = Levenshtein.editops(letters, other, score_hint=64)
    elif Indel.distance(letters, other, score_cutoff=allowance) <= allowance:
        edits = Indel.editops(letters, other)
    else:
        return False
    start = other_start = 0
    for end, other_end, size in edits.as_matching_blocks():
        if _is_telling(letters, start, end) or _is_telling(other, other_start, other_end):
            return False
        start, other_start = end + size, other_end + size
    return True


def _is_telling(letters: str, start: int, end: int) -> bool:
    """Whether letters that the other text lacks negate (불가능), or follow a figure as its unit (3톤)."""
    change, before = letters[start:end], letters[start - 1 : start]
    return bool(change and (before.isdecimal() or _NEGATING_CHANGE.search(change) or _PREFIX.fullmatch(change)))
