"""The limits on turning functions into regions."""

import pytest
from support.commands import ROOT
from support.programs import F32, define, graph_builder

import tfg_dialect as tfg
from tfg_dialect.ir.regions import MAX_REGION_DEPTH, nested_nodes, region_depth


@pytest.fixture
def module():
    return tfg.load(ROOT / "examples/loop.mlir")


def branching_chain(length, both):
    module = tfg.new_module()

    def branch(g, p, x, callee):
        other = callee if both else "f0"
        return g.node("If", p, [p, x], then_branch=callee, else_branch=other, Tout=[F32]).outputs[0]

    define(module, "f0", [tfg.DType.BOOL, F32], lambda g, p, x: g.node("Neg", x).outputs[0])
    for level in range(length):
        define(
            module, f"f{level + 1}", [tfg.DType.BOOL, F32], lambda g, p, x, n=level: branch(g, p, x, f"f{n}")
        )
    body, g = graph_builder(module)
    branch(g, body.constant(True).outputs[0], body.constant(2.0, F32).outputs[0], f"f{length}")
    return module


def test_deep_nesting_stops_at_the_limit():
    module = branching_chain(MAX_REGION_DEPTH + 5, both=False)
    tfg.run_passes(module, "tfg-functional-to-region,tfg-trim-functions,tfg-cse")
    module = tfg.parse(tfg.to_text(module))
    assert max(map(region_depth, nested_nodes(module))) == MAX_REGION_DEPTH
    assert [*tfg.Interpreter(module).run().values()] == [-2]


def test_exponential_growth_is_refused():
    with pytest.raises(tfg.TfgError, match="more than 1000 nodes"):
        tfg.run_passes(branching_chain(30, both=True), "tfg-functional-to-region{max-nodes=1000}")
