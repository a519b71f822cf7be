"""Comparisons, logic, casts, and the ops that choose between operands."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.schemas import element_type_number
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op
from tfg_dialect.semantics.errors import Unsupported

__all__: list[str] = []

onnx_rule("Less")(lambda x, y: x < y)
onnx_rule("LessEqual")(lambda x, y: x <= y)
onnx_rule("Greater")(lambda x, y: x > y)
onnx_rule("GreaterEqual")(lambda x, y: x >= y)
onnx_rule("LogicalAnd")(lambda x, y: x & y)
onnx_rule("LogicalOr")(lambda x, y: x | y)
onnx_rule("LogicalNot")(lambda x: ~x)
onnx_rule("Maximum")(lambda x, y: op.Max(x, y))
onnx_rule("Minimum")(lambda x, y: op.Min(x, y))
onnx_rule("SelectV2")(lambda condition, x, y: ox.select(condition, x, y))


@onnx_rule("ClipByValue")
def clip(x: Value, low: Value, high: Value) -> Value:
    """Where the bounds cross, TensorFlow gives the lower one and ONNX's Clip the upper."""
    if (
        low.known is not None
        and high.known is not None
        and low.rank == high.rank == 0
        and low.known <= high.known
    ):
        return op.Clip(x, low, high)
    return op.Max(op.Min(x, high), low)


@onnx_rule("Equal")
def equal(x: Value, y: Value, *, incompatible_shape_error: bool) -> Value:
    """Without the error, shapes that do not broadcast give one False. Only known sizes can tell that."""
    if not incompatible_shape_error:
        for axis in range(-min(x.rank, y.rank), 0):
            if 1 not in (x.shape[axis], y.shape[axis]) and x.known_size(axis) != y.known_size(axis):
                return ox.constant(False)
    if x.dtype == DType.STRING and ox.opset() < 19:
        raise Unsupported("it needs --opset 19 or later")
    return ox.equal(x, y)


@onnx_rule("NotEqual")
def not_equal(x: Value, y: Value, *, incompatible_shape_error: bool) -> Value:
    return ~equal(x, y, incompatible_shape_error=incompatible_shape_error)


@onnx_rule("Select")
def select_rows(condition: Value, x: Value, y: Value) -> Value:
    """A vector condition picks whole rows."""
    return ox.select(ox.unsqueeze(condition, *range(1, x.rank)) if condition.rank == 1 else condition, x, y)


_FEWEST_WEIGHTS = 128


@onnx_rule("Cast")
def cast(x: Value, *, DstT: DType, Truncate: bool) -> Value:
    if (
        Truncate
        and x.dtype.is_floating
        and DstT.is_floating
        and DstT.numpy.itemsize <= x.dtype.numpy.itemsize
        and x.dtype != DstT
    ):
        raise Unsupported("ONNX cannot truncate in a cast between floats")
    if x.elements is not None and DstT == DType.INT64:
        return ox.int64(x)
    is_compressed = x.known is not None and x.known.size > _FEWEST_WEIGHTS and x.known.itemsize <= 2
    if is_compressed and DstT == DType.FLOAT32 and x.dtype.is_numeric:
        return op.Cast(x, to=element_type_number(DstT))  # A runtime expands the weights when it loads them.
    if DstT.is_floating and DstT.numpy.itemsize == 2 and x.dtype.numpy.itemsize > 2:
        x = ox.cast(x, DType.FLOAT32)  # TensorFlow rounds twice too.
    return ox.cast(x, DstT)
