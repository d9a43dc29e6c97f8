"""textsim.Okt against konlpy's own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.analysis.okt_samples import samples
from textsim import Okt

SAMPLES = samples()
EVERY_TEXT = [("pos", {}), ("pos", {"stem": True}), ("normalize", {})]
SOME_TEXTS = [
    ("pos", {"norm": True, "join": True}),
    ("morphs", {"norm": True, "stem": True}),
    ("nouns", {}),
    ("phrases", {}),
]
CALLS = {
    name: [
        (method, text, options)
        for number, text in enumerate(texts)
        for method, options in EVERY_TEXT + SOME_TEXTS * (number % 4 == 0)
    ]
    for name, texts in SAMPLES.items()
}
# A text, konlpy's morphs, and ours.
ON_PURPOSE = [
    ("사과\n포도", ["사과", "\n", "포도"], ["사과", "포도"]),
    ("사과 \u00a0포도", ["사과"], ["사과", "포도"]),
    ("사과 \u3000포도", ["사과"], ["사과", "포도"]),
    ("\u1102\u1161\u1102\u1173\u11ab", ["\u1102\u1161\u1102\u1173\u11ab"], ["나", "는"]),
]
PHRASES = [
    "사과  포도\n배추 \n 나무\t귤나무 #맛집 $ABC",
    "iPhone 15pro 3a4b5 출시 1 2 3 a b",
    "적극적 참여 적극적, 이 그 저 사과들, 이 그 저",
    "못그리는 사람, 진짜 안예쁜 배우, 먹을 밥과 예쁘지만 작은 집의",
    " ".join(["국가균형발전위원회"] * 5),
]


@pytest.fixture(scope="module")
def konlpy_answers(tmp_path_factory):
    groups = {**CALLS, "on purpose": [("morphs", text, {}) for text, _, _ in ON_PURPOSE]}
    groups |= {"phrases": [("phrases", text, {}) for text in PHRASES], "tagset": [("__getattribute__", "tagset", {})]}
    path = tmp_path_factory.mktemp("konlpy") / "calls.json"
    path.write_text(json.dumps([call for calls in groups.values() for call in calls]))
    subprocess.run([sys.executable, Path(__file__).with_name("konlpy_oracle.py"), path], check=True)
    answers = iter(json.loads(path.read_text()))
    return {name: [next(answers) for _ in calls] for name, calls in groups.items()}


@pytest.mark.parametrize("name", CALLS)
def test_same_answers(name, konlpy_answers):
    okt = Okt()
    assert SAMPLES[name]
    for (method, text, options), expected in zip(CALLS[name], konlpy_answers[name], strict=True):
        assert json.loads(json.dumps(getattr(okt, method)(text, **options))) == expected, (method, text, options)


def test_phrases_and_tagset(konlpy_answers):
    assert list(map(Okt().phrases, PHRASES)) == konlpy_answers["phrases"]
    assert [Okt().tagset] == konlpy_answers["tagset"]


def test_differences_made_on_purpose(konlpy_answers):
    assert konlpy_answers["on purpose"] == [theirs for _, theirs, _ in ON_PURPOSE]
    assert [Okt().morphs(text) for text, _, _ in ON_PURPOSE] == [ours for _, _, ours in ON_PURPOSE]
