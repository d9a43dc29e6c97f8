import itertools
import unicodedata

import pytest

import textsim
from textsim.cluster import dropping

CONTRACT = (
    "{}\n임대인과 임차인은 아래와 같이 계약을 맺는다. 임차인은 계약 기간이 끝나면 건물을 처음 상태로 돌려주어야 하고, "
    "임대인은 보증금을 정말 빠르게 돌려준다. {} 수리에 드는 비용은 임대인이 부담하며, 승강기와 수돗물 요금은 "
    "임차인이 낸다. 이 계약서에 적힌 내용을 바꾸려면 양쪽이 서면으로 합의하여야 한다. 다툼이 생기면 서로 성실하게 "
    "협의하고, 그래도 풀기 어려우면 법원의 조정을 받는다. 각자 계약서를 잘 보관하여 주시기 바랍니다.{}"
)
USUAL = ("", "김민수 고객님은 광주에 있는 한빛상사의 건물을 빌린다.", "")
LETTER = (
    "Dear customer, thank you for your order. {} will bring the parcel to your door, and will really call you before "
    "leaving the depot. Please keep the receipt, and tell us at once if anything in the box is damaged or missing."
)


def index_of(texts):
    index = textsim.Index()
    index.add(texts)
    return index


def kind_of(one, other):
    """What each text is to the other, which must not depend on their order."""
    found = [index_of(texts).duplicates(0.5, "jaccard", "similar").dropped for texts in ([one, other], [other, one])]
    assert found[0][0].kind == found[1][0].kind
    assert len(index_of([one, other]).duplicates(0.5, "jaccard").dropped) == (found[0][0].kind == "copy")
    return found[0][0].kind


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("담당자 김철수", "담당자 이영희"),
        ("김민수에게 알린다.", "김민주에게 알린다."),
        ("박하은 드림", "박하나 드림"),
        ("최다온은 서명한다.", "최다은은 서명한다."),
        ("광주에서 만난다.", "경주에서 만난다."),
        ("서울 강남구", "서울 강동구"),
        ("현대가 보증한다.", "기아가 보증한다."),
        ("우리은행에 맡긴다.", "하나은행에 맡긴다."),
        ("한빛 아파트 관리소", "푸른 아파트 관리소"),
        ("법무부장관이 정한다.", "국방부장관이 정한다."),
        ("공사는 이를 알린다.", "공단은 이를 알린다."),
        ("위원회가 정한다.", "인사위원회가 정한다."),
        ("문의는 한국전력", "문의는 한국전력기술"),
        ("「약사법」에 따른다.", "「건축사법」에 따른다."),
        ("갑은 을에게 알린다.", "을은 갑에게 알린다."),
        ("보증인은 A사이다.", "보증인은 B사이다."),
        ("결제는 kakao로 한다.", "결제는 naver로 한다."),
        ("증인은 金이다.", "증인은 李이다."),
    ],
)
def test_another_name_makes_another_document(place, one, other):
    texts = (CONTRACT.format(*USUAL[:place], f" {words}", *USUAL[place + 1 :]) for words in (one, other))
    assert kind_of(*texts) == "similar"


@pytest.mark.parametrize(
    "respace", [str, lambda text: text.replace(" ", "", 20), lambda text: text.replace(". ", "\n")]
)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("수돗물", "수도물"),
        ("승강기", "승강끼"),
        ("보증금", "보금증"),
        ("바랍니다", "바람니다"),
        ("바랍니다", "바라요"),
        ("정말", "진짜"),
        ("비용은", "돈은"),
        ("보관하여", "간직하여"),
        ("낸다. ", "낸다. 자세한 것은 한빛부동산에 묻는다. "),
        ("바랍니다.", "바랍니다.\n한빛부동산 홍길동 드림"),
        ("바랍니다.", "바라요. 홍길동 드림"),
        ("\n임대인과", "[한빛일보] 홍길동 기자 = 임대인과"),
    ],
)
def test_a_real_copy_is_still_one(old, new, respace):
    text = CONTRACT.format(*USUAL)
    assert kind_of(text, unicodedata.normalize("NFD", respace(text.replace(old, new)))) == "copy"


def test_a_byline_may_go_while_a_signature_comes():
    assert kind_of(CONTRACT.format("홍길동 기자", USUAL[1], ""), CONTRACT.format(*USUAL[:2], " 이영희 드림")) == "copy"


@pytest.mark.parametrize(
    ("one", "other", "kind"),
    [
        ("Our driver Alice", "Our driver Alina", "similar"),
        ("kim@example.com", "lee@example.com", "similar"),
        ("Our driver Alice", "Our courier ALICE", "copy"),
    ],
)
def test_in_english_a_name_is_not_in_lower_case(one, other, kind):
    assert kind_of(LETTER.format(one), LETTER.format(other)) == kind


def test_a_crowd_of_filled_in_templates_is_not_compared_pair_by_pair(monkeypatch):
    people = list(map("".join, itertools.product("김이박최", "민서준지현우영수", "진희은호철연아태")))
    notices = [CONTRACT.format("", f"{person} 고객님이 빌린다.", "") for person in people]
    reposts = [notice.replace("정말", "진짜") + "\n홍길동 드림" for notice in notices[::5]]
    calls, few_changes = [], dropping.few_changes
    monkeypatch.setattr(dropping, "few_changes", lambda *letters: calls.append(1) or few_changes(*letters))
    found = index_of(notices + reposts).duplicates(metric="jaccard")
    assert [(int(each.id), int(each.kept_by)) for each in found.dropped] == list(
        enumerate(range(0, len(notices), 5), len(notices))
    )
    assert len(calls) < 3 * len(notices)
