"""Sets of documents: as bits, which is how ranking takes them, and from the postings of several terms."""

import numpy as np

from textsim.runtime.bits import LANES, at_least, count_bits, lowest_bit
from textsim.runtime.buffers import first_not_below
from textsim.runtime.compiler import Array, helper, kernel
from textsim.search.impacts import ImpactIndex
from textsim.search.maxscore import list_allowed
from textsim.search.weights import UNKNOWN, locate_keys
from textsim.vectors.counts import BIGRAMS, CHANNEL_SHIFT, CHANNELS_PER_FIELD

_BLOCK = 256  # candidates that are tested together
_POSTINGS_A_SEARCH = 16  # so many are read in the time that one is searched for


def no_bits(slots: int) -> Array:
    """An empty set of so many documents: a bit for each, in words of LANES."""
    return np.zeros(-(-slots // LANES), "<i8")


def bit_mask(flags: Array) -> Array:
    """The set of the documents whose flags are true."""
    bits = no_bits(len(flags))
    bits.view(np.uint8)[: -(-len(flags) // 8)] = np.packbits(flags, bitorder="little")
    return bits


def flags_of(bits: Array, slots: int) -> Array:
    """The inverse of `bit_mask`."""
    return np.unpackbits(bits.view(np.uint8), count=slots, bitorder="little").view(bool)


def has_bit(bits: Array, document: int) -> bool:
    return bool(bits.item(document // LANES) >> document % LANES & 1)


@kernel
def set_bits(bits: Array, documents: Array) -> None:
    for document in documents:
        bits[np.uint64(document) // np.uint64(LANES)] |= 1 << (document & LANES - 1)


def bits_of(documents: Array, like: Array) -> Array:
    """The set of some documents, as long as another set."""
    bits = np.zeros(len(like), like.dtype)
    set_bits(bits, documents)
    return bits


def are_in(bits: Array, documents: Array) -> Array:
    """Whether each of some documents is in a set."""
    flags: Array = bits[documents // LANES] >> documents % LANES & 1 != 0
    return flags


@kernel
def count_documents(bits: Array) -> int:
    count = 0
    for word in bits:
        count += count_bits(word)
    return count


@kernel
def list_documents(bits: Array) -> Array:
    """The documents of a set, rising."""
    documents = np.empty(count_documents(bits), np.int32)
    list_allowed(bits, documents)
    return documents


@kernel
def tally_codes(bits: Array, codes: Array, size: int) -> Array:
    """How many documents of a set have each code below `size`."""
    counts = np.zeros(size, np.int32)
    for block in range(len(bits)):
        word = bits[block]
        while word:
            counts[np.uint64(codes[np.uint64(block * LANES + lowest_bit(word))])] += 1
            word &= word - 1
    return counts


@kernel
def copy_bits(source: Array, spans: Array, target: Array) -> None:
    """Each row of `spans` is a start in the empty `target`, a start in `source`, and a number of bits."""
    for span in range(len(spans)):
        to, start, end = spans[span, 0], spans[span, 1], spans[span, 1] + spans[span, 2]
        while start < end:
            count = min(LANES - to % LANES, LANES - start % LANES, end - start)
            bits = np.uint64(source[start // LANES]) >> np.uint64(start % LANES) << np.uint64(LANES - count)
            target[to // LANES] |= np.int64(bits >> np.uint64(LANES - count - to % LANES))
            to, start = to + count, start + count


@helper
def _keep_where(documents: Array, listed: Array, start: int, end: int, is_wanted: bool) -> tuple[int, int]:
    """Keep the rising documents that are in `listed[start:end]`, or those that are not.

    Returns how many are kept, and where to go on in the list.
    """
    count = 0
    for document in documents:
        reach = 1
        while start + reach < end and listed[np.uint64(start + reach)] < document:
            reach *= 2
        start = first_not_below(listed, start + reach // 2, min(start + reach, end), document)
        documents[np.uint64(count)] = document
        count += (start < end and listed[np.uint64(start)] == document) == is_wanted
    return count, start


@kernel
def documents_with_all(index: ImpactIndex, keys: Array, most: int) -> Array:
    """The first `most` live documents that have all of some distinct keys; none for no keys."""
    postings, terms, cursors = index.postings, np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    locate_keys(postings, keys, terms)
    start, end, rarest = 0, 0, np.int64(0)
    for place, term in enumerate(terms):
        if term == UNKNOWN:
            return np.empty(0, np.int32)
        cursors[place] = postings.bounds[term]
        if place == 0 or postings.bounds[term + 1] - postings.bounds[term] < end - start:
            rarest, start, end = term, postings.bounds[term], postings.bounds[term + 1]
    found, count, passed = np.empty(min(end - start, most + _BLOCK), np.int32), 0, 0
    while start < end and count < most:
        block, size = found[count:], min(_BLOCK, end - start)
        for place in range(size):
            block[place] = postings.members[np.uint64(start + place)]
        start += size
        for place, term in enumerate(terms):
            if term != rarest and index.column_of[term] >= 0:
                column, kept = index.columns[index.column_of[term]], 0
                for document in block[:size]:
                    block[np.uint64(kept)] = document
                    kept += column[np.uint64(document)] != 0
                size = kept
            elif term != rarest:
                last = postings.bounds[term + 1]
                size, cursors[place] = _keep_where(block[:size], postings.members, cursors[place], last, True)
        if len(index.gone):
            size, passed = _keep_where(block[:size], index.gone, passed, len(index.gone), False)
        count += size
    return found[: min(count, most)]


@helper
def _add_holders(index: ImpactIndex, term: int, bits: Array) -> None:
    """Add the documents that have a term to a set."""
    if index.column_of[term] >= 0:
        column = index.columns[index.column_of[term]]
        for block in range(len(bits)):
            bits[block] |= at_least(column, block * LANES, 1)
    else:
        for place in range(index.postings.bounds[term], index.postings.bounds[term + 1]):
            document = np.int64(index.postings.members[np.uint64(place)])
            bits[np.uint64(document) // np.uint64(LANES)] |= 1 << (document & LANES - 1)


@kernel
def documents_with_terms(index: ImpactIndex, terms: Array) -> Array:
    """The set of the documents that have any of some terms. It may hold some that are gone."""
    bits = np.zeros((index.slots + LANES - 1) // LANES, np.int64)
    for term in terms:
        if term != UNKNOWN:
            _add_holders(index, term, bits)
    return bits


@kernel
def documents_with_any(index: ImpactIndex, keys: Array) -> Array:
    """`documents_with_terms`, for keys."""
    terms = np.empty(len(keys), np.int64)
    locate_keys(index.postings, keys, terms)
    return documents_with_terms(index, terms)


@helper
def _keep_holders(index: ImpactIndex, term: int, blocks: Array, bits: Array, scratch: Array) -> None:
    """In some rising blocks of a set, keep only the documents that have a term."""
    members, start, end = index.postings.members, index.postings.bounds[term], index.postings.bounds[term + 1]
    if index.column_of[term] >= 0:
        column = index.columns[index.column_of[term]]
        for block in blocks:
            bits[block] &= at_least(column, block * LANES, 1)
    elif end - start < len(blocks) * _POSTINGS_A_SEARCH:
        for block in blocks:
            scratch[block] = 0
        _add_holders(index, term, scratch)
        for block in blocks:
            bits[block] &= scratch[block]
    else:
        for block in blocks:
            start, holders = first_not_below(members, start, end, block * LANES), 0
            while start < end and members[start] < (block + 1) * LANES:
                holders |= int(1 << np.int64(members[start]) % LANES)
                start += 1
            bits[block] &= holders


@helper
def _are_known(terms: Array) -> bool:
    count = 0
    for term in terms:
        count += term != UNKNOWN
    return count == len(terms)


@helper
def _rarest(index: ImpactIndex, terms: Array, bounds: Array) -> int:
    """Which of some stretches of terms has the fewest postings."""
    rarest, fewest = 0, 2**62
    for stretch in range(len(bounds) - 1):
        count = 0
        for term in terms[bounds[stretch] : bounds[stretch + 1]]:
            count += 0 if term == UNKNOWN else index.postings.bounds[term + 1] - index.postings.bounds[term]
        if count < fewest:
            rarest, fewest = stretch, count
    return rarest


@helper
def _list_blocks(bits: Array, blocks: Array) -> int:
    count = 0
    for block in range(len(bits)):
        blocks[np.uint64(count)] = block
        count += bits[block] != 0
    return count


@kernel
def documents_with_words(index: ImpactIndex, keys: Array, form_bounds: Array, word_bounds: Array) -> Array:
    """Two sets: the documents that surely have each of one or more words, and those that possibly do.

    `form_bounds` divide the keys among forms, and `word_bounds` the forms among words. A document has a word if it has
    all the keys of one of its forms. Syllable pairs may meet by chance, so a form of pairs only makes that possible.
    """
    size, terms = (index.slots + LANES - 1) // LANES, np.empty(len(keys), np.int64)
    found, room = np.zeros((2, size), np.int64), np.empty((5, size), np.int64)
    sure, possible, held, scratch, blocks = found[0], found[1], room[2], room[3], room[4]
    locate_keys(index.postings, keys, terms)
    key_bounds = np.empty(len(word_bounds), np.int64)
    for word, form in enumerate(word_bounds):
        key_bounds[word] = form_bounds[form]
    rarest = _rarest(index, terms, key_bounds)
    for term in terms[key_bounds[rarest] : key_bounds[rarest + 1]]:
        if term != UNKNOWN:
            _add_holders(index, term, possible)
    count = _list_blocks(possible, blocks)
    for block in blocks[:count]:
        sure[block] = possible[block]
    for word in range(len(word_bounds) - 1):
        for block in blocks[:count]:
            room[0, block] = room[1, block] = 0
        for form in range(word_bounds[word], word_bounds[word + 1]):
            own = terms[form_bounds[form] : form_bounds[form + 1]]
            if _are_known(own):
                for block in blocks[:count]:
                    held[block] = -1
                for term in own:
                    _keep_holders(index, term, blocks[:count], held, scratch)
                with_word = room[int((keys[form_bounds[form]] >> CHANNEL_SHIFT) % CHANNELS_PER_FIELD == BIGRAMS)]
                for block in blocks[:count]:
                    with_word[block] |= held[block]
        kept = 0
        for block in blocks[:count]:
            sure[block] &= room[0, block]
            possible[block] &= room[0, block] | room[1, block]
            blocks[np.uint64(kept)] = block
            kept += possible[block] != 0
        count = kept
    return found
