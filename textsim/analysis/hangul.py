"""Split Hangul syllables into their jamo, and put them together."""

FIRST_SYLLABLE = ord("가")
SYLLABLE_COUNT = 11172

INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
FINALS = ("", *"ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")
FINAL_COUNT = len(FINALS)


def is_syllable(character: str) -> bool:
    return "가" <= character <= "힣"


def split_syllable(syllable: str) -> tuple[str, str, str]:
    """The initial, the vowel and the final, which is empty in an open syllable."""
    rest, final = divmod(ord(syllable) - FIRST_SYLLABLE, FINAL_COUNT)
    initial, vowel = divmod(rest, len(VOWELS))
    return INITIALS[initial], VOWELS[vowel], FINALS[final]


def with_final(syllable: str, final: str) -> str:
    """The syllable with another final, or with none."""
    return chr(ord(syllable) - (ord(syllable) - FIRST_SYLLABLE) % FINAL_COUNT + FINALS.index(final))


def make_syllable(initial: str, vowel: str) -> str:
    """The syllable of an initial and a vowel, with no final."""
    return chr(FIRST_SYLLABLE + (INITIALS.index(initial) * len(VOWELS) + VOWELS.index(vowel)) * FINAL_COUNT)
