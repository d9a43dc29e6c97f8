"""Find URLs, e-mail addresses, @names, #hashtags and $cashtags, which Okt keeps whole.

As in Okt, a match includes the character before it.
"""

import functools
import re

from textsim.analysis.codepoints import Array
from textsim.analysis.okt.chunker import CLAIM_START, USER_WORD, claim
from textsim.analysis.okt.lexicon import load_notes
from textsim.analysis.okt.tags import CASH_TAG, EMAIL, HASHTAG, SCREEN_NAME, URL

_HINT = re.compile(r"[@＠#＃$.](?:(?<=\.)[A-Za-z]{2}|(?<=\$)[A-Za-z]|(?<![.$]))")
_PIECE = re.compile(r"\S+")

# Bounded repeats and look-behinds keep every pattern linear in the length of a piece.
# The first group of each is the character before the match, if any.
_HOST = re.compile(
    r"(^|[^A-Za-z0-9@＠$#＃])(?P<scheme>(?i:https?)://)?(?P<host>(?:[A-Za-z0-9][\w-]{0,62}+\.){1,9}[A-Za-z]{2,24}+)",
    re.ASCII,
)
_PATH = re.compile(
    r"(?::\d+)?(?:/(?:[\w!*';:=+,.$/%#\[\]~|&@-]*[\w=#/+-])?)?(?:\?[\w!?*'();:&=+$/%#\[\].,~|@-]*[\w&=#/])?", re.ASCII
)
_OTHERS = (
    (EMAIL, re.compile(r"(?<![\w.-])()[\w.-]++@[A-Za-z0-9.]+", re.ASCII)),
    (SCREEN_NAME, re.compile(r"(^|[^\w!#$%&*@＠])[@＠]++\w{1,20}(?:/[A-Za-z][\w-]{0,24})?", re.ASCII)),
    (HASHTAG, re.compile(r"(^|[^\w&])[#＃](?=[\d_]*+[^\W\d_])[\w·]+")),
    (CASH_TAG, re.compile(r"(^)\$[A-Za-z]{1,6}(?:[._][A-Za-z]{1,2})?(?=$|[!-/:-@\[-`{-~])")),
)


@functools.cache
def _domains() -> tuple[frozenset[str], frozenset[str]]:
    domains = load_notes().domains
    return frozenset([*domains["generic"], "co", "tv"]), frozenset(domains["country"])


def _url_spans(piece: str) -> list[tuple[int, int, int]]:
    generic, country = _domains()
    spans, position = [], 0
    while match := _HOST.search(piece, position):
        labels, position = match["host"].lower().split("."), match.end()
        end = position
        while len(labels) > 1:
            # A country's domain alone (good.it) is too easily a sentence with its space missing.
            likely = match["scheme"] or len(labels) > 2 or piece[end : end + 1] == "/"
            if labels[-1] in generic or (likely and labels[-1] in country):
                path = _PATH.match(piece, end)
                position = path.end() if path else end
                spans.append((*match.span(1), position))
                break
            end -= len(labels.pop()) + 1
    return spans


def _claim_among_user_words(claims: Array, start: int, body: int, end: int, tag: int) -> None:
    """Claim a span, in place of any user words inside it. `body` is where it starts without the character before it.

    It is not claimed if a user word is the whole span (ASP.NET) or crosses its edge.
    """
    start = body if claims[start] & (CLAIM_START - 1) == USER_WORD else start
    taken = claims[start:end]
    if taken.any():
        crossed = USER_WORD in (claims[body], claims[end])
        same = claims[body] == USER_WORD | CLAIM_START and (claims[body + 1 : end] == USER_WORD).all()
        if crossed or same or (taken[taken > 0] & (CLAIM_START - 1) != USER_WORD).any():
            return
        taken[:] = 0
    claim(claims, start, end, tag)


def claim_web_spans(text: str, claims: Array) -> None:
    """Reserve each of these spans as one chunk."""
    done = 0
    while hint := _HINT.search(text, done):
        start = hint.start()
        while start > done and not text[start - 1].isspace():
            start -= 1
        piece = next(_PIECE.finditer(text, start))[0]
        found = [(URL, span) for span in _url_spans(piece)]
        found += [(tag, (*match.span(1), match.end())) for tag, pattern in _OTHERS for match in pattern.finditer(piece)]
        for tag, (first, body, last) in found:
            _claim_among_user_words(claims, start + first, start + body, start + last, tag)
        done = start + len(piece)
