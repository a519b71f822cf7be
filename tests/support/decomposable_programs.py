"""Graphs with ops that have a decomposition, in each place where expanding one could go wrong."""

import numpy as np
from support.programs import F32, define, graph_builder

import tfg_dialect as tfg
from tfg_dialect import DType

X = np.array([[0.5, 0, 2], [-0.25, 3, 1], [1, 1, -0.5]], np.float32)


def _all_ops(g, x):
    """Uses each built-in decomposition once, and gives a matrix like `x`."""
    row, positive = g.Sum(x, g.constant(0)), g.AddV2(g.Square(x), 1)
    product = g.node("_FusedMatMul", x, x, [row], fused_ops=["BiasAdd", "Elu"], transpose_a=True).outputs[0]
    image, filters = (g.Reshape(x, g.constant(shape)) for shape in ([1, 3, 1, 3], [1, 1, 3, 3]))
    window = {"strides": [1, 1, 1, 1], "padding": "SAME", "num_args": 1}
    convolved = g.node("_FusedConv2D", image, filters, [row], [], fused_ops=["BiasAdd", "Relu"], **window)
    terms = [
        g.BiasAddV1(g.Softsign(product), row),
        g.SquaredDifference(g.Reshape(convolved.outputs[0], g.constant([3, 3])), g.L2Loss(x)),
        *(op(x, positive) for op in (g.Xlogy, g.Xlog1py, g.Xdivy)),
    ]
    return g.Tanh(g.Mul(g.AddN(terms), 0.01))


def _start():
    module = tfg.new_module()
    body, g = graph_builder(module)
    x = body.add("Placeholder", (), {"dtype": F32}, name="x").outputs[0]
    p = body.add("Placeholder", (), {"dtype": DType.BOOL}, name="p").outputs[0]
    return module, body, g, x, p


def _on_both_sides(**more):
    return [{"x:0": X, "p:0": np.bool_(p), **more} for p in (False, True)]


def _gated(body, first_new, token):
    """As TensorFlow does, gives each constant a control input from its branch or frame."""
    for node in body.nodes[first_new:]:
        if node.op_type == "Const":
            body.add_controls(node, [token])


def plain():
    module, body, g, x, _ = _start()
    body.add("Identity", [_all_ops(g, x)], name="y")
    return module, _on_both_sides(), ["y:0", "n/Softsign:0", "n/L2Loss:0"]


def fed():
    module, body, g, x, _ = _start()
    body.add("Identity", [_all_ops(g, x)], name="y")
    return module, _on_both_sides(**{"n/Softsign:0": X, "n/L2Loss:0": np.float32(3)}), ["y:0"]


def in_a_function():
    module, body, _, x, p = _start()
    define(module, "all_ops", [F32], _all_ops)
    define(module, "loss", [F32], lambda g, x: g.Mul(x, g.L2Loss(x)))
    body.add(
        "StatelessIf", [p, [x]], {"then_branch": "all_ops", "else_branch": "loss", "Tout": [F32]}, name="y"
    )
    return module, _on_both_sides(), ["y:0"]


def in_a_branch():
    module, body, g, x, p = _start()
    no, yes = g.node("Switch", x, p).outputs
    pivot, first_new = g.node("Identity", yes).control, len(body.nodes)
    taken = _all_ops(g, yes)
    _gated(body, first_new, pivot)
    # These are dead by one input or one control edge alone. The product fails if it runs.
    by_control = body.add("Softsign", [x], controls=[pivot]).outputs[0]
    never = g.node("Switch", x, g.LogicalAnd(p, g.LogicalNot(p))).outputs[1]
    failing = g.node("_FusedMatMul", x, g.Pack([x, x]), [never], fused_ops=["BiasAdd"]).outputs[0]
    body.add("Merge", [[taken, g.Softsign(no), failing]], name="y")
    body.add("Merge", [[by_control, no]], name="z")
    return module, _on_both_sides(), ["y:0", "y:1", "z:0", "z:1"]


def in_a_loop():
    module, body, g, x, _ = _start()
    entered = [g.Enter(value, frame_name="loop") for value in (g.constant(0), x)]
    merges = [g.node("Merge", [value, value]) for value in entered]
    limit = body.constant(3, DType.INT32, controls=[merges[0].control]).outputs[0]
    going = g.LoopCond(g.Less(merges[0].outputs[0], limit))
    (_, count), (last, value) = (g.node("Switch", merge.outputs[0], going).outputs for merge in merges)
    pivot, first_new = g.node("Identity", count).control, len(body.nodes)
    following = [g.AddV2(count, 1), _all_ops(g, value)]
    _gated(body, first_new, pivot)
    for merge, result in zip(merges, following, strict=True):
        merge.operands = [merge.operands[0], g.NextIteration(result)]
    body.add("Exit", [last], name="y")
    return module, _on_both_sides(), ["y:0"]


PROGRAMS = [plain, fed, in_a_function, in_a_branch, in_a_loop]
"""Each gives a module, a list of feeds, and its fetches."""
