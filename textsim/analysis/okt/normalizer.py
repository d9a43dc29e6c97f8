"""Okt's `norm=True`: tidy drawn-out laughter, repeats and common misspellings in each run of Hangul."""

import functools
import re
from collections.abc import Callable

from textsim.analysis.hangul import FINALS, is_syllable, split_syllable, with_final
from textsim.analysis.okt.lexicon import load_notes, word_flags
from textsim.analysis.okt.tags import ADVERB, CONJUNCTION, EOMI, NOUN

_RUN = re.compile("[가-힣ㄱ-ㅣ]+")
_EMOTION = re.compile("(?<![가-힣])([가-힣]++)(ㅋ+|ㅎ+|[ㅠㅜ]+)")
_REPEATED_CHARACTER = re.compile(r"([가-힣ㄱ-ㅣ])\1\1\1++|[ㅠㅜ]{3,}")
_REPEATED_PAIR = re.compile(r"([가-힣ㄱ-ㅣ]{2})\1\1++")
# Searching for these is quick, and most texts have neither.
_EMOTION_HINT = re.compile("[ㅋㅎㅠㅜ]")
_COPULA_HINT = re.compile("[데가지](?![가-힣ㄱ-ㅣ])")
_TYPO_LENGTHS = (1, 6, 2, 3, 4)  # the order of Okt's hash map


def _has_tag(word: str, *tags: int) -> bool:
    flags = word_flags(word)
    return any(flags >> tag & 1 for tag in tags)


def _detach_emotion(match: re.Match[str]) -> str:
    """Take a ㅋ, ㅎ or ㅠ back out of the syllable that it was typed into: 되나욬ㅋㅋ -> 되나요ㅋㅋ."""
    word, emotion = match.groups()
    initial, vowel, final = split_syllable(word[-1])
    if final in ("ㅋ", "ㅎ"):
        freed = word[:-1] + with_final(word[-1], "")
    elif not final and vowel == emotion[0] and initial in FINALS and word[1:] and not split_syllable(word[-2])[2]:
        freed = word[:-2] + with_final(word[-2], initial)
    else:
        return match[0]
    return (
        match[0] if _has_tag(word, NOUN) or _has_tag(word[-1], EOMI) or _has_tag(word[-2:], EOMI) else freed + emotion
    )


def _restore_copula(run: str, opens_with_predicate: Callable[[str], bool]) -> str:
    """Spell out a contracted 인: 소린가 -> 소리인가."""
    if len(run) < 2 or run[-1] not in "데가지" or not is_syllable(run[-2]) or split_syllable(run[-2])[2] != "ㄴ":
        return run
    noun = run[:-2] + with_final(run[-2], "")
    if run[-2] in "은는운인텐근른픈닌든던" or not _has_tag(noun, NOUN):
        return run
    if _has_tag(run, NOUN, CONJUNCTION, ADVERB) or _has_tag(run[-2:], NOUN) or opens_with_predicate(run):
        return run
    return f"{noun}인{run[-1]}"


@functools.cache
def _typos() -> tuple[dict[str, str], re.Pattern[str]]:
    """The replacements, and a pattern that finds whether a run needs any."""
    typos = load_notes().typos
    endings: dict[str, list[str]] = {}
    for typo in filter(_RUN.fullmatch, typos):
        endings.setdefault(typo[0], []).append(re.escape(typo[1:]))
    return typos, re.compile("|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in endings.items()))


def _respell(run: str) -> str:
    """Replace the misspellings that Okt lists, in Okt's order."""
    typos = _typos()[0]
    for length in _TYPO_LENGTHS:
        slices = [run[start : start + length] for start in range(len(run) - length + 1)]
        absent: set[str] = set()  # spares a long run one scan for each of its slices
        for typo in filter(typos.__contains__, slices):
            if typo not in absent and typo in run:
                run, absent = run.replace(typo, typos[typo]), set()
            else:
                absent.add(typo)
    return run


def _rewrite_runs(text: str, hint: re.Pattern[str], rewrite: Callable[[str], str]) -> str:
    """Rewrite the runs in which `hint` starts a match."""
    parts, done = [], 0
    while found := hint.search(text, done):
        rest = _RUN.match(text, found.start())
        if rest is None:
            break
        start = found.start()
        while start > done and _RUN.match(text[start - 1]):
            start -= 1
        parts += [text[done:start], rewrite(text[start : rest.end()])]
        done = rest.end()
    return "".join([*parts, text[done:]])


def normalize(text: str, opens_with_predicate: Callable[[str], bool]) -> str:
    """Normalise a text as Okt does. No step looks beyond a run of Hangul, so each can take the whole text at once."""
    if _EMOTION_HINT.search(text):
        text = _EMOTION.sub(_detach_emotion, text)
    text = _REPEATED_CHARACTER.sub(lambda repeat: repeat[0][:3], text)
    text = _REPEATED_PAIR.sub(lambda repeat: repeat[0][:4], text)
    text = _rewrite_runs(text, _COPULA_HINT, lambda run: _restore_copula(run, opens_with_predicate))
    return _rewrite_runs(text, _typos()[1], _respell)
