"""Unrolled loops keep their results and the order of their side effects, at a cost in step with their length."""

import numpy as np
import pytest
from support.large_graphs import calls_made
from support.programs import F32, define
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.ir.order import reachable
from tfg_dialect.ir.uses import predecessors

I32 = DType.INT32
UNROLL = "tfg-unroll-loops"


def counted_loop(g, count, values, step, **attrs):
    """`step(g, index, *values)` gives the next values, and then any nodes that must run."""
    dtypes = [I32, *(tfg.dtype_of(value) for value in values)]
    define(g.module, "test", dtypes, lambda g, i, *_: g.Less(i, count))
    define(g.module, "step", dtypes, lambda g, i, *rest: [g.AddV2(i, 1), *step(g, i, *rest)])
    return g.While([g.body.constant(0), *values], cond="test", body="step", name="loop", **attrs)


def op_types(g):
    return {node.op_type for node in g.body.nodes}


@pytest.mark.parametrize("is_lowered", [False, True])
@pytest.mark.parametrize("count", [0, 1, 4])
def test_writes_keep_their_order(count, is_lowered):
    def step(g, i, variable):
        doubled = g.Mul(g.node("ReadVariableOp", variable, dtype=I32).outputs[0], 2)
        return [variable, g.node("AssignVariableOp", variable, g.AddV2(doubled, i))]

    g = Sketch()
    variable = g.VarHandleOp(dtype=I32, shape=(), shared_name="v")
    first = g.AssignVariableOp(variable, g.body.constant(1))
    loop = counted_loop(g, count, variable.outputs, step, after=[first], _lower_using_switch_merge=is_lowered)
    g.ReadVariableOp(variable, dtype=I32, name="out", after=[loop])
    assert "out:0" in tfg.check_passes(g.module, f"{UNROLL},tfg-optimize").checked
    assert "While" not in op_types(g)
    assert tfg.Interpreter(g.module).run({})["out"] == {0: 1, 1: 2, 4: 27}[count]


def running_sums(length, written=None):
    def step(g, i, rows, sums, total):
        total = g.AddV2(total, g.TensorListGetItem(rows, i, g.Shape(total), element_dtype=F32))
        return [rows, g.TensorListSetItem(sums, i, total), total]

    g = Sketch()
    shape = g.body.constant([2])
    rows = g.TensorListFromTensor(g.input("x", (length, 2)), shape)
    sums = g.TensorListReserve(shape, g.body.constant(length), element_dtype=F32)
    values = [*rows.outputs, *sums.outputs, *g.input("start", (2,)).outputs]
    loop = counted_loop(g, length if written is None else written, values, step)
    g.TensorListStack(loop.outputs[2], shape, element_dtype=F32, name="out")
    return g


@pytest.mark.parametrize("written", [3, 2])
def test_lists_become_tensors_and_an_unset_item_zeros(written):
    g = running_sums(3, written)
    assert tfg.check_passes(g.module, UNROLL, strict=True).checked == ["out:0"]
    assert not [op for op in op_types(g) if "List" in op] and not tfg.functions_of(g.module)


def test_a_loop_whose_results_are_fetched_leaves_its_name():
    g = running_sums(3)
    tfg.choose_interface(g.module, fetches=["loop:3"])
    assert tfg.check_passes(g.module, UNROLL).checked == ["loop:3"]
    assert "While" not in op_types(g)


def test_a_function_that_nothing_calls_keeps_the_functions_of_its_loop():
    g = running_sums(3)
    dtypes = [tfg.dtype_of(value) for value in g.body.node("loop").inputs]
    define(g.module, "unused", dtypes, lambda g, *values: g.While([*values], cond="test", body="step"))
    tfg.run_passes(g.module, UNROLL)
    assert "While" not in op_types(g) and tfg.functions_of(g.module).keys() == {"test", "step", "unused"}


def test_a_count_that_rests_on_a_fed_constant_is_not_known():
    g = running_sums(3)
    tfg.choose_interface(g.module, feeds=[g.body.node("loop").inputs[0].owner.node_name], fetches=["out"])
    tfg.run_passes(g.module, UNROLL)
    assert "While" in op_types(g)


def test_a_tensor_array_becomes_tensors():
    def step(g, i, array, flow, x):
        return [array, g.TensorArrayWriteV3(array, i, x, flow), g.Sin(x)]

    g = Sketch()
    array = g.TensorArrayV3(g.body.constant(3), dtype=F32)
    flow = counted_loop(g, 3, [*array.outputs, *g.input("x", (2,)).outputs], step).outputs[2]
    size = g.TensorArraySizeV3(array, flow)
    indices = g.Range(g.body.constant(0), size, g.body.constant(1))
    g.TensorArrayGatherV3(array, indices, flow, dtype=F32, name="out")
    assert tfg.check_passes(g.module, f"{UNROLL},tfg-optimize").checked == ["out:0"]
    assert op_types(g) == {"Placeholder", "Sin", "Pack"}


def test_four_times_the_iterations_cost_about_four_times_as_much():
    def cost(length):
        module = running_sums(length).module
        return calls_made(lambda: tfg.run_passes(module, UNROLL))

    cost(2)  # Imports must not count.
    assert cost(200) < 5 * cost(50)


def test_a_long_loop_needs_no_deep_stack():
    g = running_sums(1000)
    tfg.run_passes(g.module, UNROLL)
    found = tfg.Interpreter(g.module).run(
        {"x": np.ones((1000, 2), np.float32), "start": np.zeros(2, np.float32)}
    )
    assert "While" not in op_types(g) and found["out"][:, 0].tolist() == [*range(1, 1001)]


@pytest.mark.parametrize(("width", "distance"), [(1, 1), (2, 2), (10, None)])
def test_no_more_iterations_overlap_than_the_loop_allows(width, distance):
    def step(g, i, variable, total):
        write = g.node("AssignVariableOp", variable, i)
        return [variable, g.AddV2(total, g.node("ReadVariableOp", variable, dtype=I32).outputs[0]), write]

    g = Sketch()
    values = [*g.VarHandleOp(dtype=I32, shape=(), shared_name="v").outputs, *g.body.constant(0).outputs]
    loop = counted_loop(g, 3, values, step, _lower_using_switch_merge=True, parallel_iterations=width)
    g.Identity(loop.outputs[2], name="out")
    tfg.run_passes(g.module, UNROLL)
    reads, writes = (
        [n for n in g.body.nodes if n.op_type == op] for op in ("ReadVariableOp", "AssignVariableOp")
    )
    after_first_read = [i for i, write in enumerate(writes) if reads[0] in reachable([write], predecessors)]
    assert min(after_first_read, default=None) == distance
