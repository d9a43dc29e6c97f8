"""Whether one text is a copy of another: nearly the same characters, with the same figures and the same negations."""

import re
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel

from textsim.runtime.compiler import Array

_DIFFERENT_ONE_IN = 10  # a character similarity of 0.9, in whole numbers

_SPACING_AND_PUNCTUATION = re.compile(r"""[\s\u200b-\u200d\u2060\ufeff.,!?;:…·ㆍ~'"“”‘’()\[\]「」『』。、]+""")
_SINO_KOREAN = "[영일이삼사오육칠팔구십백천만억조]"
_NATIVE = "하나|한|두|세|석|네|넉|다섯|여섯|일곱|여덟|아홉|열|스무|스물|서른|마흔|쉰|예순|일흔|여든|아흔"
# Figures are found before spaces go, so that "1 2" is not 12; words, after, so that their spacing cannot matter.
_FIGURE = re.compile(
    r"[-+−±]?\d+(?:[.,:/~]\d+)*\s*(?:[십백천만억조]\s*)*(?:개월|[a-z]{1,3}\b|[%년월일주시분초원엔달개명회배도])?"
)
_TELLING_WORD = re.compile(
    rf"[않못없]|안(?!내(?![요려면고]))(?![녕전])|아[니닌님닙닐냐뇨]|[마말](?<=지.)"
    rf"|{_SINO_KOREAN}{{1,12}}(?:원|년|월|일|개월|시간|퍼센트|달러)|(?:{_NATIVE}){{1,2}}(?:[개명달시번살권장잔병배곳]|마리|차례|가지)"
    r"|[월화수목금토일]요일|오[전후늘]|어제|내[일년]|모레|작년|올해|[유시]월|하루|이틀|[사나열]흘|보름|[상하]반기"
    r"|이[상하]|초과|미만|[①-⑳一二三四五六七八九十百千萬億$€£¥₩]"
)
_ENGLISH_NEGATION = re.compile(r"\b(?:no|not|cannot|never|nor|none|without)\b|n['’]t\b")
_NEGATION = re.compile("[않못없]|안(?![내녕전])")
_NEGATIVE_PREFIXES = frozenset(["불", "비", "무", "미", "부", "un", "non", "non-", "dis"])


class Essence(NamedTuple):
    """Copies have equal `facts`."""

    letters: str
    facts: tuple[str, ...]


def essence_of(folded_text: str) -> Essence:
    letters = _SPACING_AND_PUNCTUATION.sub("", folded_text)
    figures = ("".join(figure.split()).replace(",", "") for figure in _FIGURE.findall(folded_text))
    english = ["no"] * len(_ENGLISH_NEGATION.findall(folded_text)) if "n" in letters else []
    return Essence(letters, (*figures, *_TELLING_WORD.findall(letters), *english))


def lengths_allow(length: Array, other_length: Array) -> Any:
    """Whether texts of these lengths can be copies."""
    return abs(length - other_length) * _DIFFERENT_ONE_IN <= length + other_length


def reads_alike(letters: str, other: str) -> bool:
    """For texts with equal facts: at most a tenth differs, and no change negates (불가능) or moves a negation."""
    allowance = (len(letters) + len(other)) // _DIFFERENT_ONE_IN
    if Indel.distance(letters, other, score_cutoff=allowance) > allowance:
        return False
    for change, start, end, other_start, other_end in Indel.opcodes(letters, other).as_list():
        if change != "equal":
            text, start, end = (letters, start, end) if change == "delete" else (other, other_start, other_end)
            negation = _NEGATION.search(text, start, end + 1)
            if text[start:end] in _NEGATIVE_PREFIXES or (negation and negation.start() < end):
                return False
    return True
