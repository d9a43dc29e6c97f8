"""Slow and obvious spellings, taken from Unicode's own data, and seeded word lists."""

import random
import unicodedata

from rapidfuzz.distance import DamerauLevenshtein, Hamming, Levenshtein

DISTANCES = {"levenshtein": Levenshtein.distance, "damerau": DamerauLevenshtein.distance, "hamming": Hamming.distance}
TWO_KEYS = dict(
    zip(
        "ㅘㅙㅚㅝㅞㅟㅢㄳㄵㄶㄺㄻㄼㄽㄾㄿㅀㅄ",
        map("".join, zip("ㅗㅗㅗㅜㅜㅜㅡㄱㄴㄴㄹㄹㄹㄹㄹㄹㄹㅂ", "ㅏㅐㅣㅓㅔㅣㅣㅅㅈㅎㄱㅁㅂㅅㅌㅍㅎㅅ", strict=True)),
        strict=True,
    )
)
KEY_OF = dict(
    zip(
        "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎㅏㅐㅑㅒㅓㅔㅕㅖㅗㅛㅜㅠㅡㅣ",
        "rRseEfaqQtTdwWczxvgkoiOjpuPhynbml",
        strict=True,
    )
)
SYLLABLES = "".join(map(chr, range(ord("가"), ord("힣") + 1)))


def jamo(text):
    def letters(syllable):
        for part in unicodedata.normalize("NFD", syllable):
            yield unicodedata.lookup("HANGUL LETTER " + unicodedata.name(part).split()[-1])

    return "".join("".join(letters(each)) if "가" <= each <= "힣" else each for each in text)


def keys(text):
    return "".join(TWO_KEYS.get(each, each) for each in jamo(text.replace(" ", "")))


def latin_keys(text):
    return "".join(KEY_OF[each] for each in keys(text))


def random_words(seed, alphabet, count, shortest=0, longest=6):
    generator = random.Random(seed)
    words = ("".join(generator.choices(alphabet, k=generator.randint(shortest, longest))) for _ in range(count))
    return list(dict.fromkeys(words))


def terms(matches):
    return [match.term for match in matches]
