"""TensorFlow finds no difference after random passes on random programs. TFG_PROGRAMS sets their number."""

import os
import re
import sys
from collections import Counter

import pytest
from support.commands import ROOT

PROGRAMS = int(os.environ.get("TFG_PROGRAMS", 200))
PARTS = 2  # One for each worker.


def fuzz(reference, folder, seeds, *flags):
    """How often each outcome came, and what the command printed."""
    script = ROOT / "scripts/fuzz.py"
    done = reference.python(script, seeds, "--python", sys.executable, "-o", folder, *flags, check=False)
    assert "programs:" in done.stdout, done.stderr
    rows = (folder / "outcomes.tsv").read_text().splitlines()
    return Counter(row.split("\t")[1] for row in rows), done.stdout


@pytest.mark.parametrize("part", range(PARTS))
def test_results_stay(reference, tmp_path, part):
    count = PROGRAMS // PARTS
    outcomes, printed = fuzz(reference, tmp_path, f"{part * count}:{(part + 1) * count}", "--no-reduce")
    assert set(outcomes) <= {"same", "same, up to an error"}, printed
    assert outcomes["same"] > 0.9 * count


def test_a_pass_that_changes_results_is_found_and_reduced(reference, tmp_path):
    """Stripping checks changes whether a program fails, which is the point of that pass."""
    flags = ["-p", "tfg-cse", "-p", "tfg-strip-debug", "-p", "tfg-toposort"]
    _, printed = fuzz(reference, tmp_path, "0:100", *flags)
    assert re.search(r"lost error after tfg-strip-debug \[[a-z ]*check", printed)
    sizes = [
        [file.stat().st_size for file in tmp_path.glob(f"*/{name}.pbtxt")] for name in ("original", "reduced")
    ]
    assert 0 < sum(sizes[1]) < sum(sizes[0]) / 2

    outcomes, printed = fuzz(reference, tmp_path, "0:102", *flags, "--resume")
    assert outcomes.total() == 102
    assert "102 programs:" in printed
