"""What the words of a query may have been meant to be. Okt shreds a misspelt word, so this looks at words as typed."""

import functools
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from textsim.analysis.analyzer import Analyzer
from textsim.analysis.bigrams import bigrams_of
from textsim.analysis.hangul import is_syllable
from textsim.analysis.okt.lexicon import load_notes, word_flags
from textsim.analysis.okt.tags import ANY_WORD_TAG, JOSA, NAME
from textsim.analysis.pipeline import Analysis
from textsim.engine.read.reader import Reader
from textsim.fuzzy.jamo import other_layout_readings
from textsim.search.ranker import LexicalRanker, Run, find_with_all
from textsim.search.results import Expansion

MOST_WORDS = 64  # a longer query was pasted, not typed
_LONGEST_WORD = 24
_LONGEST_SUSPECT = 8  # syllables: a longer run is several words, which its sound bigrams find anyway
_LONGEST_PARTICLE = 3
_FUZZY_NEIGHBOURS = 3
_PAIR_WITNESSES = 32
_RARE_SHARE, _RARE_COUNT, _MUCH_MORE_FREQUENT = 10_000, 3, 10

# Laughter and tears at the end of a word are no part of it.
_WORD = re.compile(r"[가-힣]++(?=[ㅋㅎㅠㅜㅡㄷ]++(?![ㄱ-ㅣ]))|[가-힣ㄱ-ㅣ]+|[^\W\d_가-힣ㄱ-ㅣ]+")
_SYLLABLES = re.compile("[가-힣]+")


class _Word(NamedTuple):
    typed: str
    terms: list[int]
    is_shredded: bool


class Corrector:
    """For one weighed query. It keeps nothing of the index, since hits keep it for `did_you_mean`.

    Real words, and the words of the `required` texts, are never corrected. They only get a suggestion.
    """

    def __init__(
        self, query: str, analyzer: Analyzer, analysis: Analysis, ranker: LexicalRanker, required: Sequence[str]
    ) -> None:
        self._query, self._analyzer, self._analysis, self._weighed = query, analyzer, analysis, ranker.queries
        self._analyzed = ranker.analyzed
        self._required = {word for text in required for word in _WORD.findall(f"{text} {analyzer.folding(text)}")}

    def _words(self, suspect_terms: set[int] | None = None) -> list[_Word]:
        """The typed words that give terms, or one of these, and are long enough to have a meaningful neighbour."""
        vocabulary, numbers, _ = self._analysis.terms
        # Offsets count in the folded query. Where the typed one fits them, it says which keys were shifted.
        text = self._query if self._analysis.size() == len(self._query) else self._analyzer.folding(self._query)
        starts, terms = self._analysis.spans()[0].tolist(), numbers.tolist()
        if self._analyzer.ngram_range != (1, 1):
            order = sorted(range(len(starts)), key=starts.__getitem__)
            starts, terms = [starts[token] for token in order], [terms[token] for token in order]
        words, count = [], 0
        for match in _WORD.finditer(text):
            typed, (first, last) = match[0], match.span()
            own = terms[bisect_left(starts, first) : bisect_left(starts, last)]
            if own and 2 + typed.isascii() <= len(typed) <= _LONGEST_WORD:
                if (count := count + 1) > MOST_WORDS:
                    return []
                if suspect_terms is None or not suspect_terms.isdisjoint(own):
                    words.append(_Word(typed, own, len(own) > 1 and min([len(vocabulary[term]) for term in own]) == 1))
        return words

    def expansions(self, reader: Reader, runs: Sequence[Run], always: bool) -> list[Expansion]:
        """A correction for each misspelt word that occurs nowhere and, if `always`, neighbours for every word."""
        vocabulary, weighed = self._analysis.terms.vocabulary, self._weighed
        known = set(compress(weighed.members.tolist(), weighed.frequencies.tolist()))
        if len(self._analyzed.terms.vocabulary) > len(vocabulary):  # a word is also found by its stem, and the like
            forms = zip(self._analyzed.terms.numbers.tolist(), self._analyzed.sources.tolist(), strict=True)
            known.update([source for term, source in forms if term in known])
        suspect_terms = {term for term, spelt in enumerate(vocabulary) if len(spelt) == 1 or term not in known}
        if not (always or suspect_terms):
            return []
        words = [word for word in self._words(None if always else suspect_terms) if word.typed not in self._required]
        suspects = [word.typed for word in words if word.is_shredded or not known.issuperset(word.terms)]
        if not always:
            short = [typed for typed in suspects if len(typed) <= _LONGEST_SUSPECT or not is_syllable(typed[0])]
            short = list(dict.fromkeys(short))
            corrections = reader.corrections(short, lambda new: self._correct(reader, runs, new))
            return [Expansion(typed, near, "spelling") for typed, near in zip(short, corrections, strict=True) if near]
        found = []
        for typed in dict.fromkeys(word.typed for word in words):
            is_misspelt = typed in suspects and not (self._occurs(reader, runs, typed) or self._is_real(typed))
            for place, (_, term, _) in enumerate(_neighbours(reader, typed, _FUZZY_NEIGHBOURS, None)):
                found.append(Expansion(typed, term, "spelling" if is_misspelt and place == 0 else "fuzzy"))
        return found

    def _correct(self, reader: Reader, runs: Sequence[Run], suspects: list[str]) -> Iterable[str | None]:
        """For each word, the nearest one if it occurs nowhere itself and is no real word."""
        found: dict[str, str | None] = dict.fromkeys(suspects)
        absent = [typed for typed in suspects if not self._occurs(reader, runs, typed)]
        for typed in _promising(reader, absent) if absent else ():
            if not self._is_real(typed):
                found[typed] = next((term for _, term, _ in _neighbours(reader, typed, 1, 1)), None)
        return found.values()

    def did_you_mean(self, reader: Reader, typed_query: str, expansions: Iterable[Expansion]) -> str | None:
        """The query with neighbours for its rare words, and for the absent ones that may not be corrected."""
        better, rare = {}, max(_RARE_COUNT, reader.snapshot.live_count // _RARE_SHARE)
        entries = zip(self._weighed.members.tolist(), self._weighed.frequencies.tolist(), strict=True)
        documents = {member: frequency for member, frequency in entries if frequency}
        with_synonyms = tuple(each.typed for each in expansions if each.reason == "synonym")
        for word in self._words():
            if word.typed.startswith(with_synonyms) and word.typed not in self._required:
                continue  # whoever listed the synonym meant this word
            if word.is_shredded or min(documents.get(term, 0) for term in word.terms) <= rare:
                count = max(map(reader.spellings().frequency, _forms(word.typed)))
                is_doubtful = count <= rare if count else self._is_spared(reader, word, documents)
                near = _neighbours(reader, word.typed, _FUZZY_NEIGHBOURS, 1) if is_doubtful else []
                for form, term, _ in [each for each in near if each[2] >= count * _MUCH_MORE_FREQUENT][:1]:
                    better[word.typed] = term + word.typed[len(form) :]
        return _WORD.sub(lambda word: better.get(word[0], word[0]), typed_query) if better else None

    def _is_spared(self, reader: Reader, word: _Word, documents: Mapping[int, int]) -> bool:
        """Whether a word occurs nowhere, and yet was not corrected since it is required or real."""
        is_suspect = word.is_shredded or not all(term in documents for term in word.terms)
        if not (is_suspect and (word.typed in self._required or self._is_real(word.typed))):
            return False
        return not self._occurs(reader, None, word.typed)

    def _is_real(self, typed: str) -> bool:
        return any(form in self._analyzer.user_words for form in _forms(typed)) or _is_okt_word(typed)

    def _occurs(self, reader: Reader, runs: Sequence[Run] | None, typed: str) -> bool:
        """As a word, inside a compound, or spaced otherwise. `runs` are the query's postings, if they are at hand."""
        forms = _forms(typed)
        if not (reader.analyzer.bigrams and _SYLLABLES.fullmatch(typed)):
            return any(reader.spellings().frequency(form) > 0 for form in forms)
        # Each form begins the next longer one, so if any occurs, the shortest does.
        pairs, is_pair = list(bigrams_of(forms[-1])), len(forms[-1]) == 2
        if runs is None or not reader.uses_bigrams(self._weighed.measure):
            runs = reader.runs_with((), pairs)
        found = find_with_all(runs, (), pairs, 0, _PAIR_WITNESSES if is_pair else 1)
        if len(found) and not is_pair:
            return True
        # Two syllables may meet across a space by mere chance, which only the text can tell.
        for number in found.tolist():
            text = reader.entries([number])[0][1]
            if forms[-1] in text or forms[-1] in unicodedata.normalize("NFC", text):
                return True
        unseen_places = len(found) == _PAIR_WITNESSES or reader.state.fields
        return bool(unseen_places) and any(reader.spellings().frequency(form) > 0 for form in forms)


def _forms(typed: str) -> list[str]:
    """The word, and the two or more letters left of it without each ending that could be a particle."""
    sizes = range(1, min(_LONGEST_PARTICLE, len(typed) - 2) + 1)
    return [typed, *(typed[:-size] for size in sizes if _is_particle(typed[-size:]))]


@functools.lru_cache(maxsize=1 << 14)
def _is_particle(ending: str) -> bool:
    return bool(word_flags(ending) >> JOSA & 1)


@functools.cache
def _unstemmed() -> Analyzer:
    return Analyzer(stem=False)


def _is_okt_word(typed: str) -> bool:
    """Whether Okt reads it as one word of its lexicon, with what may follow that: 아빠, 맛집들을, 산책했다, 예뻐요.

    Nearly any slip can be cut into nouns, so a compound counts only if the lexicon has it whole.
    """
    if not _SYLLABLES.fullmatch(typed):
        return False
    typos = load_notes().typos
    if any(typed[:end] in typos for end in range(2, len(typed) + 1)):
        return False
    analysis = _unstemmed().analyze([typed])
    morphs, tags = analysis.terms.lists()[0], analysis.tags()  # without particles
    if not morphs:
        return True
    if "Noun" in tags[1:] or (len(morphs) > 1 and len(morphs[0]) == 1):
        return False
    # Okt calls whatever it does not know a noun.
    return tags[0] != "Noun" or bool(word_flags(morphs[0]) & (ANY_WORD_TAG | NAME))


def _promising(reader: Reader, words: list[str]) -> list[str]:
    """Most words that occur nowhere have no neighbour either, and one batch shows that for all whole syllables."""
    spellings = {
        word: [each for form in _forms(word) for each in (form, *other_layout_readings(form, form))]
        for word in words
        if _SYLLABLES.fullmatch(word)
    }
    asked = [each for forms in spellings.values() for each in forms]
    near = reader.spellings().with_neighbours(asked) if asked else set()
    return [word for word in words if word not in spellings or not near.isdisjoint(spellings[word])]


def _neighbours(reader: Reader, typed: str, limit: int, distance: int | None) -> list[tuple[str, str, int]]:
    """The nearest other words, each after the form of the typed word that it is near and before its frequency."""
    spellings, forms = reader.spellings(), _forms(typed)
    matches = [(form, match) for form in forms for match in spellings.suggest(form, limit + 1, distance)]
    matches.sort(key=lambda each: each[1].distance)
    own = {form.casefold() for form in forms}
    found = {
        match.term: (form, match.term, match.frequency)
        for form, match in reversed(matches)
        if match.term.casefold() not in own
    }
    return [found[term] for term in dict.fromkeys(match.term for _, match in matches) if term in found][:limit]
