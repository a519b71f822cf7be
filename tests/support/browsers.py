"""Headless browsers, and the HTML page as a person uses it: with real keys, clicks and touches."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

_NOTE_ERRORS = """
window.errors = [];
addEventListener('error', (event) => errors.push(event.message));
addEventListener('securitypolicyviolation', (event) => errors.push(`a request for ${event.blockedURI}`));
"""


def _program(*names):
    """Selenium would download a driver that it is not given."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"there is no {names[0]} on the PATH")


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium", "chromium-browser", "google-chrome")
    for flag in ["headless", "disable-background-networking", "disable-component-update", "disable-sync"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("dom.w3c_touch_events.enabled", 1)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(path.as_uri() + fragment)
        return self.ready()

    def ready(self):
        self.wait(lambda: self.all("body[data-ready]"))
        self.driver.execute_script(_NOTE_ERRORS)
        return self

    def errors(self):
        return self.driver.execute_script("return window.errors ?? []")

    def wait(self, condition):
        WebDriverWait(self.driver, 30, 0.02).until(lambda _: condition())

    def settle(self):
        """Lets the browser draw twice, after which it has reported any change of size."""
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def resize(self, width, height):
        self.driver.set_window_size(width, height)
        self.wait(lambda: self.driver.execute_script("return innerWidth") <= max(width, 500))
        self.settle()

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def one(self, selector, text=""):
        """The first match that has `text` in it."""
        index = next(i for i, content in enumerate(self.texts(selector)) if text in content)
        return self.all(selector)[index]

    def box(self, name):
        """The box of a node or a scope, or the heading of an open scope."""
        return self.all("#scene title")[self.texts("#scene title").index(name)].find_element(By.XPATH, "..")

    def section(self, title):
        """The rows under a heading of the panel."""
        script = """const heading = [...document.querySelectorAll('#details h3')].find((h) => h.textContent.startsWith(arguments[0]));
            return [...heading.nextElementSibling.children].map((row) => row.textContent)"""  # noqa: E501
        return self.driver.execute_script(script, title)

    def rect(self, element):
        return self.driver.execute_script("return arguments[0].getBoundingClientRect().toJSON()", element)

    def is_on_canvas(self, element):
        inner, outer = self.rect(element), self.rect(self.one("#canvas"))
        before = [(outer["left"], inner["left"]), (inner["right"], outer["right"])]
        before += [(outer["top"], inner["top"]), (inner["bottom"], outer["bottom"])]
        return all(a <= b + 4 for a, b in before)

    @property
    def view(self):
        """The scale, and the offsets of the scene."""
        return self.driver.execute_script(
            "const { a, e, f } = document.querySelector('#scene').getCTM(); return [a, e, f]"
        )

    @property
    def heading(self):
        return self.text("#details h2")

    @property
    def focus(self):
        return self.driver.switch_to.active_element

    def click(self, target, text=""):
        element = self.one(target, text) if isinstance(target, str) else target
        self.driver.execute_script(
            "arguments[0].closest('svg') || arguments[0].scrollIntoView({block: 'nearest'})", element
        )
        ActionChains(self.driver, duration=0).click(element).perform()

    def press(self, *keys, holding=None):
        actions = ActionChains(self.driver, duration=0)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding)
        else:
            actions.send_keys(*keys)
        actions.perform()

    def search(self, text):
        """Types over what the search box has."""
        self.click("#search")
        self.press("a", holding=Keys.CONTROL)
        self.press(text)

    def find(self, text):
        self.search(text)
        self.press(Keys.ENTER)

    def gesture(self, kind, *strokes):
        """Moves a `mouse`, or one finger of a `touch` for each stroke, along points of the window."""
        builder = ActionBuilder(self.driver, mouse=PointerInput(kind, f"{kind} 0"))
        pointers = [builder.add_pointer_input(kind, f"{kind} {n}") for n in range(1, len(strokes))]
        for pointer, (first, *rest) in zip([builder.pointer_action.source, *pointers], strokes, strict=True):
            pointer.create_pointer_move(0, *map(round, first), origin="viewport")
            pointer.create_pointer_down(button=0)
            for point in rest:
                pointer.create_pointer_move(20, *map(round, point), origin="viewport")
            pointer.create_pointer_up(0)
        builder.perform()
        self.settle()
