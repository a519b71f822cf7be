"""The HTML page in headless Chromium."""

import shutil

import pytest
from support.commands import ROOT, run
from support.sketch import AWKWARD_NAMES, Sketch, awkward_graph

import tfg_dialect as tfg


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("there is no chromium on the path")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def show(browser):
    page, errors, requests = browser.new_page(offline=True), [], []
    page.set_default_timeout(20_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))

    def open_page(path):
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    page.close()
    assert not errors and len(requests) == 1


def find(page, text):
    page.fill("#search", text)
    page.press("#search", "Enter")


def test_names_stay_text(show, tmp_path):
    page = show(awkward_graph().saved(tmp_path / "page.html"))
    for name in AWKWARD_NAMES:
        find(page, name)
        assert page.text_content("aside h2") == page.text_content(".selected title") == name
    assert page.locator("img").count() == 0 and page.title() == "TensorFlow graph"
    assert page.locator(".edge.control path").evaluate("e => getComputedStyle(e).strokeDasharray") != "none"


def test_scopes_fold_and_nodes_show_attributes(show, tmp_path):
    g = Sketch()
    g.LeakyRelu(g.Neg(g.input("a"), name="layer/neg"), name="layer/act", alpha=0.5)
    page = show(g.saved(tmp_path / "page.html"))
    page.click(".node:has-text('LeakyRelu')")
    assert "alpha = 5.0" in page.text_content("aside")
    assert page.locator(".edge text").all_text_contents() == ["3x3", "3x3"]
    page.click(".open > text")
    assert page.locator(".node").count() == 1
    page.click(".folded")
    assert page.locator(".node").count() == 3


def test_a_call_leads_to_its_function(show, tmp_path):
    graph = tfg.graph_of(tfg.load(ROOT / "examples/functions.mlir"))
    caller = next(node for node in graph.nodes if tfg.resolve_call(node))
    run("tfg-opt", ROOT / "examples/functions.mlir", "-o", tmp_path / "page.html")
    page = show(tmp_path / "page.html")
    find(page, caller.node_name)
    page.click("aside button:has-text('(function)')")
    assert page.locator(".open.selected").count() == 1
    for _ in range(6):
        page.click("#unfold")
    assert page.locator(".folded").count() == 0


def test_a_difference_is_coloured(show, tmp_path):
    dense = ROOT / "examples/dense.pbtxt"
    run("tfg-opt", dense, "-p", "tfg-cse", "-o", tmp_path / "new.pb")
    run("tfg-diff", dense, tmp_path / "new.pb", "-o", tmp_path / "page.html", check=False)
    page = show(tmp_path / "page.html")
    assert page.text_content(".node.removed title") == "logits_again"
    assert page.text_content(".node.changed title") == "gate"
    assert (
        len(set(page.locator(".node rect").evaluate_all("all => all.map(e => getComputedStyle(e).fill)")))
        == 3
    )
