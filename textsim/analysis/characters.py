"""Tables that give each character's kind and its folded form."""

import string
import unicodedata

import numpy as np

from textsim.analysis.hangul import is_syllable
from textsim.analysis.okt.tags import ALPHA, FOREIGN, KOREAN_PARTICLE, PUNCTUATION, RUN, SPACE
from textsim.runtime.cache import Arrays, cached_arrays, loaded_once
from textsim.runtime.compiler import Array, inline

# A table ends in two shared entries: one for the planes of Han characters, one for the planes of tags and private use.
TABLE_END = 0x20000
_HAN_END = 0x40000
# Marks in a folding table, in place of a code point: these characters do not fold one to one.
COMBINES, EXPANDS = 0xFFFFFFFE, 0xFFFFFFFF


@inline
def character_kind(kinds: Array, code: int) -> int:
    return int(kinds[np.uint64(min(code, TABLE_END) + (code >= _HAN_END))])


def _okt_kind(character: str) -> int:
    """A character's kind as Okt sees it."""
    if character.isspace():
        return SPACE
    if is_syllable(character):
        return RUN
    if "ㄱ" <= character <= "ㅣ":
        return KOREAN_PARTICLE
    if character in string.ascii_letters:
        return ALPHA
    return PUNCTUATION if character in string.punctuation + "·…’" else FOREIGN


def _word_kind(character: str) -> int:
    """A character's kind for content words. Unlike in Okt, café stays whole, and symbols are punctuation."""
    kind = _okt_kind(character)
    if kind != FOREIGN:
        return kind
    name = unicodedata.name(character, "")
    if name.startswith("CJK") and character.isalpha():
        return FOREIGN
    # Korean writers use the letter ㆍ as a middle dot.
    if character == "ㆍ" or name.endswith("FILLER") or name.startswith("VARIATION"):
        return PUNCTUATION
    category = unicodedata.category(character)
    return ALPHA if category[0] == "L" or category in ("Mn", "Mc", "Nd") else PUNCTUATION


def _plain_form(character: str) -> str:
    """NFKC, except where that would damage the text: ㅋ, 10², Brand™ and … stay."""
    decomposition = unicodedata.decomposition(character)
    if "\uffa0" <= character <= "\uffdc" and decomposition:  # half-width jamo
        return chr(int(decomposition.split()[1], 16))
    plain = unicodedata.normalize("NFKC", character)
    harmful = decomposition.startswith(("<super>", "<sub>", "<circle>", "<fraction>")) or " " in plain
    return character if harmful or "ㄱ" <= character <= "ㆎ" or character == "…" else plain


def fold_characters(characters: str) -> str:
    """Fold case and width, and compose the result."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", "".join(map(_plain_form, characters))).casefold())


def _closes_syllable(character: str) -> bool:
    """Whether this is a conjoining vowel or final, which composes with the jamo before it."""
    return "\u1161" <= character <= "\u1175" or "\u11a8" <= character <= "\u11c2"


def _folded_code(character: str) -> int:
    folded = fold_characters(character)
    if _closes_syllable(character) or unicodedata.combining(folded[0]) or unicodedata.combining(character):
        return COMBINES
    return ord(folded) if len(folded) == 1 else EXPANDS


def _build_tables() -> Arrays:
    characters = [chr(code) for code in (*range(TABLE_END + 1), _HAN_END)]
    return {
        "okt_kinds": np.array([_okt_kind(each) for each in characters], np.uint8),
        "word_kinds": np.array([_word_kind(each) for each in characters], np.uint8),
        "plain_kinds": np.array([SPACE if each.isspace() else FOREIGN for each in characters], np.uint8),
        "folded": np.array([_folded_code(each) for each in characters], np.uint32),
        "composed": np.array([COMBINES if _closes_syllable(each) else ord(each) for each in characters], np.uint32),
    }


@loaded_once
def character_tables() -> Arrays:
    """The tables by code point, built once for each Unicode version and then read from the cache."""
    return cached_arrays(f"unicode-{unicodedata.unidata_version}-layout-2", _build_tables)
