"""Each pass has a lit file of its own, at the place that mirrors its source."""

import re
from pathlib import Path

import pytest

from tfg_dialect.transforms.infrastructure.registry import PASSES


@pytest.mark.parametrize("name", PASSES)
def test_the_pass_has_a_file_that_runs_it(name):
    _, *folders, file = PASSES[name]().__module__.split(".")
    text = Path(__file__).parent.joinpath(*folders, f"{file}.mlir").read_text()
    assert re.search(rf"^// RUN: .*{name}(?![\w-])", text, re.MULTILINE)
