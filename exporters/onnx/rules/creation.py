"""Ops that make a tensor from sizes and a few numbers."""

from __future__ import annotations

from tfg_dialect.dtypes import DType
from tfg_dialect.exporters.onnx import building as ox
from tfg_dialect.exporters.onnx.table import onnx_rule
from tfg_dialect.exporters.onnx.values import Value, op

__all__: list[str] = []

onnx_rule("Fill")(lambda shape, element: ox.broadcast_to(element, ox.elements_of(shape)))
onnx_rule("Empty")(lambda shape, *, dtype: ox.full(ox.elements_of(shape), 0, dtype))
onnx_rule("ZerosLike")(lambda x: ox.full(x.sizes, 0, x.dtype))
onnx_rule("OnesLike")(lambda x: ox.full(x.sizes, 1, x.dtype))


@onnx_rule("Range")
@ox.in_float32
def count_between(start: Value, limit: Value, step: Value) -> Value:
    """ONNX Runtime adds the step again and again, which lets the error of floats grow."""
    start, limit, step = (ox.reshape(bound, []) for bound in (start, limit, step))
    if start.dtype.is_integer:
        return op.Range(start, limit, step)
    count = ox.cast(op.Ceil(op.Abs((limit - start) / step)), DType.INT64)
    return start + ox.arange(count, start.dtype) * step


@onnx_rule("LinSpace")
def evenly_spaced(start: Value, stop: Value, number: Value) -> Value:
    (count,) = ox.elements_of(number)
    step = (stop - start) / ox.cast(ox.as_value(ox.greater_of(count - 1, 1)), start.dtype)
    places = ox.arange(count)
    return ox.select(
        ox.equal(places, ox.greater_of(count - 1, 1)), stop, start + ox.cast(places, start.dtype) * step
    )


@onnx_rule("OneHot")
def one_hot(indices: Value, depth: Value, on: Value, off: Value, *, axis: int) -> Value:
    """ONNX's OneHot counts a negative index from the end, where TensorFlow leaves all off."""
    axis %= indices.rank + 1
    classes = ox.unsqueeze(ox.arange(ox.elements_of(depth)[0]), *range(1, indices.rank + 1 - axis))
    return ox.select(ox.equal(ox.unsqueeze(ox.cast(indices, DType.INT64), axis), classes), on, off)
