"""The two-set (두벌식) layout on a QWERTY keyboard: what the same keys give in the other layout."""

import re
from collections.abc import Iterator

from textsim.analysis.hangul import FINALS, INITIALS, VOWELS, make_syllable, with_final
from textsim.fuzzy.spelling import COMPOUND_FINALS, COMPOUND_VOWELS, COMPOUNDS, spell

_LATIN_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_HANGUL_ROWS = ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ", "ㅁㄴㅇㄹㅎㅗㅓㅏㅣ", "ㅋㅌㅊㅍㅠㅜㅡ")
_PLAIN = dict(zip("".join(_LATIN_ROWS), "".join(_HANGUL_ROWS), strict=True))
_SHIFTED = dict(zip("QWERTOP", "ㅃㅉㄸㄲㅆㅒㅖ", strict=True))
_TO_JAMO = str.maketrans({key.upper(): jamo for key, jamo in _PLAIN.items()} | _PLAIN | _SHIFTED)
_TO_LATIN = str.maketrans({jamo: key.lower() for key, jamo in (_PLAIN | _SHIFTED).items()})
_LATIN, _WELL_FORMED = re.compile("[A-Za-z]"), re.compile(r"[가-힣\s]*")
_JOINED = {keys: jamo for jamo, keys in COMPOUNDS.items()}
# As in an input method, a consonant closes a syllable only if no vowel follows it.
_SYLLABLE = re.compile(
    f"([{INITIALS}])({'|'.join(COMPOUND_VOWELS.values())}|[{VOWELS}])"
    f"(?:({'|'.join(COMPOUND_FINALS.values())}|[{''.join(FINALS)}])(?![{VOWELS}]))?"
)


def neighbouring_keys() -> Iterator[tuple[str, str]]:
    """Pairs of letters whose keys touch. Each row lies half a key to the right of the one above."""
    for rows in (_LATIN_ROWS, _HANGUL_ROWS):
        for row, below in zip(rows, (*rows[1:], ""), strict=True):
            for column, key in enumerate(row):
                for other in row[column + 1 : column + 2] + below[max(column - 1, 0) : column + 1]:
                    yield key, other


def _syllable_of(keys: re.Match[str]) -> str:
    initial, vowel, final = (_JOINED.get(part, part) for part in keys.groups(""))
    return with_final(make_syllable(initial, vowel), final)


def compose(keys: str) -> str:
    """What an input method shows after these keystrokes: ㄱㅗㄱㅜㅁ gives 고굼."""
    return _SYLLABLE.sub(_syllable_of, keys)


def other_layout_readings(typed: str, folded: str) -> list[str]:
    """What the keys would have given in the other layout, likeliest first."""
    readings = [" ".join([spell(part, "keys") for part in folded.split(" ")]).translate(_TO_LATIN)]
    if _LATIN.search(typed + folded):
        # Capitals come from Shift, from Caps Lock, or from a phone that starts each line with one.
        caps_lock = sum(map(str.isupper, typed)) > sum(map(str.islower, typed))
        for keys in dict.fromkeys((typed, typed.swapcase() if caps_lock else typed, folded)):
            if (jamo := keys.translate(_TO_JAMO)) != keys:
                readings.append(compose(jamo))
    return [reading for reading in dict.fromkeys(readings) if reading != folded]


def is_well_formed(text: str) -> bool:
    """Whether text is all syllables, which keys meant for Latin letters seldom give."""
    return _WELL_FORMED.fullmatch(text) is not None
