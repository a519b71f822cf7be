"""Differentiation takes gradient rules from outside, and variables of both kinds."""

import pytest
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


def gradients_after_inlining(module, body, inputs, dtypes, controls=()):
    body.add("SymbolicGradient", [inputs], {"f": "f", "Tout": dtypes}, name="d", controls=controls)
    tfg.choose_interface(module, fetches=[f"d:{index}" for index in range(len(dtypes))])
    tfg.run_passes(module, "tfg-inline-symbolic-gradient")
    return [x.tolist() for x in tfg.Interpreter(module).run().values()]


def with_resource_variable(function):
    module = tfg.new_module()
    define(module, "f", [tfg.DType.RESOURCE, F32], function)
    body, g = graph_builder(module)
    handle = g.VarHandleOp(dtype=F32, shape=(2,), shared_name="v")
    assigned = g.node("AssignVariableOp", handle, g.constant([2, 3], F32))
    return module, body, [handle, g.constant([5, 7], F32), g.constant([1, 10], F32)], assigned.control


def test_a_reference_variable_is_differentiated_as_its_value():
    module = tfg.new_module()
    define(module, "f", [F32, F32], lambda g, v, x: g.Mul(v, x))
    body, g = graph_builder(module)
    variable = g.Assign(g.VariableV2(dtype=F32, shape=(2,)), g.constant([2, 3], F32))
    inputs = [variable, g.constant([5, 7], F32), g.constant([1, 10], F32)]
    assert gradients_after_inlining(module, body, inputs, [F32, F32]) == [[5, 70], [2, 30]]


def test_a_write_still_happens_and_nothing_flows_back_through_it():
    def doubling_first(g, handle, x):
        write = g.node("AssignAddVariableOp", handle, g.ReadVariableOp(handle, dtype=F32))
        read = tfg.Body(write.parent_op()).add(
            "ReadVariableOp", [handle], {"dtype": F32}, controls=[write.control]
        )
        return g.Mul(read.outputs[0], x)

    module, body, inputs, assigned = with_resource_variable(doubling_first)
    assert gradients_after_inlining(module, body, inputs, [F32, F32], [assigned]) == [[5, 70], [4, 60]]


def test_a_gradient_of_another_type_than_the_variable_is_not_derived():
    module, body, inputs, assigned = with_resource_variable(lambda g, v, x: g.ReadVariableOp(v, dtype=F32))
    with pytest.raises(tfg.Unsupported, match="no gradient function"):
        gradients_after_inlining(module, body, inputs, [tfg.DType.FLOAT64, F32], [assigned])
