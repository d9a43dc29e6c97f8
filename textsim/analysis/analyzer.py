"""`Analyzer`: from texts to the terms that everything else counts."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, NamedTuple, TypeVar

from textsim.analysis.batches import text_batches
from textsim.analysis.folding import Folding, folding
from textsim.analysis.okt import tags as okt
from textsim.analysis.okt.chunker import OKT_CHUNKS, PLAIN_CHUNKS, WORD_CHUNKS
from textsim.analysis.okt.lexicon import load_notes
from textsim.analysis.okt.morphs import MorphRules
from textsim.analysis.okt.parser import Parser, spell_tokens
from textsim.analysis.pipeline import Analysis, Pipeline
from textsim.analysis.tokenizers import CharacterTokens, Tokens, call_tokenizer, parse_tokens
from textsim.errors import InputError
from textsim.runtime.compiler import Array
from textsim.runtime.threads import map_threads, thread_count
from textsim.validation import check_text, check_words

Result = TypeVar("Result")

ANALYZER_VERSION = 1  # count up whenever equal settings and lexicon would give other terms

_FUNCTION_TAGS = 1 << okt.JOSA | 1 << okt.EOMI | 1 << okt.PRE_EOMI | 1 << okt.PUNCTUATION
_LONGEST_NGRAM = 32


class Token(NamedTuple):
    """A term, and where it stands: `text[start:end]` is its original spelling."""

    term: str
    start: int
    end: int
    tag: str | None


@dataclass(frozen=True)
class Analyzer:
    """Turns a text into terms. A list of strings in place of a text is taken as ready-made tokens.

    tokenizer: "okt", "whitespace", "char", or a function from a text to its tokens.
    fold: fold case and width. By default "okt" and "char" do.
    tags: "content" drops particles, endings and punctuation. "all", or a list of tags, gives Okt's own morphs.
    stem: give verbs and adjectives in dictionary form.
    stop_words: terms to drop. user_words: words to keep whole.
    ngram_range: the shortest and longest run of tokens that makes a term.
    bigrams: have an index store syllable pairs too, for BM25. By default it does with "okt" and "content".
    """

    tokenizer: str | Callable[[str], Sequence[str]] = "okt"
    _: KW_ONLY
    fold: bool | None = None
    tags: str | Iterable[str] = "content"
    stem: bool = True
    stop_words: Iterable[str] = ()
    user_words: Iterable[str] = ()
    ngram_range: tuple[int, int] = (1, 1)
    bigrams: bool | None = None

    def __post_init__(self) -> None:
        if not callable(self.tokenizer) and self.tokenizer not in ("okt", "whitespace", "char"):
            raise InputError(f"Unknown tokenizer {self.tokenizer!r}. Use 'okt', 'whitespace', 'char' or a function.")
        tags = self.tags if self.tags in ("content", "all") else check_words(self.tags, "tags")
        if not isinstance(tags, str) and (unknown := set(tags) - set(okt.TAGS)):
            raise InputError(f"Unknown tag {min(unknown)!r}. Okt's tags are {', '.join(okt.TAGS)}.")
        match self.ngram_range:
            case (int(shortest), int(longest)) if 1 <= shortest <= longest <= _LONGEST_NGRAM:
                ngram_range = (shortest, longest)
            case _:
                raise InputError(f"ngram_range must be a rising pair from 1 to {_LONGEST_NGRAM}, such as (1, 2).")
        is_okt = self.tokenizer == "okt"
        settled = {
            "fold": self.tokenizer in ("okt", "char") if self.fold is None else bool(self.fold),
            "tags": tags,
            "stem": bool(self.stem) and is_okt,
            "stop_words": check_words(self.stop_words, "stop_words"),
            "user_words": check_words(self.user_words, "user_words"),
            "ngram_range": ngram_range,
            "bigrams": is_okt and tags == "content" if self.bigrams is None else bool(self.bigrams),
        }
        if not is_okt and (tags != "content" or settled["user_words"]):
            raise InputError("tags and user_words work only with tokenizer='okt'.")
        self.__dict__.update(settled)

    def __getstate__(self) -> dict[str, Any]:
        """The settings alone: the lexicon is loaded again where it is needed."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __call__(self, text: str | Sequence[str]) -> list[str]:
        if not isinstance(text, list | tuple):
            text = check_text(text, "The text")
            if self._only_parse:
                return self._only_parse(text)
        return self.analyze([text]).terms.lists()[0]

    def many(self, texts: Iterable[str | Sequence[str]]) -> list[list[str]]:
        """The terms of each text. Much faster than a call for each."""
        return [terms for batch in self.map(lambda analysis: analysis.terms, texts) for terms in batch.lists()]

    def tokens(self, text: str) -> list[Token]:
        """The terms of a text, with their tags and their offsets into it."""
        analysis = self.analyze([check_text(text, "The text")])
        starts, ends = self.folding.original_spans(text, *analysis.spans())
        tags = analysis.tags() if self.tokenizer == "okt" and self.ngram_range == (1, 1) else itertools.repeat(None)
        return list(map(Token, analysis.terms.lists()[0], starts.tolist(), ends.tolist(), tags))

    def analyze(self, texts: Sequence[Any]) -> Analysis:
        """Analyse one checked batch, all texts or all token lists, into arrays."""
        return Analysis(self._pipeline, texts)

    def map(self, use: Callable[[Analysis], Result], texts: Iterable[Any]) -> list[Result]:
        """Check and analyse any number of texts, batch by batch, and hand each batch to `use`."""
        return map_threads(lambda batch: use(self.analyze(batch)), text_batches(texts), self.threads())

    def threads(self) -> int:
        """A user's function may not be safe in threads, so it is called only from the caller's own."""
        return 1 if callable(self.tokenizer) else thread_count()

    def settings(self) -> dict[str, Any]:
        """The settings as JSON values. A function is given by its name."""
        settings = {
            name: list(value) if isinstance(value, tuple) else value for name, value in self.__getstate__().items()
        }
        if callable(self.tokenizer):
            settings["tokenizer"] = {"function": getattr(self.tokenizer, "__qualname__", type(self.tokenizer).__name__)}
        return settings

    def version(self) -> str:
        """Changes when the code or the lexicon would give other terms for the same settings."""
        return f"{ANALYZER_VERSION}-{load_notes().fingerprint}"

    @property
    def folding(self) -> Folding:
        return folding(case_and_width=self.fold)

    @functools.cached_property
    def _pipeline(self) -> Pipeline:
        stop_words = frozenset([*self.stop_words, *map(self.folding, self.stop_words)])
        joiner = "" if self.tokenizer == "char" else " "
        return Pipeline(self.folding, self._tokenizer(), stop_words, self.ngram_range, joiner)

    @functools.cached_property
    def _only_parse(self) -> Callable[[str], list[str]] | None:
        """Where parsing is the last step, one text needs no batch."""
        if self.tokenizer not in ("okt", "whitespace") or self.stop_words or self.ngram_range != (1, 1):
            return None
        (parser, rules), encode = self._parsing, self.folding.encode_one
        plain_rules = rules[:]
        return lambda text: spell_tokens(*parser.parse_one(encode(text), plain_rules))

    def _tokenizer(self) -> Callable[[Array, Array], Tokens]:
        if callable(self.tokenizer):
            return functools.partial(call_tokenizer, self.tokenizer)
        if self.tokenizer == "char":
            return CharacterTokens
        return functools.partial(parse_tokens, *self._parsing)

    @functools.cached_property
    def _parsing(self) -> tuple[Parser, MorphRules]:
        if self.tokenizer == "whitespace":
            style, kept_tags = PLAIN_CHUNKS, -1
        elif self.tags == "content":
            style, kept_tags = WORD_CHUNKS, ~_FUNCTION_TAGS
        else:
            style, kept_tags = OKT_CHUNKS, -1 if self.tags == "all" else sum(1 << okt.TAGS.index(t) for t in self.tags)
        rules = MorphRules(kept_tags, self.stem, plain_numbers=style == WORD_CHUNKS)
        return Parser(style, map(self.folding, self.user_words)), rules
