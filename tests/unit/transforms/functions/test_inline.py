"""Inlining from Python, and its cost in nodes."""

import pytest
from support.programs import F32, define, graph_builder

import tfg_dialect as tfg
from tfg_dialect import DType, FuncAttr, TfgError
from tfg_dialect.semantics.analysis.calls import resolve_reference
from tfg_dialect.transforms.rewriting.functions.inliner import Inliner


def test_a_branch_is_inlined_with_given_operands():
    module = tfg.new_module()
    define(module, "negate", [F32], lambda g, x: g.Neg(x))
    body, g = graph_builder(module)
    x, branch = g.Placeholder(dtype=F32), FuncAttr.of("negate")
    node = g.node("If", g.constant(True, DType.BOOL), [x], then_branch=branch, else_branch=branch, Tout=[F32])
    g.Abs(node.outputs[0])
    Inliner(module).inline(body, node, resolve_reference(module, branch), [x])
    tfg.run_passes(module, "tfg-trim-functions")
    assert [node.op_type for node in body.nodes] == ["Placeholder", "Const", "Neg", "Abs"]


def levels(depth, step, **attrs):
    module = tfg.new_module()
    define(module, "f0", [F32], lambda g, x: g.Neg(x))
    for level in range(depth):
        define(module, f"f{level + 1}", [F32], lambda g, x, inner=f"f{level}": step(g, inner, x), **attrs)
    body, g = graph_builder(module)
    g.node(f"f{depth}", g.Placeholder(dtype=F32))
    return module, body


def call_once(g, inner, x):
    return g.Sin(g.node(inner, x).outputs[0])


def test_a_long_chain_gives_a_linear_result():
    module, body = levels(1500, call_once)
    tfg.run_passes(module, "tfg-inline")
    assert len(body.nodes) == 1503
    assert sum(len(function.nodes) for function in tfg.functions_of(module).values()) == 3001
    assert max(len(node.node_name) for node in body.nodes) < 300


def test_a_doubling_program_is_refused_before_any_change():
    module, _ = levels(60, lambda g, inner, x: g.node(inner, g.node(inner, x).outputs[0]).outputs[0])
    before = tfg.to_bytes(module)
    with pytest.raises(TfgError, match="more than 1000000 nodes"):
        tfg.run_passes(module, "tfg-optimize-functions")
    assert tfg.to_bytes(module) == before
