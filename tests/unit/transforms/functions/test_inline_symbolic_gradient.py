"""Differentiation takes gradient rules from outside."""

from support.programs import F32, define, graph_builder

import tfg_dialect as tfg
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations


@temporary_registrations()
def test_a_gradient_rule_can_be_added():
    @tfg.gradient_rule("Softplus")
    def softplus(g, node, dy):
        return [g.Mul(dy, g.Sigmoid(node.inputs[0]))]

    module = tfg.new_module()
    define(module, "f", [F32], lambda g, x: g.Softplus(x))
    body, g = graph_builder(module)
    x = g.Placeholder(dtype=F32)
    g.SymbolicGradient([x, x], f="f", Tout=[F32])
    tfg.run_passes(module, "tfg-inline-symbolic-gradient")
    assert [node.op_type for node in body.nodes] == ["Placeholder", "Sigmoid", "Mul", "Identity"]
