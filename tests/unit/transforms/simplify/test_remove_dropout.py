"""Where dropout stays, a remark names passes that help, and they do."""

import logging

from support.programs import F32, define
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect.ir.regions import nested_nodes


def test_a_rate_from_outside_a_branch(caplog):
    def dropped(g, x, rate):
        mask = g.GreaterEqual(g.RandomUniform(g.Shape(x), dtype=F32), rate)
        return g.SelectV2(mask, x, 0.0)

    g = Sketch()
    define(g.module, "dropped", [F32, F32], dropped)
    define(g.module, "kept", [F32, F32], lambda g, x, _: g.Neg(x))
    condition, rate = g.input("c", (), tfg.DType.BOOL), g.body.constant(0, F32)
    g.If(condition, [g.input("x"), rate], Tout=[F32], then_branch="dropped", else_branch="kept", name="out")
    with caplog.at_level(logging.INFO, "tfg_dialect"):
        tfg.run_passes(g.module, "tfg-optimize")
    assert "its rate is an argument of its function; see tfg-propagate-const" in caplog.text
    tfg.run_passes(g.module, "tfg-propagate-const,tfg-optimize")
    assert "RandomUniform" not in {node.op_type for node in nested_nodes(g.module)}
