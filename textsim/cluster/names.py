"""Whether one of two nearly equal texts has other names than the other.

No dictionary knows every name, and many are common nouns too (현대, 공단). So any noun may be one, unless it is an
everyday word or the root of a verb. A mistake then keeps a copy, and loses nothing.
"""

import functools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import OSA, Postfix, Prefix

from textsim.analysis.codepoints import encode
from textsim.analysis.folding import folding
from textsim.analysis.okt.lexicon import word_flags
from textsim.analysis.okt.tagger import Okt
from textsim.analysis.okt.tags import ANY_WORD_TAG
from textsim.cluster.copies import GAP, Change, letters_of
from textsim.cluster.everyday import EVERYDAY_WORDS

_SHORTEST_MATCH = 3  # fewer equal letters between two changes may be chance
_MOST_CONTEXT = 20  # letters of a word on each side of a change

_NOUN_TAGS = {"Noun", "Modifier", "Suffix"}
_FOREIGN_TAGS = {"Alpha", "Foreign", "Email", "ScreenName", "Hashtag"}
_MAKES_A_VERB = re.compile("[하한할함합해했되된될됨됩돼됐]|드[리린릴림립려렸]|시[키킨킬킵켜켰]")
_SENTENCE_END = re.compile(r"[!?…~=\]。\n]|\.(?![a-z\d])|(?:[다요]|기자|특파원)\s")
_HANGUL = re.compile("[가-힣]")
_PLAIN_WORD = re.compile(r"(?<![\w@/.])[^\W\d_]++(?![@/]|\.\w)")

# Okt cuts many people's names into verbs and particles, so those are known by their shape.
_FULL_NAME = "[김이박최정강조윤장임한오서신권황안송류전홍고문양손배백허유남심노하곽성차주우구민진][가-힣]{2}"
_TITLE = "님|씨|고객|회원|선생|귀하|드림|올림|기자|대표|[과부팀사원소회]장"
_AFTER_A_NAME = rf"[은는이가을를의과와]\b|에게|께|입니다| ?(?:{_TITLE})|(?<![다요])\n"
_PERSON = re.compile(f"{_FULL_NAME}(?:{_AFTER_A_NAME})")
_PERHAPS_PERSON = re.compile(rf"{_FULL_NAME}(?:{_AFTER_A_NAME}|\b)")

_okt = functools.cache(Okt)


class _Text:
    """Letter i stands at `places[i + 1]` of the folded text."""

    def __init__(self, text: str) -> None:
        self._original = text
        self.folded = f" {folding(case_and_width=True)(text)}\n"
        self.blanked = GAP.sub(" ", self.folded)
        self.letters = self.blanked.replace(" ", "")
        self.places = [0, *np.flatnonzero(encode(self.blanked) != ord(" ")).tolist(), len(self.folded)]

    @functools.cached_property
    def common_words(self) -> set[str]:
        """In other languages, those that are written in lower case."""
        return set() if _HANGUL.search(self.letters) else set(filter(str.islower, _PLAIN_WORD.findall(self._original)))


class _Side:
    """One text's part in a change, with so many letters of its words `before` and `after` it."""

    def __init__(self, text: _Text, span: slice) -> None:
        self.text, self.span, self.letters = text, span, text.letters[span]
        self.start, self.end = text.places[span.start + 1], text.places[span.stop] + 1
        self.before = len(text.blanked[max(self.start - _MOST_CONTEXT, 0) : self.start].rpartition(" ")[2])
        self.after = len(text.blanked[self.end : self.end + _MOST_CONTEXT].partition(" ")[0])

    @property
    def words(self) -> str:
        return self.text.blanked[self.start - self.before : self.end + self.after]

    def is_within(self, person: re.Pattern[str]) -> bool:
        is_early = 0 < len(self.letters) <= 3 - self.before
        return is_early and bool(person.match(self.text.folded, self.start - self.before))

    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.text.folded[self.start - 1 : self.text.places[self.span.stop + 1]]))

    def names(self) -> Iterator[str]:
        if self.is_within(_PERSON):
            yield self.text.blanked[self.start - self.before :][:3]
            return
        end = -self.before
        for (morph, tag), (following, next_tag) in pairwise([*_okt().pos(self.words), ("", "")]):
            start, end = end, end + len(morph)
            if start >= len(self.letters) or end <= 0:
                continue
            is_root = next_tag in ("Verb", "Adjective") and _MAKES_A_VERB.match(following)
            if (tag in _NOUN_TAGS and morph not in EVERYDAY_WORDS and not is_root) or (
                tag in _FOREIGN_TAGS and any(map(str.isalpha, morph)) and morph not in self.text.common_words
            ):
                yield morph


def swapped_names(text: str, other: str, changes: Iterable[Change]) -> Iterator[tuple[str, ...]]:
    """For each of the changes between their letters that is one of names, those that only `other` has there."""
    texts = _Text(text), _Text(other)
    for spans in _whole_changes(texts[0].letters, texts[1].letters, changes):
        old, new = map(_Side, texts, spans)
        for side, opposite in ((old, new), (new, old)):  # a text without spaces borrows the other's
            side.before = min(side.before, opposite.before or side.before)
            side.after = min(side.after, opposite.after or side.after)
        lost, gained = _names_lacking(old, new), _names_lacking(new, old)
        if not (lost or gained) or _is_typo(old, new, bool(lost and gained)):
            continue
        if (lost and gained) or not (_is_added(old, new) if lost else _is_added(new, old)):
            yield tuple(gained)


def _whole_changes(letters: str, other: str, changes: Iterable[Change]) -> Iterator[Change]:
    """An alignment matches stray letters within an added sentence. Join the changes around them, and trim."""
    joined: list[Change] = []
    for span, other_span in changes:
        first = joined.pop() if joined and span.start - joined[-1][0].stop < _SHORTEST_MATCH else (span, other_span)
        joined.append((slice(first[0].start, span.stop), slice(first[1].start, other_span.stop)))
    for span, other_span in joined:
        head = Prefix.similarity(letters[span], other[other_span])
        tail = Postfix.similarity(letters[span][head:], other[other_span][head:])
        yield slice(span.start + head, span.stop - tail), slice(other_span.start + head, other_span.stop - tail)


def _names_lacking(side: _Side, other: _Side) -> list[str]:
    """By letters, since Okt's cuts follow the spacing; and in order, since two parties may change places."""
    letters, lacking, start = letters_of(other.words), [], 0
    for name in side.names():
        if (found := letters.find(name, start)) < 0:
            lacking.append(name)
        else:
            start = found + len(name)
    return lacking


def _is_added(side: _Side, other: _Side) -> bool:
    """Whether a side is a sentence, a signature or a byline, where the other has nothing or only ends a sentence."""
    if " " not in side.words and (side.before or other.letters):
        return False  # one word that replaces or lengthens another
    return side.ends_sentence() and (not other.letters or other.ends_sentence())


def _is_typo(side: _Side, other: _Side, both_are_names: bool) -> bool:
    """One slip that breaks a word (떡복이). One that makes another name (광주, 경주) is none."""
    if side.is_within(_PERHAPS_PERSON) and other.is_within(_PERHAPS_PERSON):
        return False
    one, another = letters_of(side.words), letters_of(other.words)
    jamo = (unicodedata.normalize("NFD", each.letters) for each in (side, other))
    is_slip = OSA.distance(*jamo) == 1 or (set(one) == set(another) and OSA.distance(one, another) == 1)
    return is_slip and (not both_are_names or _roughness(one) != _roughness(another))


def _roughness(letters: str) -> int:
    """The morphs, with unknown ones counted twice."""
    return sum(1 + (tag == "Noun" and not word_flags(morph) & ANY_WORD_TAG) for morph, tag in _okt().pos(letters))
