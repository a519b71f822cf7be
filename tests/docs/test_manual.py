"""Runs the manual's examples, page by page, in a copy of examples/."""

import re
import shutil
from operator import attrgetter

import pytest
from support.commands import ROOT, run
from support.manual import BLOCK

import tfg_dialect as tfg
from tfg_dialect import analysis, lowering, onnx, proving, rewriting, rules

PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text())
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run("warm-python", ROOT / "tests/support/manual.py", page, cwd=tmp_path)


def test_the_api_page_lists_the_public_names():
    listed = set(re.findall(r"`(?:@)?(\w+)", (ROOT / "docs/api.md").read_text()))
    assert (
        not {
            name
            for module in (tfg, rules, lowering, onnx, proving, analysis, rewriting)
            for name in module.__all__
        }
        - listed
    )


def test_the_page_on_onnx_lists_the_functions_for_rules():
    assert {*onnx.ox.__all__} <= {*re.findall(r"`(\w+)`", (ROOT / "docs/onnx.md").read_text())}


def test_each_way_out_in_the_readme_works(tmp_path):
    shutil.copytree(ROOT / "examples/model", tmp_path / "model")
    commands = re.findall(r"`(tfg-opt model/ .*?)`", (ROOT / "README.md").read_text())
    assert len(commands) >= 6
    for *words, output in map(str.split, commands):
        run(*words, output, cwd=tmp_path)
        assert (tmp_path / output).exists()


def test_the_pass_reference_is_current():
    run("warm-python", ROOT / "scripts/write_pass_reference.py", "--check")


def test_the_op_reference_is_current():
    run("warm-python", ROOT / "scripts/write_op_reference.py", "--check")


def test_each_counterpart_of_a_tensorflow_utility_exists():
    rows = re.findall(r"^\| `.*? \| (.*) \|$", (ROOT / "docs/from-tensorflow.md").read_text(), re.MULTILINE)
    names = re.findall(r"`([\w.-]+)`", " ".join(rows))
    passes = (ROOT / "docs/passes.md").read_text()
    assert len(names) > 40
    for name in names:
        assert f"## {name}\n" in passes if name.startswith("tfg-") else attrgetter(name)(tfg), name
