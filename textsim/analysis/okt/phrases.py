"""Okt's noun phrases: each run of nouns and their modifiers, from its start to each of its nouns."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from textsim.analysis.hangul import is_syllable, split_syllable
from textsim.analysis.okt import tags

# Patterns run over a string with a letter for each morph. A space stands for spaces, and "." for any other tag.
_LETTERS = {
    tags.NOUN: "N",
    tags.DETERMINER: "d",
    tags.MODIFIER: "m",
    tags.SUFFIX: "s",
    tags.ALPHA: "a",
    tags.NUMBER: "0",
    tags.VERB_PREFIX: "p",
    tags.VERB: "V",
    tags.ADJECTIVE: "A",
    tags.JOSA: "j",
    tags.SPACE: " ",
}
_NOUN = r"(?:(?:dm*|m+)(?:Ns?)?|Ns?|0*a+0*|0+|p+(?![pA]))"
_NOUNS = re.compile(_NOUN)
_WORDS = re.compile(rf"(?P<noun>{_NOUN}+)|(?P<verb>V)|(?P<adjective>p*A)|(?P<particle>j)|(?P<space> )|.")

_JOINING_PARTICLES = ("와", "과", "의")
_MODIFYING_FINALS = ("ㄴ", "ㄹ")  # as in 먹는 and 먹을
_MOST_WORDS, _MOST_CHARACTERS = 8, 30


class Morph(NamedTuple):
    tag: int
    start: int
    end: int


class Word(NamedTuple):
    kind: str | None  # a group of _WORDS
    start: int
    end: int
    is_adjectival: bool  # it ends in the suffix 적, as 적극적 does


def find_phrases(text: str, morphs: Sequence[Morph]) -> list[str]:
    """The distinct phrases of a text with these morphs: those of each run, and then the single nouns."""
    spaced = list(_with_spaces(text, morphs))
    letters = "".join(_LETTERS.get(morph.tag, ".") for morph in spaced)

    def word_at(match: re.Match[str]) -> Word:
        first, last = spaced[match.start()], spaced[match.end() - 1]
        is_adjectival = last.tag == tags.SUFFIX and text[last.start : last.end] == "적"
        return Word(match.lastgroup, first.start, last.end, is_adjectival)

    runs = _runs(text, [word_at(match) for match in _WORDS.finditer(letters)])
    nouns = ([word_at(match)] for match in _NOUNS.finditer(letters))
    phrases = (words for words in chain(runs, nouns) if _is_phrase(words))
    return list(dict.fromkeys(text[words[0].start : words[-1].end] for words in phrases))


def _with_spaces(text: str, morphs: Sequence[Morph]) -> Iterator[Morph]:
    """Add the gaps. One that opens with a line break or a tab ends a phrase."""
    end = 0
    for morph in morphs:
        if morph.start > end:
            yield Morph(tags.SPACE if text[end] > "\x1f" else tags.FOREIGN, end, morph.start)
        yield morph
        end = morph.end


def _runs(text: str, words: Sequence[Word]) -> Iterator[list[Word]]:
    """For each noun, the words of its run up to it. A run opens with a noun or an adjective."""
    run: list[Word] = []
    for word in words:
        if word.kind == "space":
            continue
        if word.kind != "noun" and not _leads_to_noun(word.kind, text[word.start : word.end]):
            run = []
        elif (run or word.kind in ("noun", "adjective")) and len(run) < _MOST_WORDS:
            run = [*run, word]
            if word.kind == "noun":
                yield run


def _leads_to_noun(kind: str | None, spelling: str) -> bool:
    if kind in ("verb", "adjective"):
        last = spelling[-1]
        return last != "만" and is_syllable(last) and split_syllable(last)[2] in _MODIFYING_FINALS
    return kind == "particle" and spelling in _JOINING_PARTICLES


def _is_phrase(words: Sequence[Word]) -> bool:
    lengths = [word.end - word.start for word in words]
    return max(lengths) > 1 and sum(lengths) <= _MOST_CHARACTERS and not words[-1].is_adjectival
