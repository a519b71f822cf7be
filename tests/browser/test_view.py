"""Folding, panning and zooming, by mouse, keyboard and touch."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin


def middle(rect):
    return rect["left"] + rect["width"] / 2, rect["top"] + rect["height"] / 2


def test_only_its_heading_folds_a_scope(page, pages):
    page.open(pages / "network.html")
    before = page.rect(page.box("block_0_project"))
    page.click(page.box("block_0_project"))
    assert page.rect(page.box("block_0_project"))["top"] == pytest.approx(before["top"], abs=2)
    page.click(page.box("net/block_0_project/op"))
    assert 'padding = "SAME"' in page.section("Attributes")
    view, scope = page.view, page.rect(page.one(".open"))
    page.gesture("mouse", [(scope["left"] + 6, scope["bottom"] - 12)])
    assert page.view == view and page.all(".open") and page.heading == "net/block_0_project/op"
    page.click(page.box("block_0_project"))
    assert not page.all(".open") and page.text(".selected title") == "block_0_project"


def test_an_edge_goes_on_inside_an_open_scope(page, pages):
    page.open(pages / "network.html").find("net/block_3_project/act")
    wires = [page.rect(wire) for wire in page.all(".wire path")]
    ends = [page.rect(page.box(name)) for name in ("net/block_3_project/op", "net/block_3_add/add")]
    assert min(wire["top"] for wire in wires) == pytest.approx(ends[0]["bottom"], abs=8)
    assert max(wire["bottom"] for wire in wires) == pytest.approx(ends[1]["top"], abs=8)
    assert len(page.all(".edge.leaving")) == 1


def test_the_buttons_fold_and_unfold_around_the_selection(page, pages):
    page.open(pages / "network.html").find("block_9_add")
    place = middle(page.rect(page.one(".selected")))
    for button, folded in [("#unfold", 0), ("#fold", 40)]:
        page.click(button)
        assert len(page.all(".folded")) == folded
        assert middle(page.rect(page.one(".selected"))) == pytest.approx(place, abs=2)
    page.click("#fit")
    assert page.is_on_canvas(page.box("image")) and page.is_on_canvas(page.box("net/logits"))


def test_the_selection_stays_in_view_when_the_window_changes(page, pages):
    page.open(pages / "network.html").find("block_9_add")
    page.press(Keys.ESCAPE, *[Keys.UP] * 3, *[Keys.LEFT] * 3)
    for size in [(800, 500), (500, 700), (1200, 800)]:
        page.resize(*size)
        assert page.is_on_canvas(page.one(".selected"))


def test_a_click_never_moves_the_view(page, pages):
    page.open(pages / "network.html").press("-----")
    view = page.view
    page.click(page.box("net/block_1_add/add"))
    assert page.heading == "net/block_1_add/add" and page.view == view


def test_keys_pan_and_zoom(page, pages):
    scale, x, y = page.open(pages / "network.html").view
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert page.view == pytest.approx([scale, x - 80, y - 160], abs=0.01)
    page.press("+", "+", "-")
    assert page.view[0] == pytest.approx(scale * 1.25)
    page.click("#zoom-out")
    top = page.view[2]
    page.press(Keys.DOWN)
    assert page.view[2] == pytest.approx(top - 80, abs=0.01)
    page.press("0")
    assert page.is_on_canvas(page.box("net/logits"))


def test_keys_walk_through_boxes_and_open_them(page, pages):
    page.open(pages / "network.html").find("image")
    page.press(Keys.ESCAPE)
    page.press(Keys.DOWN, holding=Keys.SHIFT)
    assert page.text(".cursor title") == "block_0_depthwise"
    page.press(Keys.ENTER)
    page.press(Keys.DOWN, Keys.DOWN, holding=Keys.SHIFT)
    assert page.heading == "net/block_0_depthwise/op"
    page.press(Keys.ENTER, holding=Keys.SHIFT)
    assert not page.all(".open")


def test_the_mouse_drags_without_selecting_and_scrolls(page, pages):
    scale, x, y = page.open(pages / "network.html").view
    left, top = map(round, middle(page.rect(page.box("image"))))
    page.gesture("mouse", [(left, top), (left + 20, top + 20), (left + 50, top + 30)])
    assert page.view == pytest.approx([scale, x + 50, y + 30], abs=0.01) and not page.all(".selected")
    ActionChains(page.driver).scroll_from_origin(ScrollOrigin.from_viewport(100, 300), 0, 200).perform()
    page.wait(lambda: page.view[2] == pytest.approx(y - 170, abs=0.01))


def test_fingers_pan_pinch_and_tap_in_a_narrow_window(page, pages):
    page.resize(420, 800)
    scale, x, y = page.open(pages / "network.html").view
    assert scale >= 0.85 and page.is_on_canvas(page.box("image"))
    assert page.rect(page.one("#canvas"))["width"] == page.rect(page.one("body"))["width"]
    left, top = middle(page.rect(page.box("image")))
    page.gesture("touch", [(left, top), (left + 4, top + 4), (left, top)])
    page.wait(lambda: page.heading == "image")
    scale, x, y = page.view
    page.gesture("touch", [(60, 300), (60, 260), (60, 200)])
    assert page.view == pytest.approx([scale, x, y - 100], abs=1)
    page.gesture("touch", [(150, 200), (125, 200), (100, 200)], [(250, 200), (275, 200), (300, 200)])
    assert page.view[0] == pytest.approx(2 * scale, rel=0.02)
    height = page.rect(page.one("#canvas"))["height"]
    page.click("#toggle-panel")
    assert page.rect(page.one("#canvas"))["height"] > 1.5 * height
