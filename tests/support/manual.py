"""Runs the examples of one page of the manual in the current folder. It needs nothing else of the checkout.

A block whose first line is a comment with just a file's name is written to that file. The other Python blocks
are one program.
"""

import doctest
import re
import subprocess
import sys
from pathlib import Path

import tfg_dialect as tfg

BLOCK = re.compile(r"^```(python|console|mlir)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE = re.compile(r"(?:#|//) ([\w.]+\.(?:py|mlir))\n")


def run_page(page):
    blocks = BLOCK.findall(page.read_text())
    if program := "\n".join(
        code for language, code in blocks if language == "python" and not FILE.match(code)
    ):
        Path("page.py").write_text(program)
        subprocess.run([sys.executable, "page.py"], check=True)
    for language, code in blocks:
        if named := FILE.match(code):
            Path(named[1]).write_text(code)
        if language == "mlir":
            tfg.parse(code, page.name)
        for step in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:] if language == "console" else ():
            command, expected = re.split(r"(?<!\\)\n", step, maxsplit=1)
            done = subprocess.run(
                ["bash", "-c", f"exec 2>&1; {command}"], capture_output=True, errors="replace"
            )
            is_as_shown = doctest.OutputChecker().check_output(expected, done.stdout, doctest.ELLIPSIS)
            if not is_as_shown or (done.returncode and "error:" not in expected):
                sys.exit(f"$ {command}\n{done.stdout}exit status {done.returncode}")


if __name__ == "__main__":
    run_page(Path(sys.argv[1]))
