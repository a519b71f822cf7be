"""xDSL's own methods and passes work on this IR."""

import pytest
from support.commands import ROOT
from support.protos import float_node, message, placeholder

import tfg_dialect as tfg
from tfg_dialect.xdsl_internals import set_operand


@pytest.mark.parametrize("name", ["cse", "dce", "canonicalize"])
def test_stock_passes_leave_nodes_alone(name):
    module = tfg.load(ROOT / "examples/dense.pbtxt")
    before = tfg.to_text(module)
    tfg.run_passes(module, name)
    assert tfg.to_text(module) == before


def test_a_clone_is_equivalent_whatever_the_order_of_its_nodes():
    nodes = [float_node("a", "Neg", "x"), placeholder("x"), placeholder("y")]
    module = tfg.from_proto(message(" ".join(nodes)))
    clone = module.clone()
    assert module.is_structurally_equivalent(clone)
    user, _, other = tfg.graph_of(clone).nodes
    set_operand(user, 0, other.results[0])
    assert not module.is_structurally_equivalent(clone)


def test_a_clone_of_a_function_may_be_added_before_it_is_renamed():
    module = tfg.load(ROOT / "examples/functions.mlir")
    before = dict(tfg.functions_of(module))
    module.body.block.add_op(clone := next(iter(before.values())).clone())
    clone.sym_name = "clone"
    assert tfg.functions_of(module) == before | {"clone": clone}


def test_a_wide_node_keeps_the_contract_of_operands_when_one_is_set():
    body = tfg.Body(tfg.graph_of(tfg.from_proto(message(placeholder("x") + placeholder("y")))))
    x, y = body.value("x"), body.value("y")
    edited, built = body.add("AddN", [[x] * 100]), body.add("AddN", [[y] + [x] * 99])
    assert edited.operands != built.operands
    set_operand(edited, 0, y)
    assert edited.operands == built.operands and built.operands == edited.operands
    assert (hash(edited.operands), edited.operand_types) == (hash(built.operands), built.operand_types)
