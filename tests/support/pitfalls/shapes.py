"""Shapes that a graph states, but that no kernel enforces."""

import numpy as np
from support.pitfalls.case import (
    F32,
    I32,
    Pitfall,
    floats,
    folds,
    ints,
    pitfall,
    resource_variable,
    uses_instead,
)
from support.programs import define

from tfg_dialect import DType, FuncAttr, ShapeAttr

FOLD = "tfg-constant-folding"


def _measured(g, node, actual, stated, feeds):
    g.Identity(g.Shape(node, name="shape"), name="out")
    return Pitfall(g, actual, FOLD, feeds, folds("shape", stated))


@pitfall("directly", "in a callee")
def variable_gets_another_shape(g, how):
    v, x = resource_variable(g, [1, 2]), g.input("x", None)
    if how == "directly":
        write = g.AssignVariableOp(v, x)
    else:
        define(g.module, "f", [DType.RESOURCE, F32], lambda f, v, x: f.node("AssignVariableOp", v, x))
        write = g.StatefulPartitionedCall([v, x], f=FuncAttr.of("f"), Tout=[])
    return _measured(
        g, g.ReadVariableOp(v, dtype=F32, after=[write]), ints(3), ints(2), {"x": floats(1, 2, 3)}
    )


@pitfall("set", "pushed")
def list_gets_another_item(g, how):
    unknown, index = g.body.constant([-1], I32), g.body.constant(int(how == "pushed"), I32)
    items, x = g.TensorListFromTensor(g.body.constant([[1, 2]], F32), unknown), g.input("x", [None])
    items = g.TensorListSetItem(items, index, x) if how == "set" else g.TensorListPushBack(items, x)
    item = g.TensorListGetItem(items, index, unknown, element_dtype=F32)
    return _measured(g, item, ints(3), ints(2), {"x": floats(1, 2, 3)})


@pitfall("SigmoidGrad", "SqrtGrad", "ReciprocalGrad")
def operands_of_equal_size(g, op):
    node = getattr(g, op)(g.input("y", None), g.body.constant(np.ones((3, 2)), F32))
    return _measured(g, node, ints(2, 3), ints(3, 2), {"y": np.ones((2, 3), np.float32)})


@pitfall()
def default_of_another_shape(g):
    node = g.PlaceholderWithDefault(g.input("x", None), shape=[2])
    return _measured(g, node, ints(3), ints(2), {"x": floats(1, 2, 3)})


@pitfall()
def size_inferred_beside_a_zero(g):
    wide = g.Reshape(g.input("x", [None, 2]), g.input("sizes", [2], I32), name="wide")
    g.Shape(g.Reshape(wide, g.body.constant([0, -1], I32)), name="out")
    feeds = {"x": np.ones((0, 2), np.float32), "sizes": ints(0, 5)}
    return Pitfall(g, ints(0, 5), "tfg-simplify-chains", feeds, uses_instead("wide", "x"))


@pitfall()
def size_that_wraps(g):
    x, factor = g.input("x", [None, 0]), g.body.constant([2**16, 1], I32)
    sizes = g.FloorDiv(g.Mul(g.Shape(x), factor), factor)
    g.Shape(g.Reshape(x, sizes, name="same"), name="out")
    feeds = {"x": np.ones((2**16 + 1, 0), np.float32)}
    return Pitfall(g, ints(1, 0), f"{FOLD},tfg-simplify-chains", feeds, uses_instead("same", "x"))


@pitfall("node", "variable")
def wrong_stated_shape_of_a(g, holder):
    """TensorFlow's importer believes it while it knows no better, and refuses the graph once it does."""
    define(g.module, "same", [F32], lambda f, x: f.Identity(x))
    define(g.module, "other", [F32], lambda f, x: f.constant([1, 1], F32))
    branches = {"then_branch": FuncAttr.of("same"), "else_branch": FuncAttr.of("other")}
    chosen = g.If(g.body.constant(True), [g.input("x", [3])], Tout=[F32], **branches)
    if holder == "node":
        g.Neg(chosen, name="out", _output_shapes=[ShapeAttr((2,))])
    else:
        v = resource_variable(g, [1, 2])
        g.Neg(g.ReadVariableOp(v, dtype=F32, after=[g.AssignVariableOp(v, chosen)]), name="out")
    return Pitfall(g, floats(-1, -2, -3), FOLD, {"x": floats(1, 2, 3)})
