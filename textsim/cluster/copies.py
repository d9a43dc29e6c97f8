"""Whether one text is a copy of another: nearly the same characters, with the same figures and the same negations."""

import re
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from textsim.runtime.compiler import Array

_DIFFERENT_ONE_IN = 10  # a character similarity of 0.9, in whole numbers
SHORT = 30  # in fewer letters one word is the message, so a copy has the same letters or the same terms
_LONG = 10_000  # letters

GAP = re.compile(r"""[\s\u200b-\u200d\u2060\ufeff.,!?;:…·ㆍ~'"“”‘’()\[\]「」『』。、]""")  # is no letter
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
_BEYOND_ENGLISH = re.compile(r"[^\x00-#%-~\u2010-\u201f]")  # or $. Without it, there is no telling word
_ENGLISH_WORD = re.compile("[a-z][a-z]+")
_CONTRACTED_NOT = re.compile(r"n['’]t\b")
_ENGLISH_NEGATIONS = "no not cannot never nor none without dont doesnt didnt isnt cant wont"
_ENGLISH_AMOUNTS_AND_DATES = """
one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
monday tuesday wednesday thursday friday saturday sunday
january february march april june july august september october november december
"""
_ENGLISH_FACTS = {word: word for word in _ENGLISH_AMOUNTS_AND_DATES.split()} | dict.fromkeys(
    _ENGLISH_NEGATIONS.split(), "no"
)
# In a change, 안 is a negation unless the rest of 안내, 안녕 or 안전 came with it: 안 내도 is not 내도.
_NEGATING_CHANGE = re.compile("[않못없]|안(?![내녕전])|불$")
# A prefix that negates, perhaps after a changed particle; or what turns 한다 into 할 수 있다.
_TELLING_CHANGE = re.compile("[은는이가을를]?[비무미부]|un|non-?|dis|i[lmnr]|.?수있.?")

Change = tuple[slice, slice]  # of the letters of two texts


class Essence(NamedTuple):
    """Copies have equal `facts`."""

    letters: str
    facts: tuple[str, ...]


def letters_of(folded_text: str) -> str:
    return GAP.sub("", folded_text)


def essence_of(folded_text: str) -> Essence:
    letters = letters_of(folded_text)
    figures = ("".join(figure.split()) for figure in _FIGURE.findall(folded_text))
    facts = [_THOUSANDS_COMMA.sub("", figure) if "," in figure else figure for figure in figures]
    facts += _TELLING_WORD.findall(letters) if _BEYOND_ENGLISH.search(letters) else ()
    if words := _ENGLISH_WORD.findall(_CONTRACTED_NOT.sub(" not", folded_text)):
        facts += filter(None, map(_ENGLISH_FACTS.get, words))
    return Essence(letters, tuple(facts))


def lengths_allow(length: Array, other_length: Array) -> Any:
    """Whether texts of these lengths can be copies."""
    return abs(length - other_length) * _DIFFERENT_ONE_IN <= length + other_length


def few_changes(letters: str, other: str) -> list[Change] | None:
    """What stands between the matching stretches of two texts, or None if more than a tenth differs."""
    allowance = (len(letters) + len(other)) // _DIFFERENT_ONE_IN
    # Indel's alignment takes quadratic time however few the changes. Levenshtein's, given a hint, follows their number.
    few = allowance // 2  # an edit is at most two of Indel's
    if len(letters) > _LONG and Levenshtein.distance(letters, other, score_cutoff=few, score_hint=64) <= few:
        edits = Levenshtein.editops(letters, other, score_hint=64)
    elif Indel.distance(letters, other, score_cutoff=allowance) <= allowance:
        edits = Indel.editops(letters, other)
    else:
        return None
    changes, start, other_start = [], 0, 0
    for end, other_end, size in edits.as_matching_blocks():
        if start < end or other_start < other_end:
            changes.append((slice(start, end), slice(other_start, other_end)))
        start, other_start = end + size, other_end + size
    return changes


def are_telling(letters: str, other: str, changes: list[Change]) -> bool:
    return any(_is_telling(letters, span) or _is_telling(other, other_span) for span, other_span in changes)


def _is_telling(letters: str, span: slice) -> bool:
    """Whether letters that the other text lacks negate (불가능), or follow a figure as its unit (3톤)."""
    change, before = letters[span], letters[span.start - 1 : span.start]
    return bool(change and (before.isdecimal() or _NEGATING_CHANGE.search(change) or _TELLING_CHANGE.fullmatch(change)))
