from tests.browser import PHONE, opened, scrolls_sideways
from tests.explaining.planted import MARKUP, PLANTED


def test_choosing_an_hour_a_note_or_a_sentence_moves_the_page(trained):
    ward = trained("crossmodal")
    first = ward.explain(ward.positives[0], out="stay.html")["notes"][0]
    with opened("stay.html") as page:
        assert PLANTED[:-1] in page.inner_text(".result")
        assert "calibrated for hour 8 only" in page.inner_text("main")
        assert page.locator(".note:visible").first.get_attribute("id") == f"note-{first['number']}"

        page.locator("#risk svg").click(position={"x": 52 + 918 * 3 / 8, "y": 60})
        assert page.inner_text("#hour-shown") == "3"
        assert page.locator(".note:visible").count() == 2
        assert "not calibrated" in page.inner_text("#readout")
        assert page.inner_text("#attended").startswith("At hour 3")
        assert "at hour 3" in page.locator(".variable", has_text="Heart rate").inner_text()

        page.click("[data-note='4']")
        assert page.inner_text("#hour-shown") == "6"
        assert page.locator("#note-4.picked[open]").count() == 1
        assert page.locator("#risk .curve.picked, #attention rect.picked").count() == 2

        word = page.locator("#note-4 mark").first
        shade = word.evaluate("word => getComputedStyle(word).backgroundColor")
        page.check("[name=shade][value=rollout]")
        assert word.evaluate("word => getComputedStyle(word).backgroundColor") != shade
        word.click()
        head = page.inner_html("#note-4 #head-plot")
        assert "[CLS]" in head
        page.select_option("#head", index=(int(page.input_value("#head"))) % 4)
        assert page.inner_html("#head-plot") != head

        page.check("[name=order][value=time]")
        assert page.locator(".note:visible").first.get_attribute("id") == "note-0"
        page.set_viewport_size({"width": PHONE, "height": 800})
        assert not scrolls_sideways(page)

        page.emulate_media(media="print")
        assert page.locator("#notes fieldset label:visible").all_inner_texts() == [
            "Time",
            "Attention rollout",
        ]


def test_markup_in_an_id_a_category_a_note_or_a_variable_stays_text(trained):
    trained("ensemble").explain(MARKUP, out="stay.html")
    with opened("stay.html", PHONE) as page:
        for selector in "header .quiet", ".note[open] .when", ".note[open] .text":
            assert MARKUP in page.locator(selector).first.inner_text()
        assert f"rhythm{MARKUP}" in page.inner_text("#variable-list")
        assert page.locator("img").count() == 0
        assert "no text encoder" in page.inner_text("main")
        assert not scrolls_sideways(page)


def test_a_stay_without_notes_has_a_page_that_says_so(trained):
    assert trained("crossmodal").explain("1", out="stay.html")["notes"] == []
    with opened("stay.html") as page:
        assert "has no note" in page.inner_text("#notes")
        assert page.locator(".variable .density").count() >= 2
        page.locator("#hour").fill("0")
        assert page.inner_text("#hour-shown") == "1"
