"""Runs each lit file as a test of its own."""

from pathlib import Path

import pytest
from support.commands import run, warm_commands

LIT = Path(__file__).parent
FILES = sorted(
    path
    for path in LIT.rglob("*")
    if path.suffix in (".mlir", ".pbtxt", ".test") and "Inputs" not in path.parts
)


@pytest.mark.parametrize("file", FILES, ids=lambda path: path.relative_to(LIT).as_posix())
def test_lit(file, tmp_path):
    parameters = [f"--param=output={tmp_path}", f"--param=commands={warm_commands()}"]
    assert run("lit", "--verbose", *parameters, file).stdout.count("PASS: tfg-opt ::") == 1
