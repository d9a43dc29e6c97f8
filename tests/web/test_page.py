"""The page, in headless Chromium."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import textsim


def address_of(page):
    return parse_qs(urlsplit(page.url).query)


def test_results_follow_an_ime_without_breaking_its_composition(visit):
    page = visit(locale="ko-KR")
    expect(page.locator("#hits")).to_contain_text("입력하는 대로")
    ime = page.context.new_cdp_session(page)

    def compose(text):
        ime.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})

    compose("고")
    ime.send("Input.insertText", {"text": "고"})
    compose("굼")
    expect(page.locator("#notices")).to_contain_text("‘고구마’ 검색 결과")
    expect(page.locator(".hit mark").first).to_have_text("고구마")
    compose("구")
    expect(page.locator("#query")).to_have_value("고구")
    ime.send("Input.insertText", {"text": "구"})
    expect(page.locator("#completions button").first).to_have_text("고구마")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#query")).to_have_value("고구마")
    assert address_of(page) == {"q": ["고구마"]}


def test_the_address_holds_the_query_its_measure_filters_and_page(visit, index):
    page = visit("?q=배송 좋다 하다 있다")
    titles = page.locator(".hit h3")
    page.select_option("#metric", "cosine")
    page.get_by_label("긍정").check()
    page.get_by_label("rating from").fill("8")
    page.keyboard.press("Tab")
    expected = [
        hit.id for hit in index.search("배송 좋다 하다 있다", 20, "cosine", {"label": "긍정", "rating": {">=": 8}})
    ]
    expect(titles).to_have_text(expected[:10])
    page.get_by_role("button", name="Next").click()
    expect(titles).to_have_text(expected[10:])
    page.reload()
    expect(titles).to_have_text(expected[10:])
    expect(page.get_by_label("긍정")).to_be_checked()
    page.go_back()
    expect(titles).to_have_text(expected[:10])


def test_a_range_takes_a_unit(visit, index):
    index.add({"id": weight, "text": "오소리", "weight": weight} for weight in ("500g", "700g", "1kg"))
    page = visit("?q=오소리")
    page.get_by_label("weight from").fill("0.8kg")
    page.keyboard.press("Tab")
    expect(page.locator(".hit h3")).to_have_text(["1kg"])


def test_from_a_suggestion_to_the_reasons_the_document_and_its_like_by_keyboard(visit, index):
    page = visit("?q=수딜")
    page.locator("#notices").get_by_role("button", name="수달").press("Enter")
    expect(page.locator(".hit")).to_have_count(10)
    page.fill("#query", "너구리")
    page.keyboard.press("Enter")
    expect(page.locator(".hit h3").first).to_have_text("emoji")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#reader mark")).to_have_text(["너구리"])  # after 300 emoji
    assert page.locator("#reader .text").text_content() == index["emoji"].text
    for key in ("Escape", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".shares:visible")).to_contain_text("너구리 morph")
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".hit")).to_have_count(len(index.similar("emoji")))
    expect(page.locator("#notices")).to_contain_text("Documents like emoji")


def test_a_late_answer_does_not_replace_a_newer_one(visit):
    page, held = visit(), []
    page.route("**/api/search?q=abc*", lambda route: held.append(route))
    with page.expect_request("**/api/search?q=abc*"):
        page.fill("#query", "abc")
    page.fill("#query", "너구리")
    expect(page.locator(".hit h3").first).to_have_text("emoji")
    held[0].fulfill(json={"hits": [], "has_more": False})
    page.wait_for_timeout(100)
    assert page.locator(".hit h3").first.text_content() == "emoji"


def test_a_title_is_marked_in_the_list_and_in_the_document(visit, index, markup):
    index.add([{"제목": f"😀 {markup} 왜가리 소식", "text": "강가에 새가 왔다"}])
    page = visit("?q=왜가리")
    expect(page.locator(".hit h3 mark")).to_have_text(["왜가리"])
    page.get_by_role("button", name=f"😀 {markup} 왜가리 소식").click()
    expect(page.locator("#reader-title mark")).to_have_text(["왜가리"])
    assert page.locator("main img, dialog img").count() == 0


def test_stored_markup_stays_text(visit, markup):
    page = visit("?q=오소리")
    page.get_by_role("button", name=markup).click()
    expect(page.locator("#reader .text")).to_have_text(f"오소리 {markup}")
    expect(page.locator("#filters")).to_contain_text(markup)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Duplicates").click()
    page.get_by_role("button", name="Next").first.click()
    expect(page.locator("#groups")).to_contain_text(f"a/b?{markup}")
    assert page.locator("main img, dialog img, body script").count() == 0


@pytest.mark.parametrize(("locale", "scheme", "ink"), [("ko", "light", "27, 32, 40"), ("fr", "dark", "228, 231, 236")])
def test_every_view_fits_a_phone(visit, locale, scheme, ink):
    page = visit("?q=오소리 김치", locale=locale, color_scheme=scheme, viewport={"width": 340, "height": 700})
    expect(page.locator("html")).to_have_attribute("lang", "ko" if locale == "ko" else "en")
    expect(page.locator("body")).to_have_css("color", f"rgb({ink})")

    def check_once(selector):
        expect(page.locator(selector).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        assert "undefined" not in page.locator("body").inner_text()

    page.click("summary")
    check_once(".hit")
    page.click("[data-view=duplicates]")
    check_once(".group")
    page.click("[data-view=compare]")
    page.fill("#first", "김치가 맵다")
    page.fill("#second", "김치를 샀다")
    check_once(".morph")
    expect(page.locator(".morph.shared")).to_contain_text(["김치", "김치"])
    expect(page.locator("#comparison b").first).to_have_text("0.500")


def test_both_languages_have_every_phrase(visit):
    keys = """async (language) => Object.entries((await import(`./static/words.${language}.js`)).default).flatMap(
        ([key, value]) => typeof value === "object" && key !== "tags" ? Object.keys(value) : key)"""
    page = visit()
    assert page.evaluate(keys, "ko") == page.evaluate(keys, "en")


def test_empty_and_error_states(visit, serve):
    page = visit(server=serve(textsim.Index()))
    expect(page.locator("#hits")).to_contain_text("This index has no documents")
    page.route("**/api/search*", lambda route: route.abort())
    page.fill("#query", "김치")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/api/search*")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#hits")).to_contain_text("No results")
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator("#groups")).to_contain_text("No duplicates")
    page.goto("/?like=gone")
    expect(page.get_by_role("alert")).to_contain_text("no document with the id 'gone'")


def test_the_token_is_asked_for_or_taken_from_the_address(visit, serve, index, token):
    server = serve(index, token=token)
    page = visit("?q=김치#token=wrong", server)
    expect(page.locator("#token-wrong")).to_contain_text("not the right one")
    page.fill("#token", token)
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_be_visible()
    page = visit(f"?q=김치#token={token}", server)
    expect(page.locator(".hit").first).to_be_visible()
    assert token not in page.url
