"""The column "folds" of docs/ops.md agrees with what constant folding does."""

import numpy as np
import pytest
from support.commands import ROOT
from support.sketch import Sketch

import tfg_dialect as tfg

FLOATS = np.array([[4, 1], [1, 9]], np.float32)
NO, ALL, NO_FLOATS, EXACT_FLOATS = "no", "all", "no floats", "exact floats"


def claim_for(op):
    lines = (ROOT / "docs/ops.md").read_text().splitlines()
    header, row = (
        [cell.strip() for cell in next(line for line in lines if line.startswith(f"| {start} |")).split("|")]
        for start in ("op", op)
    )
    return row[header.index("folds")]


def is_folded(op, inputs, attrs, options=""):
    g = Sketch()
    g.body.add(op, [*map(g.body.constant, inputs)], attrs, name="out")
    tfg.choose_interface(g.module, fetches=["out:0"])
    tfg.run_passes(g.module, f"tfg-constant-folding{options}")
    return all(node.op_type != op for node in tfg.Body(tfg.graph_of(g.module)).nodes)


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "claim"),
    [
        ("Svd", [FLOATS], {}, NO),
        ("Qr", [FLOATS], {}, NO),
        ("SelfAdjointEigV2", [FLOATS], {}, NO),
        ("TopK", [FLOATS.astype(np.int32)], {"k": 1}, NO),
        ("TopKV2", [FLOATS, np.int32(1)], {}, ALL),
        ("Neg", [FLOATS], {}, ALL),
        ("Relu", [FLOATS], {}, EXACT_FLOATS),
        ("Exp", [FLOATS], {}, NO_FLOATS),
        ("Cholesky", [FLOATS], {}, NO_FLOATS),
    ],
)
def test_an_op_folds_as_the_page_says(op, inputs, attrs, claim):
    assert claim_for(op) == claim
    assert is_folded(op, inputs, attrs) == (claim in (ALL, EXACT_FLOATS))
    assert is_folded(op, inputs, attrs, "{fast-math=true}") == (claim != NO)
