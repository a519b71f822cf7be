"""Editing a function by itself: as a graph, and in its signature."""

import pytest
from support.programs import F32, define

import tfg_dialect as tfg
from tfg_dialect import DType, TensorAttr, TfgError


def stateful(module):
    def build(g, k, v, x):
        write = g.node("AssignVariableOp", v, x)
        after = g.node("Identity", k)
        after.operands = [k, write.control]
        return [after.outputs[0], g.Mul(k, x), x, g.node("NoOp")]

    return define(module, "f", [F32, DType.RESOURCE, F32], build)


def test_a_function_becomes_a_graph_and_comes_back():
    function = stateful(tfg.new_module())
    module = tfg.function_to_graph(function)
    tfg.verify(module)
    assert tfg.to_function_def(tfg.function_from_graph(module, function)) == tfg.to_function_def(function)

    body = tfg.Body(tfg.graph_of(module))
    body.add_controls(body.node("out2_output_node_0"), [body.value("^n/NoOp")])
    returned = tfg.to_function_def(tfg.function_from_graph(module, function)).ret
    assert (returned["out1"], returned["out2"]) == ("n/Mul:z:0", "out2_output_node_0:output:0")


def test_signature_edits():
    module = tfg.new_module()
    function = stateful(module)
    function.resource_ids = {1: 7}
    with pytest.raises(TfgError, match="is float32, not int32"):
        tfg.replace_inputs_with_constants(function, {0: TensorAttr.of(1)})
    with pytest.raises(TfgError, match="no output 3"):
        tfg.remove_outputs(function, [3])
    assert tfg.replace_inputs_with_constants(function, {0: TensorAttr.of(1.0)}) == {1: 0, 2: 1}
    assert tfg.remove_outputs(function, [0, 1]) == {2: 0}
    tfg.verify(module)
    proto = tfg.to_function_def(function)
    assert dict(proto.resource_arg_unique_id) == {0: 7}
    assert (proto.node_def[0].name, proto.node_def[0].op) == ("arg0", "Const")
    assert dict(proto.control_ret) == {"done3": "n/NoOp", "out0": "n/Identity"}
