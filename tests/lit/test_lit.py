from pathlib import Path

import pytest
from support.commands import run

LIT = Path(__file__).parent
CASES = sorted(
    path
    for path in LIT.rglob("*")
    if path.suffix in (".mlir", ".pbtxt", ".test") and "Inputs" not in path.parts
)


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.relative_to(LIT).as_posix())
def test_lit(case, tmp_path):
    run("lit", "--verbose", f"--param=output={tmp_path}", case)
