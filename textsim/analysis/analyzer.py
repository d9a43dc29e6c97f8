"""`Analyzer`: from texts to the terms that everything else counts."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, NamedTuple, TypeVar, get_args

from textsim.analysis.batches import text_batches
from textsim.analysis.folding import Folding, folding
from textsim.analysis.okt import tags as okt
from textsim.analysis.okt.chunker import OKT_CHUNKS, PLAIN_CHUNKS, WORD_CHUNKS
from textsim.analysis.okt.lexicon import load_notes
from textsim.analysis.okt.morphs import MorphRules
from textsim.analysis.okt.parser import Parser, spell_tokens
from textsim.analysis.pipeline import Analysis, Pipeline, TextOrTokens
from textsim.analysis.stop_words import KOREAN_STOP_WORDS
from textsim.analysis.tokenizers import CharacterTokens, Tokens, call_tokenizer, parse_tokens
from textsim.choices import TagSet, TokenizerName
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads, thread_count
from textsim.validation import check_count, check_text, check_words

Result = TypeVar("Result")

ANALYZER_VERSION = 1  # count up whenever equal settings and lexicon would give other terms

_FUNCTION_TAGS = 1 << okt.JOSA | 1 << okt.EOMI | 1 << okt.PRE_EOMI | 1 << okt.PUNCTUATION
_LONGEST_NGRAM = 32


class Token(NamedTuple):
    """A term, with its place in the text.

    Attributes:
        term: The term, as the analyzer spells it.
        start: Where it starts. `text[start:end]` is its original spelling.
        end: Where it ends.
        tag: Okt's part of speech, such as "Noun". None with other tokenizers, and with n-grams.
    """

    term: str
    start: int
    end: int
    tag: str | None


@dataclass(frozen=True)
class Analyzer:
    """Turns a text into the terms that are counted and searched. Call it with a text.

    An analyzer never changes. It pickles, and threads may share it.

    Args:
        tokenizer: "okt" (Korean morphs), "whitespace", "char", or a function from a text to its tokens.
        fold: Whether to fold letter case and character width. By default, only "okt" and "char" do.
        tags: Which of Okt's morphs to keep. "content" drops particles, endings and punctuation. "all", or a list such
            as ["Noun"], selects among the morphs that `Okt` gives.
        stem: Whether "okt" gives verbs and adjectives in dictionary form.
        stop_words: Terms to drop, after folding and stemming. "korean" stands for a built-in list.
        min_length: Drop the terms with fewer characters, as if they were stop words.
        user_words: Words that "okt" keeps whole.
        ngram_range: The shortest and the longest run of tokens that makes a term, from 1 to 32.
        bigrams: Whether an index also stores syllable pairs and variants, for BM25. By default, it does with "okt"
            and "content".

    Raises:
        InputError: If an option is invalid, or `tags` or `user_words` is given with a tokenizer other than "okt".

    Example:
        >>> Analyzer()("ＩＰＨＯＮＥ15를 샀어요!")
        ['iphone', '15', '사다']
        >>> Analyzer("char", ngram_range=(2, 2))("전기 차")
        ['전기', '기차']
    """

    tokenizer: TokenizerName | Callable[[str], Sequence[str]] = "okt"
    _: KW_ONLY
    fold: bool | None = None
    tags: TagSet | Iterable[str] = "content"
    stem: bool = True
    stop_words: Iterable[str] = ()
    min_length: int = 1
    user_words: Iterable[str] = ()
    ngram_range: tuple[int, int] = (1, 1)
    bigrams: bool | None = None

    def __post_init__(self) -> None:
        if not callable(self.tokenizer) and self.tokenizer not in get_args(TokenizerName):
            raise InputError(f"Unknown tokenizer {self.tokenizer!r}. Use 'okt', 'whitespace', 'char' or a function.")
        tags = self.tags if self.tags in get_args(TagSet) else check_words(self.tags, "tags")
        unknown = set() if isinstance(tags, str) else set(tags) - set(okt.TAGS)
        if unknown:
            raise InputError(f"Unknown tag {min(unknown)!r}. Okt's tags are {', '.join(okt.TAGS)}.")
        match self.ngram_range:
            case (int(shortest), int(longest)) if 1 <= shortest <= longest <= _LONGEST_NGRAM:
                ngram_range = (shortest, longest)
            case _:
                raise InputError(f"ngram_range must be a rising pair from 1 to {_LONGEST_NGRAM}, such as (1, 2).")
        is_okt = self.tokenizer == "okt"
        is_built_in = isinstance(self.stop_words, str) and self.stop_words == "korean"
        resolved = {
            "fold": self.tokenizer in ("okt", "char") if self.fold is None else bool(self.fold),
            "tags": tags,
            "stem": bool(self.stem) and is_okt,
            "stop_words": check_words(KOREAN_STOP_WORDS if is_built_in else self.stop_words, "stop_words"),
            "min_length": check_count(self.min_length, "min_length", 1),
            "user_words": check_words(self.user_words, "user_words"),
            "ngram_range": ngram_range,
            "bigrams": is_okt and tags == "content" if self.bigrams is None else bool(self.bigrams),
        }
        if not is_okt and (tags != "content" or resolved["user_words"]):
            raise InputError("tags and user_words work only with tokenizer='okt'.")
        if self.tokenizer == "char" and self.min_length > 1:
            raise InputError("min_length would drop every token of tokenizer='char'. Use ngram_range instead.")
        self.__dict__.update(resolved)

    def __getstate__(self) -> dict[str, object]:
        """Pickle only the settings. The lexicon is loaded again where it is needed."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __call__(self, text: TextOrTokens) -> list[str]:
        """Turn one text into its terms.

        Args:
            text: A text, or a list of ready-made tokens. Only `stop_words`, `min_length` and `ngram_range` apply to
                tokens.

        Returns:
            The terms in the order of the text, with shorter n-grams before longer ones.

        Raises:
            InputError: If `text` is neither a string nor a list of strings, or has over 100 million characters.
        """
        if not isinstance(text, list | tuple):
            text = check_text(text, "The text")
            if self._parse_directly:
                return self._parse_directly(text)
        return self.analyze([text]).terms.lists()[0]

    def many(self, texts: Iterable[TextOrTokens]) -> list[list[str]]:
        """Turn many texts into their terms, much faster than with a call for each.

        Args:
            texts: All texts, or all lists of ready-made tokens.

        Returns:
            A list of terms for each text.

        Raises:
            InputError: If `texts` is one string or a table, or an entry is not a text. The message names its row.

        Example:
            >>> Analyzer().many(["#맛집 추천", "1,000원"])
            [['맛집', '추천'], ['1000', '원']]
        """
        return [terms for batch in self.map(lambda analysis: analysis.terms, texts) for terms in batch.lists()]

    def tokens(self, text: str) -> list[Token]:
        """Turn a text into its terms, each with its offsets and its tag.

        Args:
            text: The text.

        Returns:
            A `Token` for each term. Its offsets count in `text` as given, before folding.

        Raises:
            InputError: If `text` is not a string.

        Example:
            >>> Analyzer().tokens("사과를 샀어요")[-1]
            Token(term='사다', start=4, end=7, tag='Verb')
        """
        analysis = self.analyze([check_text(text, "The text")])
        starts, ends = self.folding.original_spans(text, *analysis.spans())
        tags = analysis.tags() if self.tokenizer == "okt" and self.ngram_range == (1, 1) else itertools.repeat(None)
        return list(map(Token, analysis.terms.lists()[0], starts.tolist(), ends.tolist(), tags))

    def analyze(self, texts: Sequence[TextOrTokens]) -> Analysis:
        """Analyse one batch into arrays, without checking it. Most programs want `many`.

        Args:
            texts: All texts, or all lists of ready-made tokens.

        Returns:
            The batch's terms as numbers, and their offsets on request.
        """
        return Analysis(self._pipeline, texts)

    def map(self, use: Callable[[Analysis], Result], texts: Iterable[TextOrTokens]) -> list[Result]:
        """Check texts, analyse them in batches on all cores, and call a function on each batch.

        Args:
            use: Takes a batch's `Analysis`. It may run in several threads at once.
            texts: All texts, or all lists of ready-made tokens.

        Returns:
            What `use` returned for each batch, in order.

        Raises:
            InputError: If `texts` is one string or a table, or an entry is not a text.
        """
        return map_threads(lambda batch: use(self.analyze(batch)), text_batches(texts), self.threads())

    def threads(self) -> int:
        """Say how many threads may run this analyzer at once.

        Returns:
            1 if the tokenizer is a function, which may not be thread-safe. Otherwise, textsim's number of threads.
        """
        return 1 if callable(self.tokenizer) else thread_count()

    def settings(self) -> dict[str, Any]:
        """Give the settings in the form that an index stores.

        Returns:
            Each option as a JSON value, with its default filled in. A tokenizer function is given by its name.
            `min_length` is left out if it is 1.
        """
        settings = {
            name: list(value) if isinstance(value, tuple) else value for name, value in self.__getstate__().items()
        }
        if self.min_length == 1:  # stored settings without it must compare equal
            del settings["min_length"]
        if callable(self.tokenizer):
            settings["tokenizer"] = {"function": getattr(self.tokenizer, "__qualname__", type(self.tokenizer).__name__)}
        return settings

    def version(self) -> str:
        """Identify the code and the lexicon that make the terms.

        Returns:
            A string that changes when the same settings would give other terms.
        """
        return f"{ANALYZER_VERSION}-{load_notes().fingerprint}"

    @property
    def gives_content_morphs(self) -> bool:
        """Whether each term is one of Okt's morphs, with particles and endings left out."""
        return (self.tokenizer, self.tags, self.ngram_range) == ("okt", "content", (1, 1))

    @property
    def gives_variants(self) -> bool:
        """Whether an index also stores other ways to find each word, such as its stem, for BM25."""
        return bool(self.bigrams) and self.gives_content_morphs

    @property
    def drops_words(self) -> bool:
        """Whether some words are dropped as stop words, or for being short."""
        return bool(self.stop_words) or self.min_length > 1

    @property
    def folding(self) -> Folding:
        """The normalisation that texts get before they are tokenized."""
        return folding(case_and_width=self.fold)

    @functools.cached_property
    def _pipeline(self) -> Pipeline:
        stop_words = frozenset([*self.stop_words, *map(self.folding, self.stop_words)])
        joiner = "" if self.tokenizer == "char" else " "
        return Pipeline(self.folding, self._tokenizer(), stop_words, self.min_length, self.ngram_range, joiner)

    @functools.cached_property
    def _parse_directly(self) -> Callable[[str], list[str]] | None:
        """A quicker path for one text, which skips the batch pipeline. None if later steps need that pipeline."""
        if self.tokenizer not in ("okt", "whitespace") or self.drops_words or self.ngram_range != (1, 1):
            return None
        (parser, rules), encode = self._parser_and_rules, self.folding.encode_one
        plain_rules = rules[:]
        return lambda text: spell_tokens(*parser.parse_one(encode(text), plain_rules))

    def _tokenizer(self) -> Callable[[Array, Array], Tokens]:
        if callable(self.tokenizer):
            return functools.partial(call_tokenizer, self.tokenizer)
        if self.tokenizer == "char":
            return CharacterTokens
        return functools.partial(parse_tokens, *self._parser_and_rules)

    @functools.cached_property
    def _parser_and_rules(self) -> tuple[Parser, MorphRules]:
        if self.tokenizer == "whitespace":
            style, kept_tags = PLAIN_CHUNKS, -1
        elif self.tags == "content":
            style, kept_tags = WORD_CHUNKS, ~_FUNCTION_TAGS
        else:
            style, kept_tags = OKT_CHUNKS, -1 if self.tags == "all" else sum(1 << okt.TAGS.index(t) for t in self.tags)
        rules = MorphRules(kept_tags, self.stem, plain_numbers=style == WORD_CHUNKS)
        return Parser(style, map(self.folding, self.user_words)), rules
