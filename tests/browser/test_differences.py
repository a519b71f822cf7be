"""The page that tfg-diff writes."""

import pytest
from selenium.webdriver import Keys
from support.commands import EXAMPLES, run
from support.picture_models import with_function_attribute

import tfg_dialect as tfg

RED = "rgb(198, 40, 40)"


def page_of(old, new, folder):
    run("tfg-diff", old, new, "-o", folder / "page.html", check=False)
    return folder / "page.html"


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("merged")
    run("tfg-opt", EXAMPLES / "dense.pbtxt", "-p", "tfg-cse", "-o", folder / "new.pb")
    return page_of(EXAMPLES / "dense.pbtxt", folder / "new.pb", folder)


def test_the_list_of_differences_stays_and_steps(page, merged):
    page.open(merged)
    assert page.text("#status") == "1 node changed, 1 node removed."
    assert page.texts(".node.removed title") == ["logits_again"] and page.texts(".node.changed title") == [
        "gate"
    ]
    assert (
        len(
            {
                page.box(n).find_element("tag name", "rect").value_of_css_property("fill")
                for n in ("logits_again", "gate", "out")
            }
        )
        == 3
    )
    page.click("#results a", "gate")
    assert page.section("Difference") == ["input 0: logits_again -> logits"]
    page.click("#previous")
    assert page.heading == "logits_again" and page.text("#results h2") == "1 of 2 differences"
    page.press("n")
    assert page.heading == "gate"
    page.find("out")
    page.press(Keys.ESCAPE)
    assert page.text("#results h2") == "2 of 2 differences"
    page.find("out")
    page.click("#overview")
    assert page.heading.endswith("new.pb") and page.text("#results h2") == "2 differences"


def test_a_removed_node_shows_its_old_edges_in_red(page, merged):
    page.open(merged).click(page.box("logits_again"))
    assert page.section("Used by") == ["edge removed gate Sigmoid"] and len(page.section("Inputs")) == 2
    assert {wire.value_of_css_property("stroke") for wire in page.all(".wire path")} == {RED}
    assert len({wire.get_attribute("d") for wire in page.all(".wire path")}) == 3


def test_no_difference_and_a_changed_attribute_each_say_what_they_are(page, tmp_path):
    for number in (1, 2):
        tfg.save(with_function_attribute(EXAMPLES / "functions.mlir", number), tmp_path / f"{number}.pb")
    page.open(page_of(tmp_path / "1.pb", tmp_path / "1.pb", tmp_path))
    assert page.text("#status").startswith("No differences") and not page.one("#results").is_displayed()
    page.open(page_of(tmp_path / "1.pb", tmp_path / "2.pb", tmp_path))
    assert page.text("#status") == "No node differs, but the name or attributes of 1 function changed."
    page.click("#next")
    assert page.heading == "twice"
    assert page.section("Difference") == ["tf._note: #tf_type.shape<1> -> #tf_type.shape<2>"]
