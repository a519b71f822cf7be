"""The first view, calls and loops, and the address."""

import html
import re

from selenium.webdriver import ActionChains, Keys


def test_inputs_and_outputs_are_marked_and_listed(page, pages):
    page.open(pages / "network.html")
    assert page.texts(".box.input title") == ["image"] and page.is_on_canvas(page.box("image"))
    assert page.texts("#details li")[:2] == [
        "input image float32 1x8x8x1",
        "output net/logits float32 1x8x8x1",
    ]
    page.click("#details a", "net/logits")
    assert page.is_on_canvas(page.one(".box.output.selected"))


def test_layers_follow_each_other_downwards(page, pages):
    page.open(pages / "network.html")
    tops = [page.rect(page.box(f"block_{n}_depthwise"))["top"] for n in range(0, 20, 3)]
    assert tops == sorted({*tops})


def test_the_first_view_shows_the_model_and_not_its_saver(page, pages):
    page.open(pages / "model.html")
    assert page.is_on_canvas(page.box("x")) and page.is_on_canvas(page.box("MatMul"))
    assert "saver and setup" in page.texts(".folded title") and "SaveV2" not in page.texts(".note")
    page.open(pages / "keras.html")
    assert any("MatMul" in note for note in page.texts(".note")) and page.is_on_canvas(page.one(".box.input"))
    assert page.texts("#trail a")[0] == "graph" and "Signature serving_default" in page.texts("#details h3")


def test_the_address_names_the_node_and_history_works(page, pages):
    page.open(pages / "network.html").find("block_7_project/act")
    page.click("#details a", "block_7_add")
    assert page.driver.current_url.endswith("#node=net/block_7_add/add")
    page.driver.refresh()
    assert page.ready().heading == "net/block_7_add/add" and page.is_on_canvas(page.one(".selected"))
    for step, heading in [
        ("back", "net/block_7_project/act"),
        ("back", "122 nodes, 0 functions"),
        ("forward", "net/block_7_project/act"),
    ]:
        getattr(page.driver, step)()
        page.wait(lambda heading=heading: page.heading == heading)
    assert page.is_on_canvas(page.one(".selected"))


def test_an_address_that_names_nothing_says_so(page, pages):
    assert page.open(pages / "loop.html", "#node=gone").text("#status") == "There is no node 'gone' here."
    assert page.open(pages / "loop.html", "#function=%ZZ").text("#status") == "There is no function '%ZZ'."
    page.click(page.box("x"))
    assert not page.one("#status").is_displayed()


def test_a_signature_and_an_attribute_lead_into_a_call_and_back(page, pages):
    page.open(pages / "keras.html").click(page.one("#details li", "calls").find_element("tag name", "a"))
    wrapper = page.heading
    assert "signature_wrapper" in wrapper and page.texts("#details h3")[0] == "Called by"
    page.click("#details ul a")
    call = page.heading
    assert page.texts("#trail a") == ["graph"] and page.texts("#details h3")[0] == "Calls"
    page.click(page.one("#details li", "f = ").find_element("tag name", "a"))
    assert page.heading == wrapper
    page.press(Keys.ESCAPE)
    assert page.heading == call
    page.click("#details ul a")
    page.click("#trail a", "graph")
    assert page.heading == call and page.is_on_canvas(page.one(".selected"))


def test_an_argument_shows_its_variable_and_where_it_comes_from(page, pages):
    page.open(pages / "keras.html").find("argument kernel")
    assert re.fullmatch(r"0: variable of float32 \d+x\d+", *page.section("Outputs"))
    assert "kernel" in page.one(".selected").text
    assert "signature_wrapper" in page.section("Passed from")[0]
    page.click(page.one("#details li", "VarHandleOp").find_element("tag name", "a"))
    assert "VarHandleOp in the graph" in page.texts("#details p") and "kernel" in page.heading


def test_the_values_of_a_loop_are_numbered(page, pages):
    page.open(pages / "loop.html").click(page.box("loop"))
    assert page.section("Inputs")[:2] == ["0: zero int32 scalar", "1: x float32 2x2"]
    assert page.section("Outputs")[1] == "1: float32 2x2" and page.section("Used by") == [
        "1: y Identity, input 0"
    ]
    ActionChains(page.driver, duration=0).pause(0.6).double_click(page.box("loop")).perform()
    assert page.section("Called by") == ["loop While in the graph as body"]
    assert [row[:2] for row in page.section("Arguments")] == ["0:", "1:", "2:", "3:"]
    page.press(Keys.ESCAPE)
    assert page.heading == "loop"


def test_the_page_works_inside_a_notebooks_frame(page, pages, tmp_path):
    source = html.escape((pages / "functions.html").read_text(encoding="utf-8"))
    frame = f'<iframe sandbox="allow-scripts" width="1000" height="600" srcdoc="{source}"></iframe>'
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{frame}', encoding="utf-8")
    page.driver.get((tmp_path / "notebook.html").as_uri())
    page.driver.switch_to.frame(0)
    page.ready().click("#details a", "negate")
    assert page.section("Called by") == ["first negate in twice", "second negate in twice"]
