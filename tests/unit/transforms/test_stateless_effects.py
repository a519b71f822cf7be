"""Ops whose signatures are stateless, but which are no functions of their inputs."""

import pytest
from support.programs import F32, define
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType, FuncAttr

I32, TEXT = DType.INT32, DType.STRING
NODES = {
    "FractionalMaxPool": lambda g, x, _: g.FractionalMaxPool(x, pooling_ratio=[1.0, 1.5, 1.5, 1.0]),
    "FractionalAvgPool": lambda g, x, _: g.FractionalAvgPool(x, pooling_ratio=[1.0, 1.5, 1.5, 1.0]),
    "MatchingFiles": lambda g, _, text: g.MatchingFiles(text),
    "TensorArrayReadV2": lambda g, x, text: g.TensorArrayReadV2(text, g.body.node("index"), x, dtype=F32),
    "XlaAllReduce": lambda g, x, _: g.XlaAllReduce(
        x, g.body.node("index"), reduce_op="Add", mode="CrossReplica"
    ),
    "TensorSummary": lambda g, x, _: g.TensorSummary(x),
}


@pytest.mark.parametrize("op_type", NODES)
def test_two_alike_are_neither_merged_nor_folded(op_type):
    g = Sketch()
    x, text = g.body.constant([[[[1.0]] * 4] * 4], F32), g.body.constant(b"t", TEXT)
    g.body.constant(0, I32, name="index")
    g.Pack([NODES[op_type](g, x, text).outputs[0] for _ in range(2)], name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    tfg.run_passes(g.module, "tfg-optimize")
    assert [node.op_type for node in tfg.graph_of(g.module).nodes].count(op_type) == 2


def test_a_summary_keeps_the_name_that_it_writes():
    g = Sketch()
    define(g.module, "f", [F32], lambda f, x: f.TensorSummary(x))
    name = tfg.functions_of(g.module)["f"].nodes[0].node_name = "a_long_tag"
    g.PartitionedCall([g.input("x", ())], f=FuncAttr.of("f"), Tout=[TEXT], name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    tfg.run_passes(g.module, "tfg-name-compress,tfg-optimize")
    assert b"\x0a" + name.encode() in tfg.Interpreter(g.module).run({"x": 1})["out"].item()


@pytest.mark.parametrize("is_sorted", [True, False])
def test_the_largest_values_fold_only_if_their_order_is_defined(is_sorted):
    g = Sketch()
    top = g.TopKV2(g.body.constant([1, 5, 3, 4], F32), g.body.constant(3, I32), sorted=is_sorted)
    g.Neg(top.outputs[0], name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    tfg.run_passes(g.module, "tfg-optimize")
    assert (top.parent is None) == is_sorted
