"""Each test runs in Chromium and in Firefox."""

import pytest
from support import browsers
from support.commands import EXAMPLES, ROOT, run
from support.picture_models import mobile_network


def pytest_addoption(parser):
    parser.addoption(
        "--screenshots", metavar="FOLDER", help="keep a picture of the page as each test leaves it"
    )


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request):
    driver = getattr(browsers, request.param)()
    yield browsers.Page(driver)
    driver.quit()


@pytest.fixture
def page(browser, request):
    browser.resize(1200, 800)
    yield browser
    if folder := request.config.getoption("screenshots", None):
        assert browser.driver.save_screenshot(f"{folder}/{request.node.name}.png")
    assert browser.errors() == []


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    """A folder with the pages that several tests open."""
    folder = tmp_path_factory.mktemp("pages")
    mobile_network(20).saved(folder / "network.html")
    run("tfg-opt", ROOT / "tests/support/models/keras_model", "-o", folder / "keras.html")
    for name, example in [("model", "model"), ("loop", "loop.mlir"), ("functions", "functions.mlir")]:
        run("tfg-opt", EXAMPLES / example, "-o", folder / f"{name}.html")
    return folder
