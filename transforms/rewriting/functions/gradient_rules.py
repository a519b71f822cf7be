"""The gradients of TensorFlow's ops, for real numbers."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.ir import SSAValue

from tfg_dialect.dtypes import DType
from tfg_dialect.ir.node import NodeOp
from tfg_dialect.ir.types import dtype_of
from tfg_dialect.transforms.rewriting.functions.backward import Backward, Gradients, gradient_rule

# Other modules take the decorator from here, so that these rules are there before any that replace them.
__all__ = ["gradient_rule"]

_UNARY: dict[str, Callable[[Backward, SSAValue, SSAValue, SSAValue], SSAValue]] = {
    "Abs": lambda g, x, y, dy: g.Mul(dy, g.Sign(x)),
    "Acos": lambda g, x, y, dy: g.Neg(g.Mul(dy, g.Rsqrt(g.Sub(1, g.Square(x))))),
    "Asin": lambda g, x, y, dy: g.Mul(dy, g.Rsqrt(g.Sub(1, g.Square(x)))),
    "Atan": lambda g, x, y, dy: g.RealDiv(dy, g.AddV2(1, g.Square(x))),
    "Atanh": lambda g, x, y, dy: g.RealDiv(dy, g.Sub(1, g.Square(x))),
    "Cast": lambda g, x, y, dy: g.cast(dy, dtype_of(x)),
    "Cos": lambda g, x, y, dy: g.Neg(g.Mul(dy, g.Sin(x))),
    "Cosh": lambda g, x, y, dy: g.Mul(dy, g.Sinh(x)),
    "Exp": lambda g, x, y, dy: g.Mul(dy, y),
    "Expm1": lambda g, x, y, dy: g.Mul(dy, g.Exp(x)),
    "Inv": lambda g, x, y, dy: g.Neg(g.Mul(dy, g.Square(y))),
    "Log": lambda g, x, y, dy: g.RealDiv(dy, x),
    "Log1p": lambda g, x, y, dy: g.RealDiv(dy, g.AddV2(1, x)),
    "LogSoftmax": lambda g, x, y, dy: g.Sub(dy, g.Mul(_row_sums(g, dy), g.Exp(y))),
    "Neg": lambda g, x, y, dy: g.Neg(dy),
    "Reciprocal": lambda g, x, y, dy: g.Neg(g.Mul(dy, g.Square(y))),
    "Relu": lambda g, x, y, dy: g.ReluGrad(dy, x),
    "Relu6": lambda g, x, y, dy: g.Relu6Grad(dy, x),
    "Rsqrt": lambda g, x, y, dy: g.Mul(dy, g.Mul(-0.5, g.RealDiv(y, x))),
    "Sigmoid": lambda g, x, y, dy: g.Mul(dy, g.Mul(y, g.Sub(1, y))),
    "Sin": lambda g, x, y, dy: g.Mul(dy, g.Cos(x)),
    "Sinh": lambda g, x, y, dy: g.Mul(dy, g.Cosh(x)),
    "Softmax": lambda g, x, y, dy: g.Mul(g.Sub(dy, _row_sums(g, g.Mul(dy, y))), y),
    "Sqrt": lambda g, x, y, dy: g.Mul(dy, g.RealDiv(0.5, y)),
    "Square": lambda g, x, y, dy: g.Mul(dy, g.Mul(x, 2)),
    "Tan": lambda g, x, y, dy: g.RealDiv(dy, g.Square(g.Cos(x))),
    "Tanh": lambda g, x, y, dy: g.Mul(dy, g.Sub(1, g.Square(y))),
    # The true gradients divide. SymbolicGradient multiplies, and a pass must not change what it computes.
    "Acosh": lambda g, x, y, dy: g.Mul(dy, g.Sinh(y)),
    "Asinh": lambda g, x, y, dy: g.Mul(dy, g.Cosh(y)),
}


def _row_sums(g: Backward, value: SSAValue) -> SSAValue:
    return g.Sum(value, g.constant([-1]), keep_dims=True)


@gradient_rule(*_UNARY)
def _unary(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [_UNARY[node.op_type](g, node.inputs[0], node.outputs[0], dy)]


@gradient_rule("Shape", "Rank", "Size", "ZerosLike", "OnesLike", "StopGradient", "Sign", "Range")
@gradient_rule("Floor", "FloorDiv", "TruncateDiv", "LogicalAnd", "LogicalOr", "LogicalNot")
@gradient_rule("Less", "LessEqual", "Greater", "GreaterEqual", "Equal", "NotEqual")
def _nothing(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [None] * len(node.inputs)


@gradient_rule("Identity", "IdentityN")
def _identity(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    return dy


@gradient_rule("AddN")
def _add_n(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [dy] * len(node.inputs)


@gradient_rule("Add", "AddV2")
def _add(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    return g.unbroadcast(node.inputs, [dz, dz])


@gradient_rule("Sub")
def _sub(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    return g.unbroadcast(node.inputs, [dz, g.Neg(dz)])


@gradient_rule("Mul")
def _mul(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    return g.unbroadcast(node.inputs, [g.Mul(dz, y), g.Mul(x, dz)])


@gradient_rule("MulNoNan")
def _mul_no_nan(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    return g.unbroadcast(node.inputs, [g.MulNoNan(y, dz), g.MulNoNan(x, dz)])


@gradient_rule("Div", "RealDiv", "DivNoNan")
def _div(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    (x, y), divide = node.inputs, getattr(g, node.op_type)
    return g.unbroadcast(node.inputs, [divide(dz, y), g.Mul(dz, divide(g.Neg(x), g.Square(y)))])


@gradient_rule("Pow")
def _pow(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    log = g.Select(g.Greater(x, 0), g.Log(x), g.ZerosLike(x))
    dx = g.Mul(g.Mul(dz, y), g.Pow(x, g.Sub(y, 1)))
    return g.unbroadcast(node.inputs, [dx, g.Mul(g.Mul(dz, node.outputs[0]), log)])


@gradient_rule("SquaredDifference")
def _squared_difference(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    dx = g.Mul(g.Mul(2, g.Sub(*node.inputs)), dz)
    return g.unbroadcast(node.inputs, [dx, g.Neg(dx)])


@gradient_rule("Xlogy")
def _xlogy(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    return g.unbroadcast(node.inputs, [g.Mul(g.Xlogy(_is_nonzero(g, x), y), dz), g.Mul(g.Xdivy(x, y), dz)])


@gradient_rule("Xlog1py")
def _xlog1py(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    slopes = [g.Xlog1py(_is_nonzero(g, x), y), g.Xdivy(x, g.AddV2(y, 1))]
    return g.unbroadcast(node.inputs, [g.Mul(slope, dz) for slope in slopes])


@gradient_rule("Xdivy")
def _xdivy(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    x, y = node.inputs
    slopes = [g.Xdivy(_is_nonzero(g, x), y), g.Xdivy(x, g.Neg(g.Square(y)))]
    return g.unbroadcast(node.inputs, [g.Mul(slope, dz) for slope in slopes])


def _is_nonzero(g: Backward, x: SSAValue) -> SSAValue:
    return g.cast(g.NotEqual(x, 0), dtype_of(x))


@gradient_rule("Maximum", "Minimum")
def _extremum(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    """A tie goes to the first input."""
    wins = (g.GreaterEqual if node.op_type == "Maximum" else g.LessEqual)(*node.inputs)
    dx = g.Mul(dz, g.cast(wins, dtype_of(dz)))
    return g.unbroadcast(node.inputs, [dx, g.Sub(dz, dx)])


@gradient_rule("Select")
def _select(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    condition, zeros = node.inputs[0], g.ZerosLike(dz)
    return [None, g.Select(condition, dz, zeros), g.Select(condition, zeros, dz)]


@gradient_rule("BiasAdd")
def _bias_add(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [dy, g.BiasAddGrad(dy, data_format=node.attr("data_format"))]


@gradient_rule("MatMul", "BatchMatMul", "BatchMatMulV2")
def _mat_mul(g: Backward, node: NodeOp, dz: SSAValue) -> Gradients:
    flags = ("transpose_a", "transpose_b") if node.op_type == "MatMul" else ("adj_x", "adj_y")
    (a, b), (flip_a, flip_b) = node.inputs, map(node.attr, flags)

    def product(left: SSAValue, flip_left: bool, right: SSAValue, flip_right: bool) -> SSAValue:
        return g.node(node.op_type, left, right, **{flags[0]: flip_left, flags[1]: flip_right}).outputs[0]

    da = product(b, flip_b, dz, True) if flip_a else product(dz, False, b, not flip_b)
    db = product(dz, True, a, flip_a) if flip_b else product(a, not flip_a, dz, False)
    if node.op_type != "BatchMatMulV2":
        return [da, db]
    shapes = [g.Shape(a), g.Shape(b)]
    batches = [g.StridedSlice(shape, *map(g.constant, ([0], [-2], [1]))) for shape in shapes]
    axes = g.node("BroadcastGradientArgs", *batches).outputs
    return [
        g.Reshape(g.Sum(d, summed), shape) for d, summed, shape in zip((da, db), axes, shapes, strict=True)
    ]


def _kept_shape(g: Backward, node: NodeOp) -> SSAValue:
    """The shape that a reduction would give with `keep_dims`."""
    x, axes = node.inputs
    rank, axes = g.Rank(x), g.cast(axes, DType.INT32)
    indices = [g.Range(0, rank, 1), g.FloorMod(axes, rank)]
    return g.DynamicStitch(indices, [g.Shape(x), g.OnesLike(axes)])


@gradient_rule("Sum", "Mean")
def _sum(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    x = node.inputs[0]
    if node.op_type == "Mean":
        sizes = [g.Size(value, out_type=DType.INT64) for value in (x, dy)]
        dy = g.Div(dy, g.cast(g.FloorDiv(sizes[0], g.Maximum(sizes[1], 1)), dtype_of(dy)))
    return [g.BroadcastTo(g.Reshape(dy, _kept_shape(g, node)), g.Shape(x)), None]


@gradient_rule("Max", "Min")
def _reduced_extremum(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    """Equal extremes share the gradient."""
    (x, axes), kept = node.inputs, _kept_shape(g, node)
    chosen = g.cast(g.Equal(x, g.Reshape(node.outputs[0], kept)), dtype_of(x))
    return [g.Mul(chosen, g.Div(g.Reshape(dy, kept), g.Sum(chosen, axes, keep_dims=True))), None]


@gradient_rule("Reshape", "ExpandDims", "Squeeze")
def _reshape(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.Reshape(dy, g.Shape(node.inputs[0])), None][: len(node.inputs)]


@gradient_rule("Transpose")
def _transpose(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.Transpose(dy, g.InvertPermutation(node.inputs[1])), None]


@gradient_rule("BroadcastTo")
def _broadcast_to(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [g.unbroadcast([node.inputs[0], dy], [dy, dy])[0], None]


@gradient_rule("Fill")
def _fill(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return [None, g.Sum(dy, g.Range(0, g.Rank(dy), 1))]


@gradient_rule("Pack")
def _pack(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    return g.node("Unpack", dy, num=len(node.inputs), axis=node.attr("axis")).outputs


@gradient_rule("Unpack")
def _unpack(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    return [g.Pack(dy, axis=node.attr("axis"))]


@gradient_rule("ConcatV2")
def _concat(g: Backward, node: NodeOp, dy: SSAValue) -> Gradients:
    *parts, axis = node.inputs
    shapes = [g.Shape(part) for part in parts]
    offsets = g.node("ConcatOffset", g.cast(axis, DType.INT32), shapes).outputs
    return [*(g.Slice(dy, offset, shape) for offset, shape in zip(offsets, shapes, strict=True)), None]


@gradient_rule("Split")
def _split(g: Backward, node: NodeOp, *dy: SSAValue) -> Gradients:
    return [None, *(dy if len(dy) < 2 else [g.ConcatV2(dy, node.inputs[0])])]
