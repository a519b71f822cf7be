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


STATE = {
    "seeded numbers": lambda f: f.RandomUniform(f.constant([2], I32), dtype=F32, seed=1, seed2=2),
    "other numbers": lambda f: f.RandomUniform(f.constant([2], I32), dtype=F32),
    "a queue": lambda f: f.QueueSizeV2(f.FIFOQueueV2(component_types=[F32])),
    "a named queue": lambda f: f.QueueSizeV2(f.FIFOQueueV2(component_types=[F32], shared_name="q")),
}


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("state", STATE)
def test_calls_that_share_the_state_of_a_kernel_keep_one_function(state, count):
    g = Sketch()
    define(g.module, "inner", [], STATE[state])
    outer = define(g.module, "f", [I32], lambda f, _: f.node("inner").outputs[0])
    types = [tfg.dtype_of(outer.returns[0].type)]
    arguments = (g.body.constant(number, I32) for number in range(count))
    g.Pack([g.StatefulPartitionedCall([x], f=FuncAttr.of("f"), Tout=types) for x in arguments], name="out")
    tfg.choose_interface(g.module, fetches=["out"])
    tfg.run_passes(g.module, "tfg-optimize")
    is_shared = count > 1 and state in ("seeded numbers", "a queue")
    assert list(tfg.functions_of(g.module)) == ["f"] * is_shared


@pytest.mark.parametrize("store", ["Stage", "FIFOQueue"])
def test_a_buffer_is_shared_through_a_store(store):
    g = Sketch()
    x = g.input("x", [1, 1])
    stored, twin = g.Square(x), g.Square(x)
    if store == "Stage":
        taken = g.Unstage(dtypes=[F32], shared_name="s", after=[g.Stage([stored], shared_name="s")])
    else:
        queue = g.FIFOQueue(component_types=[F32])
        taken = g.QueueDequeue(queue, component_types=[F32], after=[g.QueueEnqueue(queue, [stored])])
    g.Neg(twin, after=[g.InplaceAdd(taken, g.body.constant([0], I32), x)])
    tfg.run_passes(g.module, "tfg-cse")
    assert stored.parent is not None and twin.parent is not None
