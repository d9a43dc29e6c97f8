"""`Okt`, with the methods of `konlpy.tag.Okt`."""

import functools
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self, overload

from textsim.analysis.folding import folding
from textsim.analysis.okt.chunker import OKT_CHUNKS
from textsim.analysis.okt.normalizer import normalize
from textsim.analysis.okt.parser import TAG, Parser, spell_tokens
from textsim.analysis.okt.phrases import Morph, find_phrases
from textsim.analysis.okt.tags import NOUN, TAGS
from textsim.runtime.compiler import Array
from textsim.validation import PathName, check_text, check_words

_EVERY_TAG = -1
_JVM_LIBRARY = re.compile(r"(jvm|jli)\.(so|dll|dylib)$", re.IGNORECASE)


class Okt:
    """Splits Korean text into the morphs of Open Korean Text, as `konlpy.tag.Okt` does, with no running JVM.

    Args:
        user_words: Words that come out whole, each as a Noun. konlpy's `jvmpath` may stand in their place.
        max_heap_size: Ignored. konlpy's scripts pass it.
        jvmpath: Ignored, likewise.

    Raises:
        InputError: If `user_words` is one string or a file's path, or a word holds a space.
        TextsimError: If, on first use, the lexicon cannot be read from the installed konlpy.

    Example:
        >>> Okt(user_words=["코로나19"]).morphs("코로나19로")
        ['코로나19', '로']
    """

    def __init__(
        self,
        user_words: Iterable[str] | PathName | None = (),
        max_heap_size: int | None = None,
        *,
        jvmpath: PathName | None = None,
    ) -> None:
        if isinstance(user_words, os.PathLike):
            user_words = os.fspath(user_words)
        if user_words is None or (isinstance(user_words, str) and _JVM_LIBRARY.search(user_words)):
            user_words = ()
        self.user_words = check_words(user_words, "user_words")
        self._compose = folding(case_and_width=False)
        self._parser = Parser(OKT_CHUNKS, map(self._compose, self.user_words))

    def __reduce__(self) -> tuple[type[Self], tuple[tuple[str, ...]]]:
        return type(self), (self.user_words,)

    def morphs(self, phrase: str, norm: bool = False, stem: bool = False) -> list[str]:
        """Split a text into its morphs.

        Args:
            phrase: The text.
            norm: Whether to `normalize` it first.
            stem: Whether to give verbs and adjectives in dictionary form.

        Returns:
            The morphs, in order.

        Raises:
            InputError: If `phrase` is not a string.

        Example:
            >>> Okt().morphs("나는 자연어 처리를 배운다")
            ['나', '는', '자연어', '처리', '를', '배운다']
        """
        return spell_tokens(*self._parse(phrase, norm, stem, _EVERY_TAG))

    @overload
    def pos(
        self, phrase: str, norm: bool = False, stem: bool = False, join: Literal[False] = False
    ) -> list[tuple[str, str]]: ...
    @overload
    def pos(self, phrase: str, norm: bool = False, stem: bool = False, *, join: Literal[True]) -> list[str]: ...
    @overload
    def pos(
        self, phrase: str, norm: bool = False, stem: bool = False, join: bool = False
    ) -> list[tuple[str, str]] | list[str]: ...
    def pos(
        self, phrase: str, norm: bool = False, stem: bool = False, join: bool = False
    ) -> list[tuple[str, str]] | list[str]:
        """Split a text into its morphs, and tag each with its part of speech.

        Args:
            phrase: The text.
            norm: Whether to `normalize` it first.
            stem: Whether to give verbs and adjectives in dictionary form.
            join: Whether to give strings such as "사과/Noun" in place of pairs.

        Returns:
            A (morph, tag) pair, or a joined string, for each morph.

        Raises:
            InputError: If `phrase` is not a string.

        Example:
            >>> Okt().pos("되나욬ㅋㅋ", norm=True, stem=True)
            [('되다', 'Verb'), ('ㅋㅋ', 'KoreanParticle')]
        """
        vocabulary, tokens = self._parse(phrase, norm, stem, _EVERY_TAG)
        tagged = list(zip(spell_tokens(vocabulary, tokens), [TAGS[tag] for tag in tokens[TAG].tolist()], strict=True))
        return ["/".join(pair) for pair in tagged] if join else tagged

    def nouns(self, phrase: str) -> list[str]:
        """Find the nouns of a text.

        Args:
            phrase: The text.

        Returns:
            The morphs that are tagged Noun, in order.

        Raises:
            InputError: If `phrase` is not a string.

        Example:
            >>> Okt().nouns("나는 자연어 처리를 배운다")
            ['나', '자연어', '처리']
        """
        return spell_tokens(*self._parse(phrase, False, False, 1 << NOUN))

    def phrases(self, phrase: str) -> list[str]:
        """Find the noun phrases of a text.

        Args:
            phrase: The text.

        Returns:
            Each run of nouns and their modifiers, up to each of its nouns, and then the single nouns. None repeats.

        Raises:
            InputError: If `phrase` is not a string.

        Example:
            >>> Okt().phrases("날카로운 분석과 신뢰감으로")
            ['날카로운 분석', '날카로운 분석과 신뢰감', '분석', '신뢰']
        """
        text = self._compose(check_text(phrase, "The text"))
        tokens = self._parse(text, False, False, _EVERY_TAG)[1]
        return find_phrases(text, list(map(Morph, *tokens[TAG:].tolist())))

    @functools.cached_property
    def tagset(self) -> dict[str, str]:
        """konlpy's Korean name for each tag that it lists, such as "명사" for "Noun"."""
        from importlib.metadata import distribution  # slow to import, and konlpy itself is slower

        file = distribution("konlpy").locate_file("konlpy/data/tagset/twitter.json")
        return dict(json.loads(Path(str(file)).read_bytes()))

    def normalize(self, phrase: str) -> str:
        """Tidy drawn-out laughter, repeats and common misspellings.

        Args:
            phrase: The text.

        Returns:
            The tidied text.

        Raises:
            InputError: If `phrase` is not a string.

        Example:
            >>> Okt().normalize("되나욬ㅋㅋㅋㅋㅋ")
            '되나요ㅋㅋㅋ'
        """
        text = self._compose(check_text(phrase, "The text"))
        return normalize(text, lambda run: self.pos(run)[0][1] in ("Verb", "Adjective"))

    def _parse(self, phrase: str, norm: bool, stem: bool, kept_tags: int) -> tuple[list[str], Array]:
        text = self.normalize(phrase) if norm else check_text(phrase, "The text")
        return self._parser.parse_one(self._compose.encode_one(text), (kept_tags, bool(stem), False))
