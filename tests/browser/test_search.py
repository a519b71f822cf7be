"""The search box and long lists."""

from selenium.webdriver import Keys
from support.picture_models import fan
from support.sketch import AWKWARD_NAMES, awkward_graph


def test_typed_words_match_in_any_order_and_ops_come_first(page, pages):
    page.open(pages / "network.html")
    for words in ["depthwise conv", "CONV  depthwise", "depthwise"]:
        page.search(words)
        assert page.one("#search").get_property("value") == words
        assert page.texts("#results small")[:20] == ["DepthwiseConv2dNative"] * 20
    assert page.text("#results h2") == "40 matches"
    page.search("no such thing")
    page.press(Keys.ENTER)
    assert page.text("#results h2") == "0 matches"


def test_enter_and_the_arrows_step_through_matches_that_stay(page, pages):
    page.open(pages / "network.html").search("depthwise conv")
    for key, block in [
        (Keys.ENTER, 0),
        (Keys.ENTER, 1),
        (Keys.DOWN, 2),
        (Keys.UP, 1),
        (Keys.UP, 0),
        (Keys.UP, 19),
    ]:
        page.press(key)
        assert page.heading == page.text(".selected title") == f"net/block_{block}_depthwise/op"
        assert page.text("#results h2") == f"{block + 1} of 20 matches"
        assert page.is_on_canvas(page.one(".selected"))
    page.click("#results a", "block_5_")
    page.click("#next")
    assert page.heading == "net/block_6_depthwise/op" and len(page.all("#results a")) == 20


def test_a_link_in_the_details_keeps_the_place_in_the_matches(page, pages):
    page.open(pages / "network.html").find("depthwise")
    page.click("#details a", "kernel")
    page.click("#next")
    assert page.heading == "net/block_1_depthwise/op"


def test_the_names_of_tensors_and_the_keys_of_a_signature_are_found(page, pages):
    page.open(pages / "model.html")
    for text, name in [("x:0", "x"), ("^init", "init"), ("score", "y"), ("features", "x")]:
        page.find(text)
        assert page.heading == name


def test_other_keys_reach_the_browser(page, pages):
    page.open(pages / "network.html").press("/", "np0-/x", Keys.BACKSPACE, Keys.HOME, "+")
    assert page.one("#search").get_property("value") == "+np0-/"
    page.press(Keys.TAB)
    assert page.focus.text == "Overview"
    page.press("/", Keys.ESCAPE)
    assert page.focus == page.one("#canvas") and not page.one("#results").is_displayed()


def test_every_entry_of_a_long_list_can_be_reached(page, tmp_path):
    page.open(fan(320).saved(tmp_path / "page.html")).search("neg")
    page.click("#results button", "Show 120 more")
    page.click("#results a", "n319")
    assert page.heading == "n319"
    page.find("sum")
    page.click("#details button", "Show 308 more")
    assert page.section("Inputs")[-1].startswith("319: n319") and page.focus.text == "n12"
    page.search("neg")
    page.press(Keys.UP)
    assert page.text("#results [aria-current] a") == "n319"
    page.click("#results button", "Show the first 200")
    assert len(page.all("#results a")) == 320


def test_names_stay_text(page, tmp_path):
    page.open(awkward_graph().saved(tmp_path / "page.html"))
    for name in AWKWARD_NAMES:
        page.find(name)
        page.driver.refresh()
        assert page.ready().heading == page.text(".selected title") == name
    assert not page.all("img") and page.driver.title == f"{AWKWARD_NAMES[-1]} · TensorFlow graph"
    assert page.one(".edge.control path").value_of_css_property("stroke-dasharray") != "none"
