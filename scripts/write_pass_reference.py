"""Writes docs/passes.md from the passes' docstrings and options. With --check, fails if it is out of date."""

import sys
from importlib import import_module
from pathlib import Path

from tfg_dialect.tools.pass_help import describe_pass, summary_of
from tfg_dialect.transforms.infrastructure.registry import PASSES

HEAD = """# Passes

This page describes every built-in pass and its options. To ship a model you usually need only
[`tfg-freeze`](#tfg-freeze) and [`tfg-optimize`](#tfg-optimize), and the exports run both for you. Run passes with
`tfg-opt -p 'PASS,PASS{option=value}'`, as [Command line](command-line.md#options-of-passes) explains.

The descriptions use these terms:

- The [interface](concepts.md#the-interface) is the set of names that callers use. *Feeds* are the tensors that they
  supply, *fetches* are the tensors that they read, and *targets* are the nodes that they run.
- A node is *pure* if it has no side effects and its results depend only on its inputs.
- A *remark* is a [message](command-line.md#remarks) that is neither an error nor a warning.
- A *generic* function is one whose types or attributes each call supplies.
- Control flow is *lowered* if TensorFlow [expands it before a run](safety.md#what-a-control-edge-waits-for).
- [Control tokens](concepts.md#control-tokens), [dead values](concepts.md#dead-values) and
  [regions](concepts.md#regions) are explained in Concepts.

`tfg-opt --help-pass PASS` prints the same descriptions. `scripts/write_pass_reference.py` generates this page from the
code.

## Passes by task
"""

# The index starts with the folders of transforms/ that ship a model. The others follow by name.
FIRST_FAMILIES = ["pipelines", "cutting", "precision", "convolutions", "layout", "backends"]


def index() -> str:
    """One table for each family, under the docstring of its package."""
    rows: dict[str, list[str]] = {family: [] for family in FIRST_FAMILIES}
    for name in sorted(PASSES):
        pass_class = PASSES[name]()
        family = pass_class.__module__.split(".")[-2]
        rows.setdefault(family, []).append(f"| [`{name}`](#{name}) | {summary_of(pass_class)} |\n")
    text = ""
    for family in [*FIRST_FAMILIES, *sorted(rows.keys() - FIRST_FAMILIES)]:
        title = import_module(f"tfg_dialect.transforms.{family}").__doc__
        text += f"\n**{title}**\n\n| pass | what it does |\n|---|---|\n{''.join(rows[family])}"
    return text


page = Path(__file__).resolve().parents[1] / "docs" / "passes.md"
text = HEAD + index() + "".join(f"\n## {describe_pass(PASSES[name]())}\n" for name in sorted(PASSES))
if sys.argv[1:] != ["--check"]:
    page.write_text(text)
elif page.read_text() != text:
    sys.exit(f"{page} is out of date; run {sys.argv[0]}")
