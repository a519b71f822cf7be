"""Symbolic sizes, bytes and FLOP counts."""

import random

import numpy as np
import pytest
from support import flow_graphs, large_graphs
from support.commands import ROOT
from support.programs import F32, define, graph_builder
from support.sketch import Sketch

import tfg_dialect as tfg
from tfg_dialect import DType
from tfg_dialect.analysis import Costs, ShapeAnalysis, Symbol, evaluate, substitute, symbols_in
from tfg_dialect.semantics.ops.core.record_table import temporary_registrations
from tfg_dialect.traits import FlopsPerElement, add_traits

M, N = Symbol((0,)), Symbol((1,))


def test_arithmetic_agrees_with_that_of_numbers():
    chance = random.Random(0)
    for _ in range(200):
        m, n = chance.randrange(9), chance.randrange(9)
        pairs = [(M, m), (N, n), (2, 2), (np.int64(3), 3)]
        for _ in range(4):
            (a, x), (b, y) = chance.choice(pairs), chance.choice(pairs)
            pairs.append(chance.choice([(a + b, x + y), (a - b, x - y), (a * b, x * y)]))
        size, number = pairs[-1]
        assert evaluate(size, {M: m, N: n}) == evaluate(substitute(size, {M: m}), {N: n}) == number


def test_sizes_have_one_form():
    assert (M + N) ** 2 - N * N == M * (M + 2 * N)
    assert (M + 1) - M == 1 and Symbol((0,), 2) == M + M and (6 * M * N + 2 * M) // (2 * M) == 3 * N + 1
    assert repr(2 * M * N - M + 8) == "2*s0*s1 - s0 + 8"
    assert substitute((M * N, 3, M), {M: N + 1, N: M}) == (M * N + M, 3, N + 1)
    assert symbols_in((2 * N * M, 4, N)) == [M, N]
    assert isinstance(tfg.TensorInfo.of_shape([M + 1]).shape[0], Symbol)


def test_what_cannot_be_done_with_a_size_is_an_error():
    with pytest.raises(tfg.TfgError, match=r"s0\*s1 cannot be evaluated without s1"):
        evaluate(M * N, {M: 2})
    with pytest.raises(tfg.TfgError, match=r"2\*s0 is not a single unknown"):
        substitute(M, {2 * M: 4})
    with pytest.raises(ValueError, match="2 does not divide s0"):
        M // 2
    with pytest.raises(TypeError):
        M * 0.5


def test_input_shapes_give_sizes_that_no_formula_has():
    g = Sketch()
    image = g.input("image", (None, None, None, 3))
    (pooled,) = g.MaxPool(image, ksize=[1, 2, 2, 1], strides=[1, 2, 2, 1], padding="VALID").outputs
    shapes, given = ShapeAnalysis(g.module), {"image": (8, 5, 6, 3)}
    assert evaluate(shapes.shape(pooled)[0], shapes.symbol_values(given)) == 8
    assert ShapeAnalysis(g.module, given).shape(pooled) == (8, 2, 3, 3)
    for wrong, message in [
        ({"imag": (1,)}, "there is no input 'imag'.*'image'"),
        ({"image": (1, 2)}, "input 'image'"),
        ({"image": (1, 2, 2, 4)}, "input 'image'"),
        ({"image": (-1, 2, 2, 3)}, "negative size"),
    ]:
        for ask in shapes.symbol_values, lambda given: ShapeAnalysis(g.module, given):
            with pytest.raises(tfg.TfgError, match=message):
                ask(wrong)


def test_bytes():
    g = Sketch()
    values = [
        g.input("", shape, dtype).outputs[0]
        for shape, dtype in [((None, 3), DType.FLOAT16), ((), DType.INT64), (None, F32), ((2,), DType.STRING)]
    ]
    costs = Costs(g.module)
    assert list(map(costs.bytes, values)) == [6 * costs.shapes.shape(values[0])[0], 8, None, None]


WINDOW = {"strides": [1, 1, 1, 1], "padding": "VALID"}


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "expected"),
    [
        ("MatMul", [(2, 3), (5, 3)], {"transpose_b": True}, 2 * 2 * 3 * 5),
        ("BatchMatMulV2", [(7, 1, 2, 3), (4, 3, 5)], {}, 2 * 28 * 2 * 3 * 5),
        ("Einsum", [[(7, 2, 3), (3, 5)]], {"equation": "...ij,jk->...ik"}, 2 * 7 * 2 * 3 * 5),
        ("Einsum", [[(2, 3), (5,)]], {"equation": "ij,k->ik"}, 6 + 2 * 10),
        ("Einsum", [[(2, 3)]], {"equation": "ij->ji"}, 0),
        ("Conv2D", [(1, 5, 5, 4), (3, 3, 2, 6)], WINDOW, 2 * 54 * 18),
        ("DepthwiseConv2dNative", [(1, 5, 5, 4), (3, 3, 4, 2)], WINDOW, 2 * 72 * 9),
        ("Conv2DBackpropInput", [np.int32([1, 5, 5, 2]), (3, 3, 2, 6), (1, 3, 3, 6)], WINDOW, 2 * 54 * 18),
        ("Conv2DBackpropFilter", [(1, 5, 5, 2), np.int32([3, 3, 2, 6]), (1, 3, 3, 6)], WINDOW, 2 * 54 * 18),
        ("AvgPool", [(1, 4, 4, 2)], {**WINDOW, "ksize": [1, 2, 2, 1]}, 18 * 4),
        (
            "MaxPoolV2",
            [(1, 4, 4, 2), np.int32([1, 2, 2, 1]), np.int32([1] * 4)],
            {"padding": "VALID"},
            18 * 4,
        ),
        ("FusedBatchNormV3", [(1, 4, 4, 2), *[(2,)] * 4], {"is_training": False}, 3 * 32 + 3 * 2),
        ("Sum", [(2, 3), np.int32(1)], {}, 6),
        ("AddV2", [(2, 1), (3,)], {}, 6),
        ("_FusedMatMul", [(2, 3), (3, 5), [(5,)]], {"fused_ops": ["BiasAdd", "Relu"]}, 60 + 10 + 10),
        ("Transpose", [None, np.int32([1, 0])], {}, 0),
        ("AddV2", [np.int32(1), np.int32(2)], {}, 0),
        ("Neg", [None], {}, None),
        ("Cholesky", [(3, 3)], {}, None),
    ],
)
def test_the_flops_of_an_op(op, inputs, attrs, expected):
    g = Sketch()

    def make(given):
        if isinstance(given, list):
            return list(map(make, given))
        return g.body.constant(given) if hasattr(given, "dtype") else g.input("", given)

    node = g.body.add(op, make(inputs), attrs)
    costs = Costs(g.module)
    assert costs.flops(node) == expected
    assert (costs.total().counted, costs.total().uncounted) == (expected or 0, (node,) * (expected is None))


@temporary_registrations()
def test_a_custom_op_is_uncounted_until_it_has_a_trait():
    tfg.register_op(
        'name: "CostlyOp" input_arg { name: "x" type: DT_FLOAT } output_arg { name: "y" type: DT_FLOAT }'
    )
    tfg.shape_rule("CostlyOp")(lambda x: x.shape)
    g = Sketch()
    node = g.CostlyOp(g.input("x", (2, 3)))
    assert Costs(g.module).flops(node) is None
    add_traits("CostlyOp", FlopsPerElement(7))
    assert Costs(g.module).flops(node) == 42


def test_each_call_counts_with_its_own_shapes():
    module = tfg.new_module()
    body, _ = graph_builder(module)
    function = define(module, "f", [F32], lambda g, a: g.Exp(a))
    inputs = [body.add("Placeholder", attrs={"dtype": F32, "shape": s}) for s in [(None, 3), (None, 3), (5,)]]
    calls = [body.add("f", [x]) for x in inputs]
    body.add("Neg", [inputs[2]])
    tfg.choose_interface(module, fetches=[call.node_name for call in calls])
    costs = Costs(module)
    m, n = (costs.shapes.shape(x.outputs[0])[0] for x in inputs[:2])
    assert list(map(costs.flops, [*calls, *function.nodes])) == [3 * m, 3 * n, 5, None]
    assert costs.total().by_op == {"Exp": 3 * m + 3 * n + 5}


@pytest.mark.parametrize("passes", ["", "tfg-region-to-functional"])
def test_a_loop_counts_once_for_each_iteration(passes):
    module = tfg.load(ROOT / "examples/loop.mlir")
    tfg.run_passes(module, passes)
    costs = Costs(module)
    total, (loop,) = costs.total(), costs.control_flow
    assert (total.counted, total.uncounted) == ((16 + 4) * costs.runs(loop)[1], ())


def test_a_branch_counts_if_it_is_taken():
    costs = Costs(large_graphs.nested_branches(1))
    total, (branch,) = costs.total(), costs.control_flow
    assert [evaluate(total.counted, {costs.runs(branch)[0]: taken}) for taken in (1, 0)] == [4, 0]


def test_what_repeats_an_unknown_number_of_times_is_uncounted():
    body, x = flow_graphs.graph((3,))
    result = flow_graphs.loop(body, x, 3, lambda value: body.add("Exp", [value], name="repeated"))
    define(body.module, "again", [F32], lambda g, a: g.PartitionedCall([a], f="again", Tout=[F32]))
    body.add("again", [body.add("Neg", [result])], name="recursive")
    total = Costs(body.module).total()
    assert (total.by_op, {node.node_name for node in total.uncounted}) == (
        {"Neg": 3},
        {"repeated", "recursive"},
    )


def test_calls_may_nest_deeper_than_pythons_stack():
    assert Costs(large_graphs.nested_calls(1100)).total().counted == 1100 * 4
