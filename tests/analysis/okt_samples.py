"""Texts on which to compare with konlpy: those that it ships, and seeded Hangul made from its word lists."""

import importlib.util
import random
import unicodedata
import zipfile
from pathlib import Path

from textsim.analysis.hangul import FINALS, INITIALS, VOWELS, make_syllable, split_syllable, with_final

KONLPY = Path(importlib.util.find_spec("konlpy").origin).parent

CHUNKER_EDGES = """
    1,000원에 1,00 1,0000 12,345,678.90달러 $5 $ $$5 a$5
    5$ 3~4시간 3시간째 3시 1:2:3 2024-01-02 1/2분 3.5%
    3.% 1.2.3 10만원짜리 5천만원 1조2천억 3위안 3위 7유로
    2달 1등급 100엔화 007 ３개 3ㅋㅋ abc가나ㅋㅋ123!! café
    學校에서 あいう 좋아요♥♥ ♥1♥ ·…’‘“ a_b a-b ㄱㅏ
    ㆍ ㅥ ... ?! (주)한국 [속보] 1,000,원 -5도
    +82 5.가 맛집🍜🍜 @user @user님 안녕@user #맛집 #맛집#추천
    (#태그) #123 #a1 $AAPL $aapl, user@example.com 메일user@example.com로 http://example.com
    https://example.com/a/b?c=1&d=2 www.example.co.kr example.com에서 (http://example.com/a) good.it 끝.다음
""".split()  # noqa: SIM905


def _lines(text):
    """Without the differences made on purpose: only plain spaces, and composed Hangul."""
    return [" ".join(line.split()) for line in unicodedata.normalize("NFC", text).splitlines() if line.strip()]


def _resource(name):
    with zipfile.ZipFile(next(KONLPY.glob("java/open-korean-text-*.jar"))) as jar:
        return _lines(jar.read(f"org/openkoreantext/processor/util/{name}.txt").decode())


def _corpus(name):
    paths = sorted(KONLPY.glob(f"data/corpus/{name}/*.txt"))
    return [line for path in paths for line in _lines(path.read_text(encoding="utf-8"))]


def _spoken(name):
    final = split_syllable(name[-1])[2]
    if final and final in INITIALS:
        return name[:-1] + with_final(name[-1], "") + make_syllable(final, "ㅣ")
    return name + "이"


def samples(scale=1):
    """Lists of texts by name. `scale` multiplies their sizes."""
    rng = random.Random(0)
    pick = rng.choice
    nouns, particles, endings = _resource("noun/nouns"), _resource("josa/josa"), _resource("verb/eomi")
    kinds = [nouns, nouns, particles, endings, _resource("example_chunks")]
    kinds += map(_resource, ["verb/verb", "verb/pre_eomi", "verb/verb_prefix", "adverb/adverb", "adjective/adjective"])
    kinds += map(_resource, ["auxiliary/determiner", "auxiliary/exclamation", "auxiliary/conjunctions"])
    kinds += map(_resource, ["substantives/modifier", "substantives/suffix"])
    families, givens = _resource("substantives/family_names"), _resource("substantives/given_names")
    full_names, typos = _resource("noun/kpop"), [line.split()[0] for line in _resource("typos/typos")]

    def some(texts, count):
        return rng.sample(texts, min(count * scale, len(texts)))

    def made(make, count):
        return [make() for _ in range(count * scale)]

    def syllable():
        return with_final(make_syllable(pick(INITIALS), pick(VOWELS)), pick(["", pick(FINALS)]))

    def glued(count):
        return "".join(character for _ in range(count) for character in pick(pick(kinds)) if "가" <= character <= "힣")

    def name():
        whole = pick([pick(givens), pick(families) + pick(givens), pick(full_names).split()[0]])
        return pick([whole, _spoken(whole)]) if "가" <= whole[-1] <= "힣" else whole

    def numeral():
        return "".join(rng.choices("일이삼사오육칠팔구천백십해경조억만영", k=rng.randint(1, 10))) + pick(
            ["", *"원배분초개"]
        )

    def chatty():
        word = glued(1) or syllable()
        return pick(
            [
                word[:-1] + with_final(word[-1], pick("ㅋㅎ")) + pick("ㅋㅎ") * rng.randint(1, 5),
                word + make_syllable(pick(INITIALS), pick("ㅠㅜ")) + "".join(rng.choices("ㅠㅜ", k=rng.randint(1, 5))),
                word[-2:] * rng.randint(2, 5),
                word[:-1] + with_final(word[-1], "ㄴ") + pick("데가지"),
                pick(["", word]) + pick(typos) + pick(["", pick(typos)]),
            ]
        )

    symbols = [*"0123456789,,.$~:/-%!ㅋ♥a ", ",000", *"천만원년시간초에", "달러"]
    return {
        "kolaw": some(_corpus("kolaw"), 120),
        "kobill": some(_corpus("kobill"), 200),
        "example_chunks": some(_resource("example_chunks"), 1500),
        "example_tweets": some(_resource("example_tweets"), 200),
        "random syllables": made(lambda: "".join(syllable() for _ in range(rng.randint(1, 10))), 300),
        "glued words": made(lambda: glued(rng.randint(2, 4)), 800),
        "names": made(lambda: name() + pick(["", pick(particles)]), 400),
        "numerals": made(lambda: numeral() + pick(["", pick(particles)]), 200),
        "long runs": made(lambda: glued(40), 6),
        "chatty": made(lambda: pick(["", " ", "!"]).join([chatty(), chatty()]), 500),
        "chunker edges": CHUNKER_EDGES + made(lambda: " ".join("".join(rng.choices(symbols, k=8)).split()), 600),
    }
