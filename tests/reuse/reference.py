"""Reuse by brute force, over texts whose canonical form is the text without its blanks."""

import random


def form(text):
    return "".join(text.split())


def pasted_texts(seed, alphabet="가나라", count=14):
    """Random letters, and pieces of the texts before. A small alphabet makes many matches by chance too."""
    chance, texts = random.Random(seed), []
    for _ in range(count):
        pieces = []
        for _ in range(chance.randint(0, 5)):
            source = chance.choice(texts) if texts and chance.random() < 0.6 else ""
            start = chance.randint(0, len(source))
            fresh = "".join(chance.choices(alphabet + " \n", k=chance.randint(1, 12))) * chance.choice([1, 1, 1, 9])
            pieces.append(source[start : start + chance.randint(1, 90)] or fresh)
        texts.append("".join(pieces))
    return texts


def first_occurrence(passage, sources):
    return next(((number, each.find(passage)) for number, each in enumerate(sources) if passage in each), None)


def plain_spans(letters, sources, length):
    """(start, end, source, source start) in letters, for one form."""
    spans = []
    for start in range(len(letters) - length + 1):
        found = first_occurrence(letters[start : start + length], sources)
        if found and not (spans and start + length <= spans[-1][1]):
            source, first, end = sources[found[0]], found[1], start + length
            while end < len(letters) and source.startswith(letters[start : end + 1], first):
                end += 1
            spans.append((start, end, *found))
    kept = []
    for start, end, number, first in reversed(spans):
        if not kept or start < kept[0][0]:
            while start and first and letters[start - 1] == sources[number][first - 1]:
                start, first = start - 1, first - 1
            kept.insert(0, (start, end, number, first))
    return kept


def offsets(text, start, end):
    places = [place for place, character in enumerate(text) if not character.isspace()]
    return places[start], places[end - 1] + 1


def plain_reuse(texts, against, length):
    """The first six fields of each Reuse, with no gaps bridged."""
    found = []
    for row, text in enumerate(texts):
        sources = texts[:row] if against is None else against
        for start, end, source, first in plain_spans(form(text), list(map(form, sources)), length):
            theirs = offsets(sources[source], first, first + end - start)
            found.append((str(row), *offsets(text, start, end), str(source), *theirs))
    return found
