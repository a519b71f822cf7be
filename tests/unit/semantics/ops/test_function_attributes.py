"""What recorded answers cannot show of the kernels that call functions."""

import numpy as np
import pytest
from support.programs import F32, define, graph_builder

import tfg_dialect as tfg


def run(module, body, value, **limits):
    body.add("Identity", [value], name="y")
    return tfg.Interpreter(module, **limits).run({}, ["y"])["y"]


def test_an_elementwise_function_is_called_on_whole_arrays():
    module = tfg.new_module()

    def add(g, a, b):
        one = g.BroadcastTo(g.constant(1, F32), g.constant([]))
        return g.AddV2(g.Mul(a, one), g.Bitcast(g.Bitcast(b, type=tfg.DType.INT32), type=F32))

    define(module, "add", [F32, F32], add)
    define(module, "outer", [F32, F32], lambda g, a, b: g.node("add", a, b).outputs)
    body, g = graph_builder(module)
    total = g.XlaReduce(g.constant(np.ones(5000), F32), 0, dimensions_to_reduce=[0], reducer="outer")
    assert run(module, body, total, max_steps=500) == 5000


def test_a_function_with_a_constant_vector_is_called_on_each_element():
    """On whole arrays, the vector would line up with the two sums and the mistake would go unnoticed."""
    module = tfg.new_module()
    define(module, "f", [F32, F32], lambda g, a, b: g.AddV2(g.AddV2(a, b), g.constant([1, 2], F32)))
    body, g = graph_builder(module)
    sums = g.XlaReduce(g.constant(np.ones((3, 2)), F32), 0, dimensions_to_reduce=[0], reducer="f")
    with pytest.raises(tfg.KernelError, match="must return scalars"):
        run(module, body, sums)


def test_a_sort_by_a_function_that_is_no_order_is_declined():
    module = tfg.new_module()
    define(module, "less", [F32, F32], lambda g, a, b: g.Less(a, b))
    body, g = graph_builder(module)
    keys = g.constant([3, np.nan, 1, 2, np.nan, 0, 5, 4], F32)
    with pytest.raises(tfg.Unsupported, match="does not order"):
        run(module, body, g.XlaVariadicSort([keys], g.constant(0), comparator="less", is_stable=True))


@pytest.mark.parametrize(("predicate", "expected"), [(True, 9), (False, -3)])
def test_a_branch_runs_and_does_not_fold(predicate, expected):
    module = tfg.new_module()
    define(module, "square", [F32], lambda g, x: g.Square(x))
    define(module, "negate", [F32], lambda g, x: g.Neg(x))
    body, g = graph_builder(module)
    inputs = g.constant(predicate, None), [g.constant(3, F32)]
    assert (
        run(module, body, g.XlaIf(*inputs, then_branch="square", else_branch="negate", Tout=[F32]))
        == expected
    )
    tfg.choose_interface(module, fetches=["y"])
    tfg.run_passes(module, "tfg-constant-folding{fast-math=true}")
    assert "XlaIf" in [node.op_type for node in body.nodes]
