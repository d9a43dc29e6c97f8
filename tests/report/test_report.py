import locale
import re
import string
from pathlib import Path

import numpy as np
import pytest

import textsim
from textsim.cluster.kdistance import KDistances
from textsim.report import html as page
from textsim.report import threshold, words

CORPORA = Path(__file__).parents[2] / "corpora"


def report(index, inputs=(), **options):
    options = {"threshold": 0.8, "metric": "cosine", "drop": "copies"} | options
    return page.report_html(index, index.duplicates(**options), options, inputs)


def text_of(html, language="en"):
    html = re.sub(rf'(?s)<style>.*</style>|<span class="in-(?!{language}).*?</span>', "", html)
    return " ".join(re.sub(r"<[^>]*>", " ", html).split())


def index_of(documents):
    index = textsim.Index()
    index.add(documents)
    return index


@pytest.mark.parametrize("metric", ["cosine", "jaccard", "dice"])
@pytest.mark.parametrize("name", ["news.jsonl", "reviews.csv", "notices"])
def test_the_suggestion_lies_in_the_gap_and_on_the_slider(name, metric):
    index = textsim.Index()
    index.sync(CORPORA / name)
    graph = index.k_distances(1, metric)
    suggested = threshold.suggest_threshold(graph)
    assert max(threshold.LOWEST_THRESHOLD, 1 - graph.distances[0]) < suggested < 1 - graph.distances[-1]
    assert np.abs(1 - graph.distances - suggested).min() > 0.07


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([], None),
        ([0], None),
        ([0.9, 0.9], None),
        ([0, 0.1, 0.35], None),
        (np.linspace(0, 1, 5000), None),
        (np.linspace(0, 1, 5000) ** 20, None),
        ([*np.linspace(0, 0.5, 3000), 0.6, 0.7, 0.8, *np.linspace(0.9, 1, 1000)], 0.7),
    ],
)
def test_a_threshold_is_suggested_only_where_a_gap_shows(scores, expected):
    graph = KDistances.sorted(1, 1 - np.array(scores, float), np.arange(len(scores)))
    assert threshold.suggest_threshold(graph) == pytest.approx(expected, abs=0.011)


def test_the_report_names_its_input_and_no_folder(tmp_path):
    (folder := tmp_path / "공지").mkdir()
    for name in ("가.txt", "나.txt"):
        (folder / name).write_text("내일은 쉽니다.", "utf-8")
    with textsim.Index(tmp_path / "색인.db") as index:
        index.sync(folder)
        for inputs, name in (([folder], "공지"), ((), "색인.db")):
            html = report(index, inputs)
            assert f"Duplicates : {name}" in text_of(html)
            assert f"중복 검토 : {name}" in text_of(html, "ko")
            assert "<code>나.txt</code>" in html
            assert tmp_path.name not in html


@pytest.mark.parametrize(("name", "language"), [("ko_KR.UTF-8", "ko"), ("Korean_Korea.949", "ko"), ("kok_IN", "en")])
def test_the_report_opens_in_the_user_s_language(monkeypatch, name, language):
    index = textsim.Index()
    monkeypatch.setattr(locale, "setlocale", lambda *_: name)
    assert f'id="{language}" checked' in report(index)


def test_both_languages_have_every_phrase_with_the_same_values():
    def values(entry):
        if isinstance(entry, dict):
            return {key: values(each) for key, each in entry.items()}
        return {name for _, name, _, _ in string.Formatter().parse(entry) if name}

    assert values(words.phrases("ko")) == values(words.phrases("en"))


def test_the_report_shows_the_ladder_and_the_conflicts():
    story = "서울시는 오늘 새 도서관을 열었다. 장서는 십만 권이다. 열람실은 밤 열 시까지 연다."
    texts = [story, story, story.replace("새 ", "새"), f"{story} 사진 제공.", story.replace("십만", "오만")]
    text = text_of(report(index_of({"text": text, "label": n} for n, text in enumerate(texts)), threshold=0.6))
    steps = "Identical texts 1", "Copies 2", "Contained texts 3", "Everything similar 4", "--drop contained"
    assert all(each in text for each in (*steps, "label 2", "--within"))


def test_the_header_plot_and_examples_follow_within_and_where():
    texts = ["사과 배 감 귤 포도", "사과 배 감 귤 수박", "개 소 말 양 닭", "개 소 말 양 오리"]
    index = index_of({"text": text, "shelf": shelf, "year": 2024} for text, shelf in zip(texts, "abcc", strict=True))
    everywhere = report(index, metric="dice")
    within = report(index, metric="dice", within="shelf", where={"year": {">=": 2020}})
    assert "only just reach 0.8" in text_of(within)
    assert ("수박" in everywhere, "수박" in within, "오리" in within) == (True, False, True)
    assert "Within one shelf Filter year &gt;= 2020" in text_of(within)
    assert re.findall("<polyline[^>]*>", everywhere) != re.findall("<polyline[^>]*>", within)


def test_a_few_drops_are_shown_among_many_groups(monkeypatch):
    monkeypatch.setattr(page, "GROUPS_SHOWN", 6)
    pairs = ((f"{n} {n + 500}", f"{n} {n + 500}." if n == 17 else f"{n + 500} {n}") for n in range(40))
    html = report(index_of(text for pair in pairs for text in pair))
    assert html.count('class="card group"') == 6
    assert "6 of 40 groups" in text_of(html)
    assert "Group 18 2 documents, 1 dropped" in text_of(html)


def test_crowded_lower_thresholds_are_estimated_and_not_joined(monkeypatch):
    index = index_of(f"주문하신 상품 {number}번이 오늘 발송되었습니다" for number in range(2000))
    monkeypatch.setattr(page, "_MOST_GROUPED", 100)
    tried, duplicates = [], index.duplicates
    monkeypatch.setattr(index, "duplicates", lambda **asked: tried.append(asked["threshold"]) or duplicates(**asked))
    assert "0.6 – about 2,000 – –" in text_of(report(index, metric="jaccard"))
    assert min(tried) > 0.6


def test_a_group_is_labelled_with_its_keywords():
    index = index_of(["인공지능 정책을 발표했다"] * 2 + ["주택 정책을 발표했다"])
    assert '<p class="note keywords">인공지능</p>' in report(index)
