"""Sums, differences, products and quotients, element by element."""

from __future__ import annotations

from functools import reduce

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.ops.geometry.axes import channel_axis

__all__ = ["along_channels", "is_unsigned"]

onnx_rule("Sub")(lambda x, y: x - y)
onnx_rule("Mul")(lambda x, y: x * y)
onnx_rule("MulNoNan")(lambda x, y: ox.select(ox.equal(y, 0), 0, x * y))
onnx_rule("Neg")(lambda x: -x)
onnx_rule("Abs")(lambda x: op.Abs(x))
onnx_rule("Sign")(ox.in_float32(lambda x: op.Sign(x)))
onnx_rule("Square")(lambda x: x * x)
onnx_rule("AddN")(lambda *terms: reduce(op.Add, terms))
onnx_rule("DivNoNan")(lambda x, y: ox.select(ox.equal(y, 0), 0, x / y))
onnx_rule("Reciprocal", "Inv")(lambda x: op.Reciprocal(x) if x.dtype.is_floating else 1 / x)


def is_unsigned(x: Value) -> bool:
    return x.dtype.name.startswith("U")


@onnx_rule("Add", "AddV2")
def add(x: Value, y: Value) -> Value:
    return op.StringConcat(x, y) if x.dtype == DType.STRING else x + y


def along_channels(vector: Value, x: Value, data_format: str) -> Value:
    """The `vector` in a shape that broadcasts over the channels of `x`."""
    return ox.unsqueeze(vector, *range(1, x.rank - channel_axis(data_format, x.rank)))


@onnx_rule("BiasAdd")
def bias_add(x: Value, bias: Value, *, data_format: str) -> Value:
    """A convolution or a product that nothing else uses takes the bias itself."""
    node = x.node
    if node and not x.is_shared and len(node.inputs) == 2 and channel_axis(data_format, x.rank) == 1:
        if node.op_type in ("Conv", "ConvTranspose", "Gemm"):
            return getattr(op, node.op_type)(*node.inputs, bias, **node.attrs)
        if node.op_type == "MatMul" and x.rank == 2 and x.dtype.is_floating:
            return op.Gemm(*node.inputs, bias)
    return x + along_channels(bias, x, data_format)


@onnx_rule("BiasAddGrad")
def bias_add_grad(gradient: Value, *, data_format: str) -> Value:
    kept = channel_axis(data_format, gradient.rank)
    return ox.reduce("Sum", gradient, [axis for axis in range(gradient.rank) if axis != kept])


def _divisor(y: Value) -> Value:
    """ONNX Runtime does not load a division by a constant integer zero, even in a branch that is never taken."""
    has_zero = y.dtype.is_integer and y.known is not None and not y.known.all()
    return ox.select(ox.equal(y, 0), 1, y) if has_zero else y


@onnx_rule("Div", "RealDiv")
def divide(x: Value, y: Value) -> Value:
    """The least integer divided by -1 would stop ONNX Runtime's process."""
    y = _divisor(y)
    if (
        x.known is not None and x.known.size == 1
    ):  # It turns 1 / y * z into z / y, and forgets the axes of the 1.
        y = ox.unsqueeze(y, *range(x.rank - y.rank))
    if x.dtype not in (DType.INT32, DType.INT64) or (y.known is not None and (y.known != -1).all()):
        return x / y
    negates = ox.equal(y, -1)
    return ox.select(negates, -x, x / ox.select(negates, 1, y))


@onnx_rule("TruncateDiv")
def truncate_divide(x: Value, y: Value) -> Value:
    quotient = divide(x, y)
    if x.dtype.is_integer:
        return quotient
    return ox.select(quotient < 0, op.Ceil(quotient), op.Floor(quotient))


@onnx_rule("Mod", "TruncateMod")
def truncate_mod(x: Value, y: Value) -> Value:
    """ONNX Runtime's `fmod` takes integers through float64."""
    return x - divide(x, y) * y if x.dtype.is_integer else op.Mod(x, y, fmod=1)


def _was_rounded_up(rest: Value, y: Value) -> Value:
    """Whether the truncated quotient that leaves this remainder is more than the floored one."""
    return ~ox.equal(rest, 0) & ((rest < 0) ^ (y < 0))


@onnx_rule("FloorDiv")
def floor_divide(x: Value, y: Value) -> Value:
    if x.dtype.is_floating:
        return op.Floor(x / y)
    if is_unsigned(x):
        return divide(x, y)
    return divide(x, y) - ox.cast(_was_rounded_up(truncate_mod(x, y), y), x.dtype)


@onnx_rule("FloorMod")
def floor_mod(x: Value, y: Value) -> Value:
    if x.dtype.is_integer:
        return op.Mod(x, _divisor(y))
    rest = op.Mod(x, y, fmod=1)
    return ox.select(_was_rounded_up(rest, y), rest + y, rest)
