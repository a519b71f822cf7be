"""Writes docs/passes.md from the passes' docstrings and options. With --check, fails if it is out of date."""

import sys
from pathlib import Path

from tfg_dialect.tools.pass_help import describe_pass
from tfg_dialect.transforms.infrastructure.registry import PASSES

HEAD = """# Passes

Run them with `tfg-opt -p PASS,PASS{option=value}`. Options are separated by spaces, and a value with
`/` or `:` goes in double quotes. `tfg-opt --help-pass PASS` prints the same text as this page, which
`scripts/write_pass_reference.py` writes from the code.
"""

page = Path(__file__).resolve().parents[1] / "docs" / "passes.md"
text = HEAD + "".join(f"\n## {describe_pass(PASSES[name]())}\n" for name in sorted(PASSES))
if sys.argv[1:] != ["--check"]:
    page.write_text(text)
elif page.read_text() != text:
    sys.exit(f"{page} is out of date; run {sys.argv[0]}")
