"""Listing and rewriting the functions that a node refers to."""

import pytest

import tfg_dialect as tfg
from tfg_dialect import Association


@pytest.fixture
def callers():
    module = tfg.parse("""
        tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
          %0 = f device("/cpu:0") name("call") {N = 1}
          %1 = SymbolicGradient [%0] name("gradient") {f = #tf_type.func<@f, {}>}
          %2 = TPUPartitionedCall name("tpu") {f = #tf_type.func<@f, {N = 2}>}
          %3 = Custom name("list") {branches = [#tf_type.func<@f, {}>, #tf_type.func<@f, {}>]}
          %4 = XlaHostCompute name("host") {shape_inference_graph = #tf_type.func<@f, {}>}
        }
        tfg.func @f() { return }
        tfg.func @g() { return }""")
    return tfg.Body(tfg.graph_of(module))


def test_associated_functions_are_listed(callers):
    kinds = {
        node.node_name: [found.kind for found in tfg.associated_functions(node)] for node in callers.nodes
    }
    assert kinds == {
        "call": [Association.CALL],
        "gradient": [Association.GRADIENT],
        "tpu": [Association.ATTRIBUTE],
        "list": [Association.ATTRIBUTE] * 2,
        "host": [],
    }


def test_associated_functions_are_rewritten(callers):
    for node in callers.nodes[:-1]:
        tfg.rewrite_associated_function(callers, node, tfg.associated_functions(node)[-1], "g")
    tfg.verify(callers.module)
    graph_def = tfg.to_graph_def(callers.module)
    call, gradient, tpu, listed, _ = graph_def.node
    assert (call.name, call.op, call.device, call.attr["N"].i, gradient.input) == (
        "call",
        "g",
        "/cpu:0",
        1,
        ["^call"],
    )
    assert (gradient.attr["f"].func.name, graph_def.library.gradient[0].gradient_func) == ("f", "g")
    assert (tpu.attr["f"].func.name, tpu.attr["f"].func.attr["N"].i, tpu.attr["_orig_f"].s) == ("g", 2, b"f")
    assert [reference.name for reference in listed.attr["branches"].list.func] == ["f", "g"]
