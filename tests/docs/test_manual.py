"""Runs the manual's examples, page by page, in a copy of examples/, and checks its links and its lists."""

import re
import shlex
import shutil
from collections import Counter
from operator import attrgetter
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support.commands import ROOT, run
from support.manual import BLOCK

import tfg_dialect as tfg
from tfg_dialect import analysis, lowering, onnx, proving, rewriting, rules

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
PAGES_WITH_EXAMPLES = [page for page in PAGES if BLOCK.search(page.read_text())]


def without_code_blocks(text):
    return re.sub(r"^ *```.*?^ *```$", "", text, flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchors that GitHub gives to the headings. It numbers those that are repeated."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", without_code_blocks(page.read_text()), re.MULTILINE):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def relative_links(page):
    """The file and the anchor of each link and image, in Markdown or in HTML."""
    prose = re.sub(r"`[^`]*`", "", without_code_blocks(page.read_text()))
    for target in re.findall(r"""(?:\]\(|\b(?:src|href)=")([^\s)"]+)""", prose):
        if not (url := urlsplit(target)).scheme:
            yield (page.parent / url.path).resolve() if url.path else page, url.fragment


def broken_links(page):
    return [
        f"{file.name}#{anchor}" if anchor else file.name
        for file, anchor in relative_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    assert broken_links(page) == []


def test_each_kind_of_broken_link_is_found(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "## 1. The `op`'s name\n"
        "```python\n# comment\nf[0](code)\n```\n"
        "[good](#1-the-ops-name), [`good`](page.md), [outside](https://xdsl.dev), `f[0](code)`\n"
        '[a\nfile](gone.md), ![an image](gone.svg), <img src="gone.png">, [an anchor](page.md#comment)\n'
    )
    assert broken_links(page) == ["gone.md", "gone.svg", "gone.png", "page.md#comment"]


def test_the_readme_links_to_every_page():
    linked = {README, *(file for file, _ in relative_links(README))}
    assert [page.name for page in PAGES if page not in linked] == []


@pytest.mark.parametrize("page", PAGES_WITH_EXAMPLES, ids=lambda page: page.name)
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


def test_each_command_in_the_readmes_table_works(tmp_path):
    shutil.copytree(ROOT / "examples/model", tmp_path / "model")
    commands = re.findall(r"`(tfg-opt model/ .*?)`", README.read_text())
    assert len(commands) >= 6
    for *words, output in map(shlex.split, commands):
        run(*words, output, cwd=tmp_path)
        assert (tmp_path / output).exists()
        (shutil.rmtree if output.endswith("/") else Path.unlink)(tmp_path / output)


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
