"""`Okt`, with the methods of `konlpy.tag.Okt`."""

from collections.abc import Iterable
from typing import Any

from textsim.analysis.folding import folding
from textsim.analysis.okt.chunker import OKT_CHUNKS
from textsim.analysis.okt.normalizer import normalize
from textsim.analysis.okt.parser import TAG, Parser, spell_tokens
from textsim.analysis.okt.tags import NOUN, TAGS
from textsim.validation import check_text, check_words

_EVERY_TAG = -1


class Okt:
    """Open Korean Text's morphs, as konlpy gives them, with no JVM. Each of `user_words` comes out whole, as a Noun."""

    def __init__(self, user_words: Iterable[str] = ()) -> None:
        self.user_words = check_words(user_words, "user_words")
        self._compose = folding(case_and_width=False)
        self._parser = Parser(OKT_CHUNKS, map(self._compose, self.user_words))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.user_words,)

    def morphs(self, phrase: str, norm: bool = False, stem: bool = False) -> list[str]:
        """The morphs of a text. `norm` tidies it first; `stem` gives verbs and adjectives in dictionary form."""
        return spell_tokens(*self._parse(phrase, norm, stem, _EVERY_TAG))

    def pos(self, phrase: str, norm: bool = False, stem: bool = False, join: bool = False) -> list[Any]:
        """Pairs of a morph and its tag or, with `join`, strings such as "사과/Noun"."""
        vocabulary, tokens = self._parse(phrase, norm, stem, _EVERY_TAG)
        tagged = list(zip(spell_tokens(vocabulary, tokens), [TAGS[tag] for tag in tokens[TAG].tolist()], strict=True))
        return ["/".join(pair) for pair in tagged] if join else tagged

    def nouns(self, phrase: str) -> list[str]:
        return spell_tokens(*self._parse(phrase, False, False, 1 << NOUN))

    def normalize(self, phrase: str) -> str:
        """Tidy drawn-out laughter, repeats and common misspellings: 되나욬ㅋㅋㅋㅋㅋ -> 되나요ㅋㅋㅋ."""
        text = self._compose(check_text(phrase, "The text"))
        return normalize(text, lambda run: self.pos(run)[0][1] in ("Verb", "Adjective"))

    def _parse(self, phrase: str, norm: bool, stem: bool, kept_tags: int) -> tuple[list[str], Any]:
        text = self.normalize(phrase) if norm else check_text(phrase, "The text")
        return self._parser.parse_one(self._compose.encode_one(text), (kept_tags, bool(stem), False))
